//! The quality of a run's best configuration as the run goes on.

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Run, Step};

use super::Scale;

/// What a run's progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Evaluations,
    Seconds,
}

impl Axis {
    pub(crate) const BOTH: [Self; 2] = [Self::Evaluations, Self::Seconds];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Evaluations => "evaluations",
            Self::Seconds => "seconds",
        }
    }
}

/// A new incumbent.
#[derive(Clone, Copy, Debug)]
struct Change {
    /// When it came, on each axis.
    when: [f64; 2],
    quality: f64,
}

/// A step function that is 0 before the first success and holds its last value for ever.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace(Vec<Change>);

/// The steps of a run that finished within the problem's budget.
pub(super) fn paid_steps<'a>(problem: &ProblemResults, run: &'a Run) -> &'a [Step] {
    let budget = problem.plan.budget;
    let in_time = run
        .steps
        .partition_point(|step| budget.seconds.is_none_or(|limit| step.elapsed_s() <= limit));
    &run.steps[..in_time.min(budget.evaluations.unwrap_or(usize::MAX))]
}

impl Trace {
    pub(crate) fn new(problem: &ProblemResults, run: &Run, scale: Scale) -> Self {
        let incumbents = problem
            .incumbents(run)
            .take(paid_steps(problem, run).len())
            .zip(1_u32..);
        let changes = incumbents
            .dedup_by(|a, b| a.0 == b.0)
            .filter_map(|(step, evaluation)| {
                let quality = scale.quality(problem.value(step?)?);
                Some(Change {
                    when: [evaluation.into(), step?.elapsed_s()],
                    quality,
                })
            });
        Self(changes.collect())
    }

    pub(crate) fn at(&self, axis: Axis, position: f64) -> f64 {
        let passed = self
            .0
            .partition_point(|change| change.when[axis as usize] <= position);
        self.0[..passed].last().map_or(0.0, |change| change.quality)
    }

    pub(crate) fn last(&self) -> f64 {
        self.at(Axis::Evaluations, f64::INFINITY)
    }

    /// The mean over evaluations 1 to `end`, or over the seconds from 0 to `end`.
    pub(crate) fn area(&self, axis: Axis, end: f64) -> f64 {
        let stop = if axis == Axis::Evaluations {
            end + 1.0
        } else {
            end
        };
        let starts = self
            .0
            .iter()
            .map(|change| change.when[axis as usize].min(stop));
        let widths = starts
            .chain([stop])
            .tuple_windows()
            .map(|(start, next)| next - start);
        self.0
            .iter()
            .zip(widths)
            .fold(0.0, |area, (change, width)| area + change.quality * width)
            / end
    }

    /// When the quality first reached `level`, if it ever did.
    pub(crate) fn reaches(&self, axis: Axis, level: f64) -> Option<f64> {
        self.0
            .iter()
            .find(|change| change.quality >= level)
            .map(|change| change.when[axis as usize])
    }
}
