//! All that is known about one kernel in one precision.
//!
//! Joining is idempotent and, for measurements, independent of order, so that equal knowledge gives equal files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::condition::Conditions;
use crate::device::Scope;
use crate::section::{Section, Setting};
use crate::value::{Value, Values};
use crate::{MAX_DIMENSIONS, Needs, is_default};

/// Names a table. An empty precision stands for any.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KernelKey {
    pub(crate) name: String,
    pub(crate) precision: String,
}

impl fmt::Display for KernelKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.precision.is_empty() {
            "any"
        } else {
            &self.precision
        };
        write!(formatter, "`{}` (precision {precision})", self.name)
    }
}

/// The hashes of a kernel's sources, and whom to thank for its results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "struct Origin")]
pub(crate) struct KernelOrigin {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sources: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) credits: BTreeSet<String>,
    /// The API of its sources, unless that is OpenCL or there is none.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) backend: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KernelTable {
    /// In alphabetical order.
    pub(crate) parameters: Vec<String>,
    pub(crate) origin: KernelOrigin,
    pub(crate) sections: BTreeMap<Setting, Section>,
    /// Answers taken over from another database, without measurements. Within a scope, the first counts.
    pub(crate) imported: BTreeMap<Scope, Vec<Values>>,
    pub(crate) needs: BTreeMap<Values, Needs>,
    /// What configurations ask of a size. It is empty unless the problem is known to have rules that read it.
    pub(crate) conditions: BTreeMap<Values, Conditions>,
}

impl KernelTable {
    /// An empty table, and for each of its parameters the place among `names`.
    pub(crate) fn sorting(names: &[String]) -> Result<(Self, Vec<usize>), String> {
        if let Some(name) = names.iter().duplicates().next() {
            return Err(format!("parameter `{name}` is listed twice"));
        }
        let order = (0..names.len())
            .sorted_by_key(|&place| &names[place])
            .collect_vec();
        let table = Self {
            parameters: order.iter().map(|&place| names[place].clone()).collect(),
            ..Self::default()
        };
        Ok((table, order))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sections.is_empty() && self.imported.is_empty()
    }

    pub(crate) fn check_width(&self, values: &[Value]) -> Result<(), String> {
        let found = values.len();
        let wanted = self.parameters.len();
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
        if count > 0
            && let Some(usual) = self.dimensions()
            && count != usual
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

    /// Where accounts differ, all of them must hold.
    pub(crate) fn add_conditions(&mut self, values: Values, conditions: Conditions) {
        self.conditions
            .entry(values)
            .or_default()
            .extend(conditions);
    }

    /// Takes in a table with the same parameters. Its imported rows replace those of the same scope.
    pub(crate) fn join(&mut self, other: Self) -> Result<(), String> {
        self.origin.sources.extend(other.origin.sources);
        self.origin.credits.extend(other.origin.credits);
        if self.origin.backend.is_empty() {
            self.origin.backend = other.origin.backend;
        }
        for (values, conditions) in other.conditions {
            self.add_conditions(values, conditions);
        }
        let may_replace = !other.imported.is_empty();
        self.imported.extend(other.imported);
        for (values, needs) in other.needs {
            self.add_needs(values, needs);
        }
        for (setting, section) in other.sections {
            self.add_section(setting, section)?;
        }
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
        let mut conditions = std::mem::take(&mut self.conditions);
        let used = self.configurations();
        conditions.retain(|values, _| used.contains(values));
        needs.retain(|values, _| used.contains(values));
        self.needs = needs;
        self.conditions = conditions;
    }
}
