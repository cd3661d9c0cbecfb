//! Puts a problem's objective on a scale on which 1 is the best.

use itertools::Itertools;
use tunelab_records::Objective;
use tunelab_records::journal::ProblemResults;

/// How a value of the objective becomes a quality between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    /// The lowest value, which is positive, divided by the value.
    Lowest(f64),
    /// The value, which is never negative, divided by the highest.
    Highest(f64),
    /// How far the value has come from the worst to the best, where a ratio would mean nothing.
    Range { worst: f64, best: f64 },
}

impl Scale {
    /// The scale of a problem, unless none of its configurations works.
    pub(crate) fn of(problem: &ProblemResults) -> Option<Self> {
        let objective = &problem.plan.objective;
        let values = problem
            .rows
            .iter()
            .filter_map(|row| objective.value(&row.measurement));
        let (lowest, highest) = values.minmax_by(f64::total_cmp).into_option()?;
        Some(match objective {
            Objective::Minimise(_) if lowest > 0.0 => Self::Lowest(lowest),
            Objective::Minimise(_) => Self::Range {
                worst: highest,
                best: lowest,
            },
            _ if lowest >= 0.0 && highest > 0.0 => Self::Highest(highest),
            _ => Self::Range {
                worst: lowest,
                best: highest,
            },
        })
    }

    pub(crate) fn best(self) -> f64 {
        let (Self::Lowest(best) | Self::Highest(best) | Self::Range { best, .. }) = self;
        best
    }

    pub(crate) fn quality(self, value: f64) -> f64 {
        match self {
            Self::Lowest(best) => best / value,
            Self::Highest(best) => value / best,
            Self::Range { best, .. } if value == best => 1.0,
            // Halving first keeps the widest range finite.
            Self::Range { worst, best } => {
                ((value / 2.0 - worst / 2.0) / (best / 2.0 - worst / 2.0)).abs()
            }
        }
    }
}
