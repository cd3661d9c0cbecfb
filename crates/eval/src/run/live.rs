//! Runs on an evaluator: threads that ask a tuner, measure, and tell it.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::Mutex;
use tunelab_device::{DeviceError, Stop, any_of};
use tunelab_records::journal::Results;
use tunelab_space::Configuration;
use tunelab_tuner::{Ledger, SharedJournal, Standing, Tuner, TunerError, start_tuner};

use super::job::Job;
use crate::best_time::BestTime;
use crate::error::Error;
use crate::evaluator::{Evaluator, Request};

/// What the threads of one live run share.
struct LiveRun<'a> {
    job: &'a Job<'a>,
    tuner: &'a Tuner,
    journal: &'a SharedJournal,
    /// An error ends this run's evaluations, and no other work that shares the environment.
    cancel: &'a Stop,
    /// The first one.
    error: Mutex<Option<Error>>,
    best_time: BestTime,
    /// The configurations that it has asked for.
    built: Mutex<HashSet<Configuration>>,
    progress: &'a (dyn Fn(&Standing) + Sync),
}

/// Runs or resumes `job`.
pub(super) fn run(
    job: &Job<'_>,
    evaluator: &dyn Evaluator,
    journal: &SharedJournal,
    stop: &Stop,
    progress: &(dyn Fn(&Standing) + Sync),
) -> Result<(), Error> {
    let cancel = any_of([stop]);
    let best_time = best_time_so_far(job, journal.lock().results());
    let ledger = Ledger {
        journal: journal.clone(),
        key: job.key(),
        devices: job.problem.devices,
    };
    let tuner = start_tuner(job.run_setup(&cancel), Some(ledger))?;
    let live = LiveRun {
        job,
        tuner: &tuner,
        journal,
        cancel: &cancel,
        error: Mutex::new(None),
        built: Mutex::default(),
        best_time: BestTime::new(best_time, job.may_cut_short())
            .with_sizes(job.problem.plan.parts.len()),
        progress,
    };
    std::thread::scope(|scope| {
        scope.spawn(|| live.guard(|| evaluator.prepare()));
        for _ in 0..job.problem.plan.in_flight {
            scope.spawn(|| live.guard(|| live.work()));
        }
    });
    if let Some(error) = live.error.into_inner() {
        return Err(error);
    }
    match tuner.finish() {
        Ok(Standing { end: None, .. }) => Err(DeviceError::Stopped.into()),
        // A strategy's failure is a result of its run, and in the journal.
        Ok(_) | Err(TunerError::Strategy(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

fn best_time_so_far(job: &Job<'_>, results: &Results) -> Option<f64> {
    let problem = results.problem(&job.problem.plan.name)?;
    let run = problem.run(&job.strategy.plan.label, job.repeat)?;
    let times = run
        .steps
        .iter()
        .filter_map(|step| problem.rows[step.row()].measurement.get("time"));
    times.reduce(f64::min)
}

impl LiveRun<'_> {
    /// Does `work`, and cancels the run if that fails or panics.
    fn guard(&self, work: impl FnOnce() -> Result<(), Error>) {
        let error = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error,
            Err(_) => Error::Evaluator("the evaluator panicked".into()),
        };
        if !error.is_stop() {
            self.error.lock().get_or_insert(error);
        }
        self.cancel.request();
    }

    fn work(&self) -> Result<(), Error> {
        loop {
            let trial = match self.tuner.ask() {
                Ok(Some(trial)) => trial,
                Ok(None) | Err(TunerError::Strategy(_)) => return Ok(()),
                Err(error) => return Err(error.into()),
            };
            let mut request = Request::new(trial.configuration()).ending_at(self.cancel);
            request.best_time = self.best_time.to_beat();
            request.latest_best = Some(&self.best_time);
            request.seeks_only_best = self.job.seeks_only_best();
            request.demand = trial.demand();
            request.is_known = !self.built.lock().insert(trial.positions().clone());
            let measurement = self.job.problem.evaluate(&request)?;
            if self.job.problem.note_baseline(&mut self.journal.lock())? {
                self.best_time.forget();
            }
            // A few launches can be lucky.
            if let Some(time) = measurement
                .get("time")
                .filter(|_| request.demand.is_plain())
            {
                self.best_time.note(time);
            }
            self.tuner.tell(trial.id(), measurement)?;
            (self.progress)(&self.tuner.standing());
        }
    }
}
