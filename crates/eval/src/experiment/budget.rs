//! Budgets as users state them.

use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_records::Budget;
use tunelab_space::BigUint;

use crate::problem::Source;
use crate::{Error, Problem};

/// The community's rule counts up to this share of the way from the median to the optimum.
const COMMUNITY_PERCENTILE: f64 = 0.95;

/// Limits on a run, of which the first reached counts. Some depend on the problem.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BudgetRule {
    /// Distinct configurations, from 1.
    pub evaluations: Option<usize>,
    /// Seconds, above 0.
    pub seconds: Option<f64>,
    /// A share of the valid configurations, above 0 and at most 1. It is rounded up.
    pub fraction: Option<f64>,
    /// A value of the objective that is good enough.
    pub target: Option<f64>,
    /// The community's rule for recordings, in this unit.
    community: Option<Unit>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Seconds,
    Evaluations,
}

/// The key that is wrong, and why.
pub(super) type Fault = (&'static str, String);

impl BudgetRule {
    /// The budget that this rule gives on a problem.
    pub fn resolve(&self, problem: &Problem) -> Result<Budget, Error> {
        self.check()
            .and_then(|()| self.apply(problem))
            .map_err(|(_, cause)| Error::Invalid(cause))
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        let require = |key, value: Option<f64>, is_sound: fn(f64) -> bool, range: &str| match value
        {
            Some(value) if !is_sound(value) => Err((
                key,
                format!("the budget's `{key}` must be {range}, not {value}"),
            )),
            _ => Ok(()),
        };
        require(
            "evaluations",
            self.evaluations.map(|count| count as f64),
            |count| count >= 1.0,
            "at least 1",
        )?;
        require(
            "seconds",
            self.seconds,
            |seconds| seconds > 0.0 && seconds.is_finite(),
            "finite and above 0",
        )?;
        require(
            "fraction",
            self.fraction,
            |fraction| fraction > 0.0 && fraction <= 1.0,
            "above 0 and at most 1",
        )?;
        require("target", self.target, f64::is_finite, "a finite number")
    }

    pub(super) fn apply(&self, problem: &Problem) -> Result<Budget, Fault> {
        let name = &problem.plan.name;
        let by_fraction = self.fraction.map(|fraction| {
            let count = problem.space.count().ok_or_else(|| {
                (
                    "fraction",
                    format!(
                        "the space of `{name}` is too entangled to count, so it has no `fraction`"
                    ),
                )
            })?;
            Ok(share_of(count, fraction))
        });
        let mut community = match (self.community, &problem.source) {
            (None, _) => Budget::default(),
            (_, Source::Replay(recording)) => recording
                .community_budget(COMMUNITY_PERCENTILE)
                .map_err(|cause| ("community", format!("`{name}`: {cause}")))?,
            _ => {
                return Err((
                    "community",
                    format!("the `community` budget needs a recording, and `{name}` is live"),
                ));
            }
        };
        match self.community {
            Some(Unit::Seconds) if community.seconds.is_none() => {
                let remedy = "count the budget with `community = \"evaluations\"`";
                return Err((
                    "community",
                    format!("the recording of `{name}` has no costs; {remedy}"),
                ));
            }
            Some(Unit::Seconds) => community.evaluations = None,
            _ => community.seconds = None,
        }
        let mut budget = Budget::default();
        budget.evaluations = [
            self.evaluations,
            by_fraction.transpose()?,
            community.evaluations,
        ]
        .into_iter()
        .flatten()
        .min();
        budget.seconds = self
            .seconds
            .into_iter()
            .chain(community.seconds)
            .reduce(f64::min);
        budget.target = self.target;
        Ok(budget)
    }
}

fn share_of(count: &BigUint, fraction: f64) -> usize {
    let count: f64 = count.to_string().parse().unwrap_or(f64::INFINITY);
    // 0.07 × 100 comes out just above 7, and must not be rounded up to 8.
    (fraction * count * (1.0 - 4.0 * f64::EPSILON))
        .ceil()
        .max(1.0) as usize
}
