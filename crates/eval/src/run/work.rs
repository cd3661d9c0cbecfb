//! Does the runs that a journal lacks.

use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;
use tunelab_records::Recording;
use tunelab_records::journal::{Journal, Record, confirmation_time};
use tunelab_tuner::{SharedJournal, Standing};

use super::job::Job;
use super::options::{Event, RunOptions};
use super::{finalists, front, live, replay, retry};
use crate::environment::Environment;
use crate::error::Error;
use crate::evaluator::Evaluator;
use crate::experiment::Experiment;
use crate::problem::{Problem, Source};

/// One start of an experiment.
pub(super) struct Work<'a> {
    experiment: &'a Experiment,
    /// The runs that had not ended at the start.
    jobs: Vec<&'a Job<'a>>,
    /// How many of them have since.
    done: Mutex<usize>,
    journal: SharedJournal,
    environment: &'a Environment,
    options: &'a RunOptions,
    observe: &'a (dyn Fn(Event<'_>) + Sync),
}

impl<'a> Work<'a> {
    pub(super) fn new(
        experiment: &'a Experiment,
        jobs: &'a [Job<'a>],
        journal: Journal,
        environment: &'a Environment,
        options: &'a RunOptions,
        observe: &'a (dyn Fn(Event<'_>) + Sync),
    ) -> Self {
        let jobs = jobs
            .iter()
            .filter(|job| job.end_in(journal.results()).is_none())
            .collect();
        let journal = Arc::new(Mutex::new(journal));
        Self {
            experiment,
            jobs,
            done: Mutex::new(0),
            journal,
            environment,
            options,
            observe,
        }
    }

    pub(super) fn do_all(&self) -> Result<(), Error> {
        self.replay_all()?;
        for problem in &self.experiment.problems {
            if let Source::Live(evaluator) = &problem.source {
                let warn = |warning: &str| (self.observe)(Event::Warning(warning));
                let outcome = problem
                    .warnings
                    .pass_on(warn, || self.measure(problem, &**evaluator));
                problem.release();
                let noted = self.note_doubts(problem);
                outcome.and(noted)?;
            }
        }
        Ok(())
    }

    pub(super) fn into_journal(self) -> Result<Journal, Error> {
        let journal = Arc::into_inner(self.journal)
            .ok_or(Error::Evaluator("a run outlived its experiment".into()))?;
        Ok(journal.into_inner())
    }

    fn replay_all(&self) -> Result<(), Error> {
        let mut replays = Vec::new();
        for &job in &self.jobs {
            if let Source::Replay(recording) = &job.problem.source {
                self.add_table(job.problem, recording)?;
                replays.push((job, &**recording));
            }
        }
        // Strategies and problems take turns, so that the pace so far tells the time that is left.
        replays.sort_by_key(|(job, _)| job.repeat);
        let count = self.environment.jobs.clamp(1, replays.len().max(1));
        let threads = rayon::ThreadPoolBuilder::new().num_threads(count).build();
        let threads = threads.map_err(|error| Error::Evaluator(error.into()))?;
        threads.install(|| {
            replays
                .iter()
                .par_bridge()
                .try_for_each(|(job, recording)| self.replay(job, recording))
        })
    }

    /// Journals the recording that a problem's runs refer to, unless it is there already.
    fn add_table(&self, problem: &Problem, recording: &Recording) -> Result<(), Error> {
        let name = &problem.plan.name;
        let mut journal = self.journal.lock();
        if journal
            .results()
            .problem(name)
            .is_some_and(|known| known.rows.is_empty())
        {
            journal.append(Record::Table(
                name.clone(),
                replay::table(problem, recording),
            ))?;
        }
        Ok(())
    }

    fn replay(&self, job: &Job<'_>, recording: &Recording) -> Result<(), Error> {
        let replayed = replay::run(job, recording, &self.environment.stop)?;
        self.journal.lock().append(replayed.record)?;
        *self.done.lock() += 1;
        self.report(job, 0.0, replayed.best);
        Ok(())
    }

    /// Does a live problem's runs, and confirms its winner.
    fn measure(&self, problem: &Problem, evaluator: &dyn Evaluator) -> Result<(), Error> {
        let stop = &self.environment.stop;
        for part in problem.single_sizes() {
            if let Some(baseline) = &part.baseline
                && let Some(known) = self.journal.lock().results().problem(&part.plan.name)
            {
                baseline.resume(known);
            }
            retry::note_caught_wrong(part, &mut self.journal.lock())?;
            retry::run(part, &self.options.retry, &self.journal, stop)?;
        }
        let own = self
            .jobs
            .iter()
            .filter(|job| std::ptr::eq(job.problem, problem));
        // Strategies take turns, so that a device that drifts is as good or bad for each.
        for job in own.sorted_by_key(|job| job.repeat) {
            let progress = |standing: &Standing| {
                let best = standing.best.as_ref().map(|best| best.objective);
                self.report(job, standing.progress, best);
            };
            live::run(job, evaluator, &self.journal, stop, &progress)?;
            *self.done.lock() += 1;
        }
        for part in problem.single_sizes() {
            // The runs can have outvoted the baseline.
            retry::run(part, &[], &self.journal, stop)?;
            if self.experiment.confirms_winners {
                self.confirm(part)?;
            }
        }
        Ok(())
    }

    fn confirm(&self, problem: &Problem) -> Result<(), Error> {
        let (name, stop) = (&problem.plan.name, &self.environment.stop);
        let mut journal = self.journal.lock();
        let known = journal.results().problem(name);
        let Some(known) = known.filter(|known| known.awaits_confirmation) else {
            return Ok(());
        };
        // A confirmation outranks the one before it, even if a clock was set back.
        let earliest = known.confirmed.map_or(0, |time| time + 1);
        if !problem.plan.deterministic {
            (self.observe)(Event::Finalists);
            if problem.plan.objective.has_front() {
                front::confirm(problem, &mut journal, stop)?;
            } else {
                finalists::crown(problem, &mut journal, stop)?;
            }
        }
        Ok(journal.append(Record::Confirmed(
            name.clone(),
            confirmation_time().max(earliest),
        ))?)
    }

    fn note_doubts(&self, problem: &Problem) -> Result<(), Error> {
        let mut journal = self.journal.lock();
        problem.note_baseline(&mut journal)?;
        let written = problem
            .inputs
            .iter()
            .filter(|input| input.is_changed_data())
            .collect_vec();
        let mut plan = journal.results().plan().clone();
        for own in plan
            .problems
            .iter_mut()
            .filter(|own| own.name == problem.plan.name)
        {
            for input in written
                .iter()
                .filter(|input| own.inputs.shift_remove(&input.name).is_some())
            {
                let warning = format!(
                    "{} has changed meanwhile, so it is taken for an output and no longer watched",
                    input.name
                );
                (self.observe)(Event::Warning(&warning));
            }
        }
        if plan != *journal.results().plan() {
            journal.append(Record::Plan(plan.into()))?;
        }
        for doubt in problem.warnings.take_doubts() {
            journal.append(Record::Doubted(problem.plan.name.clone(), doubt))?;
        }
        Ok(())
    }

    /// `under_way` is the share that is done of a run that has not ended.
    fn report(&self, job: &Job<'_>, under_way: f64, best: Option<f64>) {
        // Holding the count keeps the reports in order.
        let done = self.done.lock();
        let share = (*done as f64 + under_way) / self.jobs.len() as f64;
        (self.observe)(Event::Progress {
            share,
            problem: &job.problem.plan.name,
            best,
        });
    }
}
