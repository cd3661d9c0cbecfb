//! Runs, or resumes, an experiment in a result folder.

mod finalists;
mod job;
mod live;
mod options;
mod plan;
mod replay;
mod retry;
mod work;

use std::path::Path;

use itertools::Itertools;
use tunelab_device::internal::remove_abandoned_scratch;
use tunelab_records::journal::{End, Journal, Plan, ProblemResults, Record};

use crate::environment::Environment;
use crate::error::Error;
use crate::experiment::Experiment;
use job::Job;
pub use options::{Event, Outcome, RunOptions};
use work::Work;

impl Experiment {
    /// Does the runs that `folder` lacks. Replayed runs share the cores; live runs follow one another.
    pub fn run(
        &self,
        folder: &Path,
        environment: &Environment,
        options: &RunOptions,
        observe: &(dyn Fn(Event<'_>) + Sync),
    ) -> Result<Outcome, Error> {
        self.check_options(options)?;
        remove_abandoned_scratch();
        let journal = self.open(folder, options)?;
        let problems = journal.results().problems();
        for warning in problems.flat_map(ProblemResults::warnings).unique() {
            observe(Event::Warning(warning));
        }
        let jobs = self.jobs(journal.results().plan());
        let work = Work::new(self, &jobs, journal, environment, options, observe);
        let stopped = match work.do_all() {
            Ok(()) => false,
            Err(error) if error.is_stop() => true,
            Err(error) => return Err(error),
        };
        let results = work.close()?;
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

    /// Opens the folder's journal, and brings its plan up to date.
    fn open(&self, folder: &Path, options: &RunOptions) -> Result<Journal, Error> {
        let mut journal = Journal::open(folder)?;
        if options.restart {
            journal = journal.set_aside()?;
        }
        let plan = self.plan(journal.results(), options)?;
        self.check_resumable(journal.results(), &plan, folder, options)?;
        for label in &options.redo {
            journal.append(Record::Discarded(label.clone()))?;
        }
        if *journal.results().plan() != plan {
            journal.append(Record::Plan(plan.into()))?;
        }
        Ok(journal)
    }

    /// The plan's runs, less those of strategies that only an earlier tuning had.
    fn jobs(&self, plan: &Plan) -> Vec<Job<'_>> {
        let mut jobs = Vec::new();
        for (problem, strategy, repeat) in plan.runs() {
            if let Some(strategy) = self.strategies.get(strategy) {
                jobs.push(Job {
                    problem: &self.problems[problem],
                    strategy,
                    repeat,
                    experiment_seed: self.seed,
                });
            }
        }
        jobs
    }
}
