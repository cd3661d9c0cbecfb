//! Budgets as users state them.

use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_problems::Place;
use tunelab_records::{Budget, RecordError};
use tunelab_space::BigUint;

use crate::error::Error;
use crate::problem::{Problem, Source};

/// The community's rule counts up to this share of the way from the median to the optimum.
const COMMUNITY_PERCENTILE: f64 = 0.95;

/// Limits on a run, of which the first reached counts. Some depend on the problem.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetRule {
    /// Distinct configurations, from 1.
    pub evaluations: Option<usize>,
    /// Timed launches of all configurations together, from 1.
    pub launches: Option<usize>,
    /// Seconds, above 0.
    pub seconds: Option<f64>,
    /// A share of the valid configurations, above 0 and at most 1. It is rounded up.
    pub fraction: Option<f64>,
    /// A value of the objective that is good enough.
    pub target: Option<f64>,
    /// The community's rule for recordings, in this unit.
    pub community: Option<BudgetUnit>,
}

/// What the community's budget is counted in.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BudgetUnit {
    /// Recorded seconds.
    Seconds,
    /// Distinct configurations.
    Evaluations,
}

/// A key of a budget that is wrong.
pub(crate) struct Mistake {
    key: &'static str,
    cause: String,
}

impl Mistake {
    /// The error in a file, whose `table` has the budget.
    pub(crate) fn at(self, table: &Place) -> RecordError {
        table.at("budget").at(self.key).error(self.cause)
    }
}

impl BudgetRule {
    /// The budget that this rule gives on a problem.
    pub fn resolve(&self, problem: &Problem) -> Result<Budget, Error> {
        let invalid = |mistake: Mistake| Error::Invalid(mistake.cause);
        self.check().map_err(invalid)?;
        self.apply(problem).map_err(invalid)
    }

    /// The limits that do not depend on a problem.
    fn stated(&self) -> Budget {
        Budget {
            evaluations: self.evaluations,
            launches: self.launches,
            seconds: self.seconds,
            target: self.target,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Mistake> {
        if let Some(fraction) = self.fraction
            && !(fraction > 0.0 && fraction <= 1.0)
        {
            let key = "fraction";
            let cause =
                format!("the budget's `{key}` must be above 0 and at most 1, not {fraction}");
            return Err(Mistake { key, cause });
        }
        self.stated()
            .check_ranges()
            .map_err(|(key, cause)| Mistake { key, cause })
    }

    pub(crate) fn apply(&self, problem: &Problem) -> Result<Budget, Mistake> {
        if self.seconds.is_some() && !problem.single_sizes().iter().any(has_clock) {
            let name = &problem.plan.name;
            let cause = format!(
                "the recording of `{name}` does not say how long an evaluation took, so it has no seconds to spend; count \
                 `evaluations`, or give a table a column `compile_time` or `benchmark_time`"
            );
            return Err(Mistake {
                key: "seconds",
                cause,
            });
        }
        let community = match self.community {
            Some(unit) => community_budget(problem, unit).map_err(|cause| Mistake {
                key: "community",
                cause,
            })?,
            None => Budget::default(),
        };
        let share = Budget {
            evaluations: self.by_fraction(problem)?,
            ..Budget::default()
        };
        Ok(self.stated().within(share).within(community))
    }

    fn by_fraction(&self, problem: &Problem) -> Result<Option<usize>, Mistake> {
        let Some(fraction) = self.fraction else {
            return Ok(None);
        };
        let Some(count) = problem.space.count() else {
            let name = &problem.plan.name;
            let cause =
                format!("the space of `{name}` is too entangled to count, so it has no `fraction`");
            return Err(Mistake {
                key: "fraction",
                cause,
            });
        };
        Ok(Some(share_of(count, fraction)))
    }
}

/// A file that states no cost is read as if each row had taken one launch.
fn has_clock(problem: &Problem) -> bool {
    let Source::Replay(recording) = &problem.source else {
        return true;
    };
    recording.rows().iter().any(|(_, measured)| {
        let (seconds, one_launch) = (measured.cost.total(), measured.time.unwrap_or(0.0) / 1e3);
        seconds > 0.0 && (seconds - one_launch).abs() > 1e-9 * seconds
    })
}

fn community_budget(problem: &Problem, unit: BudgetUnit) -> Result<Budget, String> {
    let name = &problem.plan.name;
    let Source::Replay(recording) = &problem.source else {
        return Err(format!(
            "the `community` budget needs a recording, and `{name}` is live"
        ));
    };
    if problem.plan.has_many_sizes() {
        return Err(format!(
            "the `community` budget needs one optimum, and `{name}` has `sizes`"
        ));
    }
    let mut budget = recording
        .community_budget(COMMUNITY_PERCENTILE)
        .map_err(|cause| format!("`{name}`: {cause}"))?;
    match unit {
        BudgetUnit::Seconds if budget.seconds.is_none() => {
            let remedy = "count the budget with `community = \"evaluations\"`";
            return Err(format!("the recording of `{name}` has no costs; {remedy}"));
        }
        BudgetUnit::Seconds => budget.evaluations = None,
        BudgetUnit::Evaluations => budget.seconds = None,
    }
    Ok(budget)
}

fn share_of(count: &BigUint, fraction: f64) -> usize {
    let count: f64 = count.to_string().parse().unwrap_or(f64::INFINITY);
    // 0.07 × 100 comes out just above 7, and must not be rounded up to 8.
    (fraction * count * (1.0 - 4.0 * f64::EPSILON))
        .ceil()
        .max(1.0) as usize
}
