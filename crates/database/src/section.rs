//! One device's measurements of a kernel at one size.

use std::collections::{BTreeMap, BTreeSet};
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

/// One device's measurements at one size.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Section {
    pub(crate) objective: String,
    pub(crate) maximise: bool,
    pub(crate) constants: BTreeMap<String, Value>,
    /// The winner of each batch of results. A tuning picks its own by measuring afresh, so it can differ
    /// from the row with the best, and luckiest, number.
    pub(crate) winners: BTreeSet<Values>,
    pub(crate) rows: BTreeMap<Values, RowResult>,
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

    /// The best of the winners that still work, or else of all rows, with its cost.
    pub(crate) fn winner(&self) -> Option<(&Values, f64)> {
        let working = self
            .rows
            .iter()
            .filter_map(|(values, outcome)| Some((values, self.cost(outcome)?)));
        let is_other = |values: &Values| !self.winners.contains(values);
        working.min_by(|(one, one_cost), (other, other_cost)| {
            let winners_first = is_other(one).cmp(&is_other(other));
            winners_first.then(one_cost.total_cmp(other_cost))
        })
    }

    /// Of two results for one configuration, a failure counts, `incorrect` above all, or else the better one.
    pub(crate) fn record(&mut self, values: Values, outcome: RowResult) {
        if let Some(old) = self.rows.get(&values)
            && self.prevails(old, &outcome)
        {
            return;
        }
        self.rows.insert(values, outcome);
    }

    fn prevails(&self, old: &RowResult, new: &RowResult) -> bool {
        match (old, new) {
            // Among other failures the alphabet decides, so that the order of joining does not.
            (RowResult::Failed(old), RowResult::Failed(new)) => {
                old == "incorrect" || (new != "incorrect" && old <= new)
            }
            (RowResult::Failed(_), RowResult::Worked(_)) => true,
            (RowResult::Worked(_), RowResult::Failed(_)) => false,
            (RowResult::Worked(_), RowResult::Worked(_)) => self.cost(old) <= self.cost(new),
        }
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
        self.winners.extend(other.winners);
        for (values, outcome) in other.rows {
            self.record(values, outcome);
        }
        Ok(())
    }
}
