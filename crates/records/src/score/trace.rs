//! The quality of a run's best configuration as the run goes on.

use itertools::Itertools;

use super::gauge::Gauge;
use crate::journal::{ProblemResults, Run, Trial};

/// What a run's progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgressAxis {
    /// Distinct configurations.
    Evaluations,
    /// Timed launches.
    Launches,
    /// The run's clock.
    Seconds,
}

impl ProgressAxis {
    /// Every axis.
    pub const ALL: [Self; 3] = [Self::Evaluations, Self::Launches, Self::Seconds];

    /// Whether its positions are whole numbers.
    pub fn is_count(self) -> bool {
        self != Self::Seconds
    }

    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Evaluations => "evaluations",
            Self::Launches => "launches",
            Self::Seconds => "seconds",
        }
    }
}

/// A position on every axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunPosition {
    /// Evaluations made.
    pub evaluations: f64,
    /// Launches timed.
    pub launches: f64,
    /// Seconds passed.
    pub seconds: f64,
}

impl RunPosition {
    /// Where a run stands after a trial.
    pub fn after(trial: &Trial<'_>) -> Self {
        Self::on_each(|axis| match axis {
            ProgressAxis::Evaluations => trial.evaluations as f64,
            ProgressAxis::Launches => trial.launches_so_far as f64,
            ProgressAxis::Seconds => trial.elapsed_s,
        })
    }

    /// How far a run came within its problem's budget.
    pub fn reached(problem: &ProblemResults, run: &Run) -> Self {
        problem
            .paid_trials(run)
            .last()
            .map(Self::after)
            .unwrap_or_default()
    }

    /// The position that is `place` on each axis.
    pub fn on_each(place: impl FnMut(ProgressAxis) -> f64) -> Self {
        let [evaluations, launches, seconds] = ProgressAxis::ALL.map(place);
        Self {
            evaluations,
            launches,
            seconds,
        }
    }

    /// The position on one axis.
    pub fn on(self, axis: ProgressAxis) -> f64 {
        match axis {
            ProgressAxis::Evaluations => self.evaluations,
            ProgressAxis::Launches => self.launches,
            ProgressAxis::Seconds => self.seconds,
        }
    }
}

/// A new quality.
#[derive(Clone, Copy, Debug)]
struct Change {
    when: RunPosition,
    quality: f64,
}

/// A step function that is 0 before the first success and holds its last value for ever.
#[derive(Clone, Debug, Default)]
pub struct Trace(Vec<Change>);

impl Trace {
    /// The trace of a run within its problem's budget.
    pub fn new(problem: &ProblemResults, run: &Run, gauge: &Gauge) -> Self {
        let trials = problem.paid_trials(run);
        let qualities = trials.iter().zip(gauge.qualities(problem, &trials));
        let changes = qualities.dedup_by(|(_, one), (_, next)| one == next);
        let change = |(trial, quality): (_, Option<f64>)| {
            Some(Change {
                when: RunPosition::after(trial),
                quality: quality?,
            })
        };
        Self(changes.filter_map(change).collect())
    }

    /// The quality at a position.
    pub fn at(&self, axis: ProgressAxis, position: f64) -> f64 {
        let passed = self
            .0
            .partition_point(|change| change.when.on(axis) <= position);
        self.0[..passed].last().map_or(0.0, |change| change.quality)
    }

    /// The quality at the end.
    pub fn last(&self) -> f64 {
        self.at(ProgressAxis::Evaluations, f64::INFINITY)
    }

    /// The mean over evaluations or launches 1 to `end`, or over the seconds from 0 to `end`.
    pub fn area(&self, axis: ProgressAxis, end: f64) -> f64 {
        let start = f64::from(axis.is_count());
        let stop = start + end;
        let starts = self
            .0
            .iter()
            .map(|change| change.when.on(axis).clamp(start, stop));
        let widths = starts
            .chain([stop])
            .tuple_windows()
            .map(|(start, next)| next - start);
        let mut area = 0.0;
        for (change, width) in self.0.iter().zip(widths) {
            area += change.quality * width;
        }
        area / end
    }

    /// When the quality first reached `level`, if it ever did.
    pub fn reaches(&self, axis: ProgressAxis, level: f64) -> Option<f64> {
        self.0
            .iter()
            .find(|change| change.quality >= level)
            .map(|change| change.when.on(axis))
    }
}
