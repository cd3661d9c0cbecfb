//! One device's measurements of a kernel at one size.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::device::Device;
use crate::value::{Value, Values};

/// Where and on what a section was measured. An empty size is not known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Setting {
    pub(crate) device: Device,
    pub(crate) size: Vec<u64>,
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device.fmt(formatter)?;
        if self.size.is_empty() {
            Ok(())
        } else {
            write!(formatter, " at {}", self.size.iter().format("x"))
        }
    }
}

/// A positive value of the objective, or the status of a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a result: a number, or a status such as \"compile\""
)]
pub(crate) enum RowResult {
    Worked(f64),
    Failed(String),
}

impl RowResult {
    /// Slowdowns are ratios, which only positive results have.
    pub(crate) fn check(&self) -> Result<(), String> {
        match self {
            Self::Worked(value) if !value.is_normal() || *value < 0.0 => {
                Err(format!("a result must be positive, not {value}"))
            }
            Self::Failed(status) if !names_a_failure(status) => Err(format!(
                "\"{status}\" is neither a number nor the status of a failure"
            )),
            _ => Ok(()),
        }
    }
}

fn names_a_failure(status: &str) -> bool {
    status != "ok" && status.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// When a batch's winner was confirmed by fresh rounds, in milliseconds since 1970. `None` is less than any time.
pub(crate) type Confirmed = Option<u64>;

/// One device's measurements at one size.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Section {
    pub(crate) objective: String,
    pub(crate) maximise: bool,
    pub(crate) constants: BTreeMap<String, Value>,
    /// The winner of each batch of results. A tuning picks its own by measuring afresh, so it can differ
    /// from the row with the best, and luckiest, number.
    pub(crate) winners: BTreeMap<Values, Confirmed>,
    pub(crate) rows: BTreeMap<Values, RowResult>,
    /// For the rows that come from a confirmed batch, its time.
    pub(crate) dates: BTreeMap<Values, u64>,
}

impl Section {
    /// A positive number that is lower for a better result, in proportion to time where the objective is a rate.
    pub(crate) fn cost(&self, outcome: &RowResult) -> Option<f64> {
        let RowResult::Worked(value) = *outcome else {
            return None;
        };
        Some(if self.maximise { value.recip() } else { value })
    }

    /// The objective with its direction, such as `minimise time`.
    pub(crate) fn aim(&self) -> String {
        format!("{} {}", self.direction(), self.objective)
    }

    fn direction(&self) -> &'static str {
        if self.maximise {
            "maximise"
        } else {
            "minimise"
        }
    }

    /// Of the winners that still work the one confirmed last, or else the best. Without any it is the best row.
    pub(crate) fn winner(&self) -> Option<(&Values, f64)> {
        let working = self
            .rows
            .iter()
            .filter_map(|(values, outcome)| Some((values, self.cost(outcome)?)));
        working.min_by(|(one, one_cost), (other, other_cost)| {
            let confirmed_first = self.winners.get(*other).cmp(&self.winners.get(*one));
            confirmed_first.then(one_cost.total_cmp(other_cost))
        })
    }

    pub(crate) fn add_winner(&mut self, values: Values, confirmed: Confirmed) {
        let known = self.winners.entry(values).or_default();
        *known = confirmed.max(*known);
    }

    /// Of two results for one configuration `incorrect` counts, or else that of the batch confirmed last, or else
    /// a failure, or else the better one.
    pub(crate) fn record(&mut self, values: Values, outcome: RowResult, confirmed: Confirmed) {
        if let Some(old) = self.rows.get(&values)
            && self.precedence(old, self.date_of(&values)) >= self.precedence(&outcome, confirmed)
        {
            return;
        }
        match confirmed {
            Some(time) => self.dates.insert(values.clone(), time),
            None => self.dates.remove(&values),
        };
        self.rows.insert(values, outcome);
    }

    pub(crate) fn date_of(&self, values: &Values) -> Confirmed {
        self.dates.get(values).copied()
    }

    /// Among failures the alphabet decides, so that the order of joining does not.
    fn precedence<'a>(
        &self,
        outcome: &'a RowResult,
        confirmed: Confirmed,
    ) -> impl PartialOrd + use<'a> {
        let failure = match outcome {
            RowResult::Failed(status) => Some(Reverse(status.as_str())),
            RowResult::Worked(_) => None,
        };
        let is_wrong = failure == Some(Reverse("incorrect"));
        // An exemption can bring back a variant that was set aside.
        let stands = failure != Some(Reverse("differs"));
        (
            is_wrong,
            confirmed,
            stands,
            failure,
            Reverse(self.cost(outcome)),
        )
    }

    pub(crate) fn join(&mut self, other: Self) -> Result<(), String> {
        if self.objective != other.objective || self.maximise != other.maximise {
            let old = format!("{} `{}`", self.direction(), self.objective);
            let new = format!("{} `{}`", other.direction(), other.objective);
            return Err(format!(
                "the objective is to {old} in some results and to {new} in others"
            ));
        }
        for (name, new) in other.constants {
            let old = self
                .constants
                .entry(name.clone())
                .or_insert_with(|| new.clone());
            if *old != new {
                return Err(format!(
                    "the constant `{name}` is {old} in some results and {new} in others; tell them apart by \
                     the problem's `size`, `precision` or `name`, or drop the old ones with `db remove`"
                ));
            }
        }
        for (values, confirmed) in other.winners {
            self.add_winner(values, confirmed);
        }
        for (values, outcome) in other.rows {
            let confirmed = other.dates.get(&values).copied();
            self.record(values, outcome, confirmed);
        }
        Ok(())
    }
}
