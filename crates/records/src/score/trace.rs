//! The quality of a run's best configuration as the run goes on.

use itertools::Itertools;

use super::gauge::Gauge;
use crate::journal::{ProblemResults, Run, Step};

/// What a run's progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgressAxis {
    /// Distinct configurations.
    Evaluations,
    /// The run's clock.
    Seconds,
}

impl ProgressAxis {
    /// Both axes.
    pub const BOTH: [Self; 2] = [Self::Evaluations, Self::Seconds];

    /// The axis that this is not.
    pub fn other(self) -> Self {
        match self {
            Self::Evaluations => Self::Seconds,
            Self::Seconds => Self::Evaluations,
        }
    }

    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Evaluations => "evaluations",
            Self::Seconds => "seconds",
        }
    }
}

/// A position on both axes.
#[derive(Clone, Copy, Debug)]
pub struct RunPosition {
    /// Evaluations made.
    pub evaluations: f64,
    /// Seconds passed.
    pub seconds: f64,
}

impl RunPosition {
    /// The position on one axis.
    pub fn on(self, axis: ProgressAxis) -> f64 {
        match axis {
            ProgressAxis::Evaluations => self.evaluations,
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

/// The steps of a run that finished within the problem's budget.
pub fn paid_steps<'a>(problem: &ProblemResults, run: &'a Run) -> &'a [Step] {
    let budget = problem.plan.budget;
    let in_time = run
        .steps
        .partition_point(|step| budget.seconds.is_none_or(|limit| step.elapsed_s() <= limit));
    &run.steps[..in_time.min(budget.evaluations.unwrap_or(usize::MAX))]
}

impl Trace {
    /// The trace of a run within its problem's budget.
    pub fn new(problem: &ProblemResults, run: &Run, gauge: &Gauge) -> Self {
        let steps = itertools::izip!(
            1_u32..,
            paid_steps(problem, run),
            gauge.qualities(problem, run)
        );
        let mut changes = Vec::new();
        for (evaluation, step, quality) in steps.dedup_by(|(.., one), (.., next)| one == next) {
            let when = RunPosition {
                evaluations: evaluation.into(),
                seconds: step.elapsed_s(),
            };
            changes.extend(quality.map(|quality| Change { when, quality }));
        }
        Self(changes)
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

    /// The mean over evaluations 1 to `end`, or over the seconds from 0 to `end`.
    pub fn area(&self, axis: ProgressAxis, end: f64) -> f64 {
        let stop = if axis == ProgressAxis::Evaluations {
            end + 1.0
        } else {
            end
        };
        let starts = self.0.iter().map(|change| change.when.on(axis).min(stop));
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
