//! All that is known about one kernel in one precision.
//!
//! Joining is idempotent and, for measurements, independent of order, so that equal knowledge gives equal files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::device::{Device, Scope};
use crate::value::{Value, Values};
use crate::{Needs, is_default};

/// The most dimensions of a size.
pub(crate) const MAX_DIMENSIONS: usize = 8;

/// Names a table. An empty precision stands for any.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kernel {
    pub(crate) name: String,
    pub(crate) precision: String,
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.precision.is_empty() {
            "any"
        } else {
            &self.precision
        };
        write!(formatter, "`{}` (precision {precision})", self.name)
    }
}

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
pub(crate) enum Outcome {
    Worked(f64),
    Failed(String),
}

impl Outcome {
    /// Slowdowns are ratios, which only positive results have.
    pub(crate) fn check(&self) -> Result<(), String> {
        match self {
            Self::Worked(value) if !value.is_normal() || *value < 0.0 => {
                Err(format!("a result must be positive, not {value}"))
            }
            Self::Failed(status)
                if status == "ok" || !status.bytes().all(|byte| byte.is_ascii_lowercase()) =>
            {
                Err(format!(
                    "\"{status}\" is neither a number nor the status of a failure"
                ))
            }
            _ => Ok(()),
        }
    }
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
    pub(crate) rows: BTreeMap<Values, Outcome>,
}

impl Section {
    /// A positive number that is lower for a better result, in proportion to time where the objective is a rate.
    pub(crate) fn cost(&self, outcome: &Outcome) -> Option<f64> {
        let Outcome::Worked(value) = *outcome else {
            return None;
        };
        Some(if self.maximise { value.recip() } else { value })
    }

    /// The objective with its direction, such as `minimise time`.
    pub(crate) fn aim(&self) -> String {
        format!(
            "{} {}",
            if self.maximise {
                "maximise"
            } else {
                "minimise"
            },
            self.objective
        )
    }

    /// The best of the winners that still work, or else of all rows, with its cost.
    pub(crate) fn winner(&self) -> Option<(&Values, f64)> {
        let working = self
            .rows
            .iter()
            .filter_map(|(values, outcome)| Some((values, self.cost(outcome)?)));
        let is_other = |values: &Values| !self.winners.contains(values);
        working.min_by(|a, b| is_other(a.0).cmp(&is_other(b.0)).then(a.1.total_cmp(&b.1)))
    }

    /// Of two results for one configuration, a failure counts, `incorrect` above all, or else the better one.
    pub(crate) fn record(&mut self, values: Values, outcome: Outcome) {
        let is_kept = |old: &Outcome| match (old, &outcome) {
            (Outcome::Failed(old), Outcome::Failed(new)) => {
                (old != "incorrect", old) <= (new != "incorrect", new)
            }
            _ => self.cost(old) <= self.cost(&outcome),
        };
        if !self.rows.get(&values).is_some_and(is_kept) {
            self.rows.insert(values, outcome);
        }
    }

    fn join(&mut self, other: Self) -> Result<(), String> {
        if (&self.objective, self.maximise) != (&other.objective, other.maximise) {
            let [old, new] = [&*self, &other].map(|section| {
                format!(
                    "{} `{}`",
                    if section.maximise {
                        "maximise"
                    } else {
                        "minimise"
                    },
                    section.objective
                )
            });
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
        other
            .rows
            .into_iter()
            .for_each(|(values, outcome)| self.record(values, outcome));
        Ok(())
    }
}

/// The hashes of a kernel's sources, and whom to thank for its results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Origin {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sources: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) credits: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Table {
    /// In alphabetical order.
    pub(crate) parameters: Vec<String>,
    pub(crate) origin: Origin,
    pub(crate) sections: BTreeMap<Setting, Section>,
    /// Answers taken over from another database, without measurements. Within a scope, the first counts.
    pub(crate) imported: BTreeMap<Scope, Vec<Values>>,
    pub(crate) needs: BTreeMap<Values, Needs>,
}

impl Table {
    /// An empty table, and for each of its parameters the place among `names`.
    pub(crate) fn sorting(names: &[String]) -> Result<(Self, Vec<usize>), String> {
        if let Some(name) = names.iter().duplicates().next() {
            return Err(format!("parameter `{name}` is listed twice"));
        }
        let (order, parameters) = names
            .iter()
            .cloned()
            .enumerate()
            .sorted_by(|a, b| a.1.cmp(&b.1))
            .unzip();
        Ok((
            Self {
                parameters,
                ..Self::default()
            },
            order,
        ))
    }

    pub(crate) fn check_width(&self, values: &[Value]) -> Result<(), String> {
        let (found, wanted) = (values.len(), self.parameters.len());
        if found == wanted {
            Ok(())
        } else {
            Err(format!("{found} values stand for {wanted} parameters"))
        }
    }

    /// The number of dimensions that its sizes have, if it has any.
    pub(crate) fn dimensions(&self) -> Option<usize> {
        self.sections
            .keys()
            .map(|setting| setting.size.len())
            .find(|&count| count > 0)
    }

    pub(crate) fn add_section(&mut self, setting: Setting, section: Section) -> Result<(), String> {
        let count = setting.size.len();
        if count > MAX_DIMENSIONS {
            return Err(format!(
                "{setting}: a size has at most {MAX_DIMENSIONS} dimensions"
            ));
        }
        if let Some(usual) = self
            .dimensions()
            .filter(|&usual| count > 0 && count != usual)
        {
            return Err(format!(
                "{setting}: the kernel's other sizes have {usual} dimensions, not {count}"
            ));
        }
        match self.sections.get_mut(&setting) {
            Some(known) => known
                .join(section)
                .map_err(|cause| format!("{setting}: {cause}")),
            None => {
                self.sections.insert(setting, section);
                Ok(())
            }
        }
    }

    /// Where accounts differ, as between sizes, the larger of each amount counts.
    pub(crate) fn add_needs(&mut self, values: Values, needs: Needs) {
        let known = self.needs.entry(values).or_default();
        known.local_memory = known.local_memory.max(needs.local_memory);
        known.work_groups.extend(needs.work_groups);
        known.work_groups.sort();
        known.work_groups.dedup();
    }

    /// Takes in a table with the same parameters. Its imported rows replace those of the same scope.
    pub(crate) fn join(&mut self, other: Self) -> Result<(), String> {
        self.origin.sources.extend(other.origin.sources);
        self.origin.credits.extend(other.origin.credits);
        let may_replace = !other.imported.is_empty();
        self.imported.extend(other.imported);
        other
            .needs
            .into_iter()
            .for_each(|(values, needs)| self.add_needs(values, needs));
        other
            .sections
            .into_iter()
            .try_for_each(|(setting, section)| self.add_section(setting, section))?;
        if may_replace {
            self.forget_unused_needs();
        }
        Ok(())
    }

    /// Every configuration that is measured or imported, in order.
    pub(crate) fn configurations(&self) -> BTreeSet<&Values> {
        let measured = self
            .sections
            .values()
            .flat_map(|section| section.rows.keys());
        measured.chain(self.imported.values().flatten()).collect()
    }

    pub(crate) fn forget_unused_needs(&mut self) {
        let mut needs = std::mem::take(&mut self.needs);
        let used = self.configurations();
        needs.retain(|values, _| used.contains(values));
        self.needs = needs;
    }
}
