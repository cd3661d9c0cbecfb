//! Puts a problem's objective on a scale on which 1 is the best.

use itertools::Itertools;

use crate::journal::ProblemResults;
use crate::objective::Objective;

/// How a value of the objective becomes a quality between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// The lowest value, which is positive, divided by the value.
    Lowest(f64),
    /// The value, which is never negative, divided by the highest.
    Highest(f64),
    /// How far the value has come from the worst to the best, where a ratio would mean nothing.
    Range {
        /// The value whose quality is 0.
        worst: f64,
        /// The value whose quality is 1.
        best: f64,
    },
}

impl Scale {
    /// The scale of a problem, unless none of its configurations works.
    pub fn of(problem: &ProblemResults) -> Option<Self> {
        let objective = &problem.plan.objective;
        let values = problem
            .rows
            .iter()
            .filter_map(|row| objective.value(&row.measurement));
        Self::of_values(objective, values)
    }

    /// The scale of these values of an objective, if there are any.
    pub fn of_values(objective: &Objective, values: impl Iterator<Item = f64>) -> Option<Self> {
        let (lowest, highest) = values.minmax_by(f64::total_cmp).into_option()?;
        Some(match objective.is_minimised() {
            true if lowest > 0.0 => Self::Lowest(lowest),
            true => Self::Range {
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

    /// The value whose quality is 1.
    pub fn best(self) -> f64 {
        let (Self::Lowest(best) | Self::Highest(best) | Self::Range { best, .. }) = self;
        best
    }

    /// From 0 to 1.
    pub fn quality(self, value: f64) -> f64 {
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
