//! Runs on a recording, with a simulated clock.

use itertools::Itertools;
use tunelab_device::{DeviceError, Stop};
use tunelab_records::journal::{Record, Row, Step};
use tunelab_records::{Measurement, Objective, Recording};
use tunelab_strategies::Generator;
use tunelab_tuner::{LocalTuner, Next, TrialId};

use super::job::Job;
use super::noise::Noise;
use crate::error::Error;
use crate::problem::{Problem, Source};

/// A run that has ended.
pub(super) struct Replayed {
    pub(super) record: Record,
    /// The best true value of the objective among its evaluations.
    pub(super) best: Option<f64>,
}

/// An evaluation in flight. Each has a machine to itself, and takes the cost that the strategy is told.
struct Running {
    id: TrialId,
    row: usize,
    /// What a noisy replay shows in place of the row.
    drawn: Option<Measurement>,
    finishes_s: f64,
}

/// The recording as a journal keeps it. In a noisy replay the true time is the mean of what can be drawn.
pub(super) fn table(problem: &Problem, recording: &Recording) -> Vec<Row> {
    let noise = problem.plan.noisy.then(|| Noise::of(recording));
    let mut rows = Vec::new();
    for (configuration, measured) in recording.rows() {
        let mut measured = measured.clone();
        if let Some(noise) = &noise {
            noise.average(&mut measured);
        }
        measured.samples = Vec::new();
        measured.log = String::new();
        measured.remarks = Box::default();
        rows.push(Row::new(
            recording.space().values(configuration).cloned(),
            measured,
        ));
    }
    rows
}

/// Whether the file now gives other results than the journal has, as it does under another decimal mark or unit.
pub(super) fn is_read_otherwise(problem: &Problem, known: &[Row]) -> bool {
    let Source::Replay(recording) = &problem.source else {
        return false;
    };
    let is_same = |(old, new): (&Row, &Row)| {
        let goals = problem.plan.objective.goals().iter();
        let mut names = goals.map(Objective::name).chain(["time"]);
        old.values == new.values
            && names.all(|name| old.measurement.get(name) == new.measurement.get(name))
    };
    let rows = table(problem, recording);
    rows.len() != known.len() || !known.iter().zip(&rows).all(is_same)
}

pub(super) fn run(job: &Job<'_>, recording: &Recording, stop: &Stop) -> Result<Replayed, Error> {
    let plan = &job.problem.plan;
    let measurement_of = |row: usize| &recording.rows()[row].1;
    let noise = plan.noisy.then(|| Noise::of(recording));
    // A generator of its own keeps the noise from changing what the strategy draws.
    let mut generator = Generator::new(!job.seed());
    let mut tuner = LocalTuner::new(job.run_setup(stop), None)?;
    let mut running = Vec::new();
    let mut steps = Vec::new();
    let mut now_s = 0.0;
    let mut charged_s = 0.0;
    while !stop.is_requested() {
        if plan.charges_strategy_time {
            let spent_s = tuner.strategy_s();
            now_s += spent_s - charged_s;
            charged_s = spent_s;
        }
        while let Next::Trial(trial) = tuner.try_ask()? {
            let row = recording.row_of(trial.positions()).ok_or_else(unrecorded)?;
            let measured = measurement_of(row);
            let drawn = noise
                .as_ref()
                .and_then(|noise| noise.draw(measured, &mut generator));
            let finishes_s = now_s + drawn.as_ref().unwrap_or(measured).cost.total();
            running.push(Running {
                id: trial.id(),
                row,
                drawn,
                finishes_s,
            });
        }
        let Some(next) = next_to_finish(&running, plan.budget.seconds.is_some()) else {
            break;
        };
        let Running {
            id,
            row,
            drawn,
            finishes_s,
        } = running.remove(next);
        now_s = f64::max(now_s, finishes_s);
        let observed = drawn.as_ref().and_then(|drawn| drawn.time);
        steps.push(Step::new(row, now_s, observed));
        tuner.tell_at(id, drawn.as_ref().unwrap_or(measurement_of(row)), now_s)?;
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

fn unrecorded() -> Error {
    Error::Evaluator("the recording lacks a configuration of its own space".into())
}
