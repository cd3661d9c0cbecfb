//! Runs on an evaluator, journalling each result as it comes.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, unbounded};
use itertools::Itertools;
use parking_lot::Mutex;
use tunelab_device::internal::any_of;
use tunelab_records::journal::{Journal, Record, Row};
use tunelab_records::{Measurement, Objective, Status};
use tunelab_space::Configuration;
use tunelab_strategies::{Context, Search};

use super::search_loop::{Job, Results};
use crate::{Error, Evaluator, Request};

/// A journalled evaluation, with the run's seconds when it finished.
type Past = (Configuration, Measurement, f64);
/// `None` stands for the end of [`Evaluator::prepare`].
type Finished = Result<Option<(Configuration, Measurement)>, Error>;

/// Runs or resumes `job`. `progress` gets the share of the budget that is spent, and the best value.
pub(super) fn run(
    job: &Job<'_>,
    evaluator: &dyn Evaluator,
    journal: &mut Journal,
    progress: &dyn Fn(f64, Option<f64>),
) -> Result<(), Error> {
    let plan = &job.problem.plan;
    let (history, unasked) = history(job, journal)?;
    let resumed = Instant::now();
    let search = match repeat(job, &history, unasked) {
        Some(search) => search,
        None => {
            journal.append(Record::Retold(job.key()))?;
            retell(job, &history)
        }
    };
    // A recording needs every variant measured in full.
    let covers_space = job
        .problem
        .space
        .size()
        .is_some_and(|size| plan.budget.evaluations.is_none_or(|most| most >= size));
    let may_cut_short = !(job.strategy.0.name == "exhaustive" && covers_space)
        && plan.objective != Objective::Maximise("time".into());
    let best_time = Mutex::new(None);
    let ((submissions, queue), (reports, finished)) = (unbounded(), unbounded());
    let earlier_s = history.last().map_or(0.0, |(_, _, elapsed_s)| *elapsed_s);
    let resuming_s = resumed.elapsed().as_secs_f64();
    let mut live = Live {
        job,
        journal,
        progress,
        submissions: Some(submissions),
        finished,
        started: Instant::now(),
        earlier_s,
        best_time: &best_time,
        best_loss: None,
        busy_s: 0.0,
    };
    history
        .into_iter()
        .for_each(|(_, measurement, _)| live.take_note(&measurement));

    // An error ends this run's evaluations, and no other work that shares the environment.
    let cancel = &any_of([job.stop]);
    let outcome = std::thread::scope(|scope| {
        let report = |work: &dyn Fn() -> Finished| {
            let panicked = |_| Err(Error::Evaluator("the evaluator panicked".into()));
            reports
                .send(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked))
                .ok();
        };
        scope.spawn(move || report(&|| evaluator.prepare().map(|()| None)));
        for _ in 0..plan.in_flight {
            let (queue, best_time): (&Receiver<Configuration>, _) = (&queue, &best_time);
            scope.spawn(move || {
                for configuration in queue.iter().take_while(|_| !cancel.is_requested()) {
                    let values = job.problem.space.assignment(&configuration);
                    let request = Request {
                        best_time: best_time.lock().filter(|_| may_cut_short),
                        ..Request::new(&values).ending_at(cancel)
                    };
                    report(&|| {
                        Ok(Some((
                            configuration.clone(),
                            job.problem.evaluate(&request)?,
                        )))
                    });
                }
                report(&|| Ok(None));
            });
        }
        let outcome = job.drive(|| Ok(search), &mut live);
        if outcome.is_err() {
            cancel.request();
        }
        live.submissions = None;
        outcome
    });
    // What finished while the run was being stopped need not be measured again.
    for (configuration, mut measurement) in
        live.finished.try_iter().flatten().flatten().collect_vec()
    {
        live.record(&configuration, &mut measurement)?;
    }
    let mut ending = outcome?;
    ending.strategy_s += resuming_s;
    ending.waiting_s = (live.elapsed_s() - live.busy_s / job.problem.devices as f64).max(0.0);
    Ok(journal.append(Record::Ended(job.key(), ending))?)
}

