//! Runs on a recording, with a simulated clock.

use std::borrow::Cow;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use tunelab_records::journal::{Ending, Row, Step};
use tunelab_records::{Measurement, Recording, Status};
use tunelab_space::Configuration;
use tunelab_strategies::{Context, Generator};

use super::search_loop::{Job, Results};
use crate::{Error, Problem};

/// The recording as a journal keeps it. In a noisy replay the true time is the mean of what can be drawn.
pub(super) fn table(problem: &Problem, recording: &Recording) -> Vec<Row> {
    let rows = recording.rows().iter().map(|(configuration, measured)| {
        let mut measured = measured.clone();
        let samples = drawable(&measured);
        if problem.plan.noisy && !samples.is_empty() {
            measured.time = Some(samples.iter().sum::<f64>() / samples.len() as f64);
        }
        (measured.samples, measured.log) = Default::default();
        Row::new(recording.space().values(configuration).cloned(), measured)
    });
    rows.collect()
}

fn drawable(measured: &Measurement) -> Vec<f64> {
    measured
        .samples
        .iter()
        .copied()
        .filter(|&sample| measured.status == Status::Ok && sample > 0.0)
        .collect()
}

pub(super) fn run(job: &Job<'_>, recording: &Recording) -> Result<(Vec<Step>, Ending), Error> {
    let plan = &job.problem.plan;
    let mut replay = Replay {
        recording,
        // A generator of its own keeps the noise from changing what the strategy draws.
        noise: plan.noisy.then(|| Generator::new(!job.seed())),
        charges_strategy_time: plan.charges_strategy_time,
        keeps_order: plan.budget.seconds.is_none(),
        now: 0.0,
        submitted: Vec::new(),
        running: Vec::new(),
        steps: Vec::new(),
    };
    let ending = job.drive(|| Ok(job.start()), &mut replay)?;
    Ok((replay.steps, ending))
}

/// Each evaluation in flight has a machine to itself, and takes its recorded cost.
struct Replay<'a> {
    recording: &'a Recording,
    noise: Option<Generator>,
    charges_strategy_time: bool,
    /// Whether results return in the order of their proposals. Scores that count evaluations need that:
    /// fast kernels finish first, so by the clock the first `n` of a random sample would beat chance.
    keeps_order: bool,
    now: f64,
    submitted: Vec<usize>,
    /// Rows with the time at which each finishes.
    running: Vec<(usize, f64)>,
    steps: Vec<Step>,
}

impl<'a> Results<'a> for Replay<'a> {
    fn submit(&mut self, configuration: Configuration) {
        self.submitted.extend(self.recording.row_of(&configuration));
    }

    fn next(
        &mut self,
        _: &Context,
        strategy_s: f64,
    ) -> Result<(Configuration, Cow<'a, Measurement>, f64), Error> {
        let rows = self.recording.rows();
        self.now += if self.charges_strategy_time {
            strategy_s
        } else {
            0.0
        };
        self.running.extend(
            self.submitted
                .drain(..)
                .map(|row| (row, self.now + rows[row].1.cost.total())),
        );
        let eligible = self
            .running
            .iter()
            .take(if self.keeps_order { 1 } else { usize::MAX });
        let first = eligible.position_min_by(|a, b| a.1.total_cmp(&b.1));
        let (row, finish) = self
            .running
            .remove(first.ok_or(Error::Evaluator("nothing is pending".into()))?);
        self.now = self.now.max(finish);
        let (configuration, measured) = &rows[row];
        let observed = self
            .noise
            .as_mut()
            .and_then(|noise| drawable(measured).choose(noise).copied());
        self.steps.push(Step::new(row, self.now, observed));
        // The other samples and the metrics would give the true time away.
        let seen = observed.map_or(Cow::Borrowed(measured), |time| {
            let mut seen = Measurement::timed([time]);
            seen.cost = measured.cost;
            Cow::Owned(seen)
        });
        Ok((configuration.clone(), seen, self.now))
    }
}
