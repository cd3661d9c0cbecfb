//! Runs on a recording, with a simulated clock.

mod bench;
mod clock;
mod launches;
mod samples;

use bench::Bench;
use clock::Clock;
use samples::Samples;
use tunelab_device::{DeviceError, Stop, ToBeat};
use tunelab_records::journal::{Ending, Record, Reply, Row, Step};
use tunelab_records::{Measurement, Objective, Recording};
use tunelab_tuner::{LocalTuner, Next};

use super::job::Job;
use crate::best_time::BestTime;
use crate::error::Error;
use crate::problem::{Problem, Source};

/// A run that has ended.
pub(super) struct Replayed {
    pub(super) record: Record,
    /// The best true value of the objective among its evaluations.
    pub(super) best: Option<f64>,
}

/// The recording as a journal keeps it. In a noisy replay the true time is the mean of what can be drawn.
pub(super) fn table(problem: &Problem, recording: &Recording) -> Vec<Row> {
    let noise = problem.plan.noisy.then(|| Samples::of(recording));
    let mut rows = Vec::new();
    for (configuration, measured) in recording.rows() {
        let mut measured = measured.clone();
        if let Some(noise) = &noise {
            noise.average(&mut measured);
        }
        shorten(&mut measured, noise.is_some());
        rows.push(Row::new(
            recording.space().values(configuration).cloned(),
            measured,
        ));
    }
    rows
}

fn shorten(measured: &mut Measurement, is_drawn_from: bool) {
    let launches = measured.launches();
    measured.unsampled_launches = if launches > 1 && !is_drawn_from {
        launches
    } else {
        0
    };
    measured.samples = Vec::new();
    measured.log = String::new();
    measured.remarks = Box::default();
    for own in &mut measured.at_sizes {
        shorten(own, is_drawn_from);
    }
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
    let mut bench = Bench::new(job.problem, !job.seed(), job.may_cut_short());
    let mut setup = job.run_setup(stop);
    setup.setup.offers = bench.offers();
    let mut tuner = LocalTuner::new(setup, None)?;
    let mut clock = Clock::new(plan);
    let best_time = BestTime::new(None, job.may_cut_short());
    let decides = job.seeks_only_best();
    let mut replies = Vec::new();
    let (mut now_s, mut charged_s) = (0.0, 0.0);
    while !stop.is_requested() {
        if plan.charges_strategy_time {
            let spent_s = tuner.strategy_s();
            now_s += spent_s - charged_s;
            charged_s = spent_s;
        }
        while let Next::Trial(trial) = tuner.try_ask()? {
            let order = bench.order(&trial)?;
            clock.begin(trial.id(), order, now_s, &mut bench);
        }
        let best = best_time.to_beat().map(|time| ToBeat {
            decides,
            ..ToBeat::loosely(time)
        });
        let Some(flight) = clock.next(best, &mut bench) else {
            break;
        };
        let (demand, answer) = (flight.order.demand, flight.answer.unwrap_or_default());
        now_s = f64::max(now_s, flight.due_s);
        if let Some(time) = answer.get("time").filter(|_| demand.is_plain()) {
            best_time.note(time);
        }
        tuner.tell_at(flight.id, &answer, now_s)?;
        let is_not_the_rows = demand.size.is_some() || plan.has_noise();
        replies.push(Reply {
            row: flight.order.row,
            elapsed_s: now_s,
            demand,
            status: answer.status,
            observed: answer
                .get(plan.objective.name())
                .filter(|_| is_not_the_rows && !demand.compile_only),
            launches: if demand.compile_only {
                0
            } else {
                answer.launches()
            },
            cost: answer.cost,
            cut_short: answer.cut_short,
            recommended: tuner
                .recommendation()
                .and_then(|named| recording.row_of(named)),
        });
    }
    let ending = tuner.ending().ok_or(DeviceError::Stopped)?;
    let scored = replies.iter().filter(|reply| reply.demand.is_scored());
    let losses = scored.filter_map(|reply| plan.objective.loss(&recording.rows()[reply.row].1));
    let best = losses
        .reduce(f64::min)
        .map(|loss| plan.objective.orient(loss));
    Ok(Replayed {
        record: record(job, replies, ending),
        best,
    })
}

/// Steps are a tenth as long as replies, and mostly tell all.
fn record(job: &Job<'_>, replies: Vec<Reply>, ending: Ending) -> Record {
    let plan = &job.problem.plan;
    let is_plain = |reply: &Reply| reply.demand.is_plain() && reply.recommended.is_none();
    if plan.machine.is_some() || plan.noise.is_some() || !replies.iter().all(is_plain) {
        return Record::Simulated(job.key(), replies, ending);
    }
    let steps = replies
        .iter()
        .map(|reply| Step::new(reply.row, reply.elapsed_s, reply.observed));
    Record::Replayed(job.key(), steps.collect(), ending)
}
