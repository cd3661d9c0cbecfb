//! Runs on a recording, with a simulated clock.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use tunelab_device::{DeviceError, Stop};
use tunelab_records::journal::{Record, Row, Step};
use tunelab_records::{Measurement, Recording, Status};
use tunelab_strategies::Generator;
use tunelab_tuner::internal::LocalTuner;
use tunelab_tuner::{Next, TrialId};

use super::job::Job;
use crate::error::Error;
use crate::problem::Problem;

/// A run that has ended.
pub(super) struct Replayed {
    pub(super) record: Record,
    /// The best true value of the objective among its evaluations.
    pub(super) best: Option<f64>,
}

/// An evaluation in flight. Each has a machine to itself, and takes its recorded cost.
struct Running {
    id: TrialId,
    row: usize,
    finishes_s: f64,
}

/// The recording as a journal keeps it. In a noisy replay the true time is the mean of what can be drawn.
pub(super) fn table(problem: &Problem, recording: &Recording) -> Vec<Row> {
    let mut rows = Vec::new();
    for (configuration, measured) in recording.rows() {
        let mut measured = measured.clone();
        let samples = drawable(&measured);
        if problem.plan.noisy && !samples.is_empty() {
            measured.time = Some(samples.iter().sum::<f64>() / samples.len() as f64);
        }
        measured.samples = Vec::new();
        measured.log = String::new();
        rows.push(Row::new(
            recording.space().values(configuration).cloned(),
            measured,
        ));
    }
    rows
}

fn drawable(measured: &Measurement) -> Vec<f64> {
    if measured.status != Status::Ok {
        return Vec::new();
    }
    measured
        .samples
        .iter()
        .copied()
        .filter(|&sample| sample > 0.0)
        .collect()
}

pub(super) fn run(job: &Job<'_>, recording: &Recording, stop: &Stop) -> Result<Replayed, Error> {
    let plan = &job.problem.plan;
    let measurement_of = |row: usize| &recording.rows()[row].1;
    // A generator of its own keeps the noise from changing what the strategy draws.
    let mut noise = Generator::new(!job.seed());
    let mut tuner = LocalTuner::new(job.run_setup(stop), None)?;
    let mut running = Vec::new();
    let mut steps = Vec::new();
    let mut now_s = 0.0;
    let mut charged_s = 0.0;
    while !stop.is_requested() {
        if plan.charges_strategy_time {
            now_s += tuner.strategy_s() - charged_s;
            charged_s = tuner.strategy_s();
        }
        while let Next::Trial(trial) = tuner.try_ask()? {
            let row = recording.row_of(trial.positions()).ok_or_else(unrecorded)?;
            let finishes_s = now_s + measurement_of(row).cost.total();
            running.push(Running {
                id: trial.id(),
                row,
                finishes_s,
            });
        }
        let Some(next) = next_to_finish(&running, plan.budget.seconds.is_some()) else {
            break;
        };
        let Running {
            id,
            row,
            finishes_s,
        } = running.remove(next);
        now_s = f64::max(now_s, finishes_s);
        let measured = measurement_of(row);
        let observed = if plan.noisy {
            drawable(measured).choose(&mut noise).copied()
        } else {
            None
        };
        steps.push(Step::new(row, now_s, observed));
        match observed {
            Some(time) => tuner.tell_at(id, &one_sample(measured, time), now_s)?,
            None => tuner.tell_at(id, measured, now_s)?,
        }
    }
    let ending = tuner.ending().ok_or(DeviceError::Stopped)?;
    let losses = steps
        .iter()
        .filter_map(|step| plan.objective.loss(measurement_of(step.row())));
    let best = losses
        .reduce(f64::min)
        .map(|loss| plan.objective.orient(loss));
    Ok(Replayed {
        record: Record::Replayed(job.key(), steps, ending),
        best,
    })
}

/// Scores that count evaluations need results in the order of their proposals: fast kernels finish first, so by
/// the clock the first `n` of a random sample would beat chance.
fn next_to_finish(running: &[Running], by_the_clock: bool) -> Option<usize> {
    if by_the_clock {
        return running
            .iter()
            .position_min_by(|one, other| one.finishes_s.total_cmp(&other.finishes_s));
    }
    if running.is_empty() { None } else { Some(0) }
}

/// The other samples and the metrics would give the true time away.
fn one_sample(measured: &Measurement, time: f64) -> Measurement {
    let mut seen = Measurement::timed([time]);
    seen.cost = measured.cost;
    seen
}

fn unrecorded() -> Error {
    Error::Evaluator("the recording lacks a configuration of its own space".into())
}
