//! Runs, or resumes, an experiment in a result folder.

mod choices;
mod finalists;
mod front;
mod job;
mod live;

mod option_search;
mod options;
mod plan;
mod referee;
mod replay;
mod retry;
mod training;
mod work;

use std::path::Path;

use itertools::Itertools;
use job::jobs;
use option_search::OptionSearches;
pub use options::{Event, Outcome, RunOptions};
use tunelab_device::remove_abandoned_scratch;
use tunelab_records::journal::{End, Journal, ProblemResults, Record};
use work::Work;

use crate::environment::Environment;
use crate::error::Error;
use crate::experiment::Experiment;

impl Experiment {
    /// Does the runs that `folder` lacks. Replayed runs share the cores; live runs follow one another.
    pub fn run(
        &self,
        folder: &Path,
        environment: &Environment,
        options: &RunOptions,
        observe: &(dyn Fn(Event<'_>) + Sync),
    ) -> Result<Outcome, Error> {
        let options = &self.with_labels(options)?;
        for problem in &self.problems {
            problem
                .plan
                .budget
                .check_for(&problem.plan.objective)
                .map_err(Error::Invalid)?;
            problem
                .sensing
                .check(&problem.plan.objective, environment)?;
        }
        remove_abandoned_scratch();
        let mut journal = Journal::open(folder)?;
        if options.restart {
            journal = journal.set_aside()?;
        }
        let old = journal.results();
        // What would be refused after a search is better refused before it.
        if !self.option_tunings.is_empty() {
            let plan = self.with_earlier_choices(old).plan(old, options)?;
            self.check_resumable(old, &plan, folder, options)?;
        }
        let searches = OptionSearches {
            experiment: self,
            folder,
            environment,
            options,
            observe,
        };
        match searches.choose(old) {
            Ok(chosen) => {
                chosen.replan(&mut journal, folder, options)?;
                chosen.compare(journal, environment, options, observe)
            }
            Err(error) if error.is_stop() => Ok(Outcome {
                results: journal.close()?,
                stopped: true,
                failed_runs: Vec::new(),
            }),
            Err(error) => Err(error),
        }
    }

    fn compare(
        &self,
        journal: Journal,
        environment: &Environment,
        options: &RunOptions,
        observe: &(dyn Fn(Event<'_>) + Sync),
    ) -> Result<Outcome, Error> {
        let problems = journal.results().problems();
        for warning in problems.flat_map(ProblemResults::warnings).unique() {
            observe(Event::Warning(warning));
        }
        let jobs = jobs(self, journal.results().plan());
        let work = Work::new(self, &jobs, journal, environment, options, observe);
        let stopped = match work.do_all() {
            Ok(()) => false,
            Err(error) if error.is_stop() => true,
            Err(error) => return Err(error),
        };
        let results = work.into_journal()?.close()?;
        let mut failed_runs = Vec::new();
        for job in &jobs {
            if let Some(End::Failed(cause)) = job.end_in(&results) {
                failed_runs.push((job.key(), cause.clone()));
            }
        }
        Ok(Outcome {
            results,
            stopped,
            failed_runs,
        })
    }

    /// Brings the journal's plan up to date.
    fn replan(
        &self,
        journal: &mut Journal,
        folder: &Path,
        options: &RunOptions,
    ) -> Result<(), Error> {
        let plan = self.plan(journal.results(), options)?;
        self.check_resumable(journal.results(), &plan, folder, options)?;
        for label in &options.redo {
            journal.append(Record::Discarded(label.clone()))?;
        }
        if *journal.results().plan() != plan {
            journal.append(Record::Plan(plan.into()))?;
        }
        Ok(())
    }
}