/// The run's journalled evaluations, and how many of the first its last strategy was told unasked.
fn history(job: &Job<'_>, journal: &Journal) -> Result<(Vec<Past>, usize), Error> {
    let problem = journal.results().problem(&job.problem.plan.name);
    let Some((problem, run)) =
        problem.and_then(|p| Some((p, p.run(&job.strategy.0.label, job.repeat)?)))
    else {
        return Ok((Vec::new(), 0));
    };
    let past = run.steps.iter().map(|step| {
        let row = &problem.rows[step.row()];
        let configuration = job.problem.space.resolve(&problem.assignment(&row.values));
        let configuration = configuration.map_err(|error| {
            Error::Invalid(format!("the journal does not fit the space: {error}"))
        })?;
        Ok::<_, Error>((configuration, row.measurement.clone(), step.elapsed_s()))
    });
    Ok((past.try_collect()?, run.retold))
}

/// Takes a fresh strategy through the same asks and tells, unless it proposes something else on the way.
fn repeat(job: &Job<'_>, history: &[Past], unasked: usize) -> Option<Search> {
    let mut search = retell(job, &history[..unasked]);
    for (configuration, measurement, elapsed_s) in &history[unasked..] {
        while !job.stop.is_requested() && search.propose().is_some() {}
        if !job.stop.is_requested() && !search.context().pending().contains(configuration) {
            return None;
        }
        search.tell(configuration, measurement, *elapsed_s);
    }
    Some(search)
}

fn retell(job: &Job<'_>, history: &[Past]) -> Search {
    let mut search = job.start();
    history
        .iter()
        .for_each(|(configuration, measurement, elapsed_s)| {
            search.tell(configuration, measurement, *elapsed_s)
        });
    search
}

struct Live<'a> {
    job: &'a Job<'a>,
    journal: &'a mut Journal,
    progress: &'a dyn Fn(f64, Option<f64>),
    /// Dropping it ends the evaluating threads.
    submissions: Option<Sender<Configuration>>,
    finished: Receiver<Finished>,
    started: Instant,
    /// The seconds that the run had taken before it was resumed.
    earlier_s: f64,
    best_time: &'a Mutex<Option<f64>>,
    best_loss: Option<f64>,
    /// The seconds for which devices have had a variant.
    busy_s: f64,
}

impl Live<'_> {
    fn elapsed_s(&self) -> f64 {
        self.earlier_s + self.started.elapsed().as_secs_f64()
    }

    fn take_note(&mut self, measurement: &Measurement) {
        let lower = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::min);
        let mut best_time = self.best_time.lock();
        *best_time = lower(*best_time, measurement.get("time"));
        self.best_loss = lower(
            self.best_loss,
            self.job.problem.plan.objective.loss(measurement),
        );
        self.busy_s += measurement.cost.total() - measurement.cost.compile;
    }

    fn record(
        &mut self,
        configuration: &Configuration,
        measurement: &mut Measurement,
    ) -> Result<f64, Error> {
        let elapsed_s = self.elapsed_s();
        let values = self
            .job
            .problem
            .space
            .values(configuration)
            .cloned()
            .collect_vec();
        let known = self.journal.results().problem(&self.job.problem.plan.name);
        if let Some(log) = known.and_then(|known| known.caught_wrong(&values)) {
            measurement.fail(Status::Incorrect, log);
        }
        let row = Row::new(values, measurement.clone());
        self.journal
            .append(Record::Evaluated(self.job.key(), row, elapsed_s))?;
        self.take_note(measurement);
        Ok(elapsed_s)
    }
}

impl Results<'static> for Live<'_> {
    fn submit(&mut self, configuration: Configuration) {
        self.submissions
            .iter()
            .for_each(|submissions| drop(submissions.send(configuration.clone())));
    }

    fn next(
        &mut self,
        context: &Context,
        _: f64,
    ) -> Result<(Configuration, Cow<'static, Measurement>, f64), Error> {
        while !self.job.stop.is_requested() {
            if let Some((configuration, mut measurement)) = self
                .finished
                .recv()
                .map_err(|error| Error::Evaluator(error.into()))??
            {
                let elapsed_s = self.record(&configuration, &mut measurement)?;
                (self.progress)(
                    context.progress(),
                    self.best_loss
                        .map(|loss| self.job.problem.plan.objective.orient(loss)),
                );
                return Ok((configuration, Cow::Owned(measurement), elapsed_s));
            }
        }
        Err(tunelab_device::DeviceError::Stopped.into())
    }
}
