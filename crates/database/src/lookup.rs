//! Looks a configuration up. `c_header/lookup.h` does the same in C.

use std::fmt;

use itertools::Itertools;

use crate::answers::Chosen;
use crate::database::Answered;
use crate::limits::is_within;
use crate::matching::Wanted;
use crate::value::describe;
use crate::{Database, Device, Evidence, Layer, Limits, Needs, Value};

/// What a configuration is wanted for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// The kernel's name.
    pub kernel: String,
    /// The precision, such as `32`. It may be empty if the kernel has only one.
    pub precision: String,
    /// As much as is known of the device.
    pub device: Device,
    /// The problem's size. If it is empty, the answer is the best single configuration for all sizes.
    pub size: Vec<u64>,
    /// What the answer must stay within. Under any limit, configurations whose needs are unknown are passed over.
    pub limits: Limits,
}

impl Query {
    /// A query for any device and size.
    pub fn new(kernel: &str, precision: &str) -> Self {
        Self {
            kernel: kernel.to_owned(),
            precision: precision.to_owned(),
            ..Self::default()
        }
    }
}

/// A configuration, and why it was chosen. It displays as `NAME=value` pairs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer<'a> {
    /// The parameters' names, in alphabetical order.
    pub parameters: &'a [String],
    /// The value of each parameter.
    pub values: &'a [Value],
    /// The layer that had an answer.
    pub matched: Layer,
    /// The measured size that is nearest to the one asked for, if the answer depends on it.
    pub nearest_size: Option<&'a [u64]>,
    /// Whether the configuration was measured at the very size asked for.
    pub is_size_measured: bool,
    /// Whether the configuration has won in fresh rounds, and not only by one measurement.
    pub is_confirmed: bool,
    /// How the configuration did in that layer, and at that size. An imported row has no evidence.
    pub evidence: Option<Evidence>,
    /// What that layer's measurements were after, such as `minimise time`. An imported row has none.
    pub objectives: &'a [String],
    /// What launching it takes, if that is known.
    pub needs: Option<&'a Needs>,
}

impl<'a> Answer<'a> {
    /// Each parameter's name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.parameters.iter().map(String::as_str).zip(self.values)
    }

    /// The value of a parameter.
    pub fn get(&self, name: &str) -> Option<&'a Value> {
        self.iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value)
    }
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&describe(self.parameters, self.values))
    }
}

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Miss {
    /// No kernel has this name.
    #[error("no kernel has this name")]
    Kernel,
    /// The kernel lacks this precision, or has several and none was named.
    #[error("the kernel is held in other precisions")]
    Precision,
    /// The kernel's sizes have this many dimensions, and the query's has not.
    #[error("the kernel's sizes have {0} dimensions")]
    Dimensions(usize),
    /// No layer of the device has a configuration that works.
    #[error("no configuration is known to work on such a device")]
    Device,
    /// No configuration is known to stay within the limits.
    #[error("no configuration stays within the limits")]
    Limits,
    /// The problem's constraints read the size, and are not known to allow any configuration at this one.
    #[error(
        "no configuration that was measured is known to meet the problem's constraints at this size; tune it there"
    )]
    Size,
    /// Each configuration that works at one size has failed at another.
    #[error(
        "every configuration has failed at some size, so none is trusted at one that was not measured; tune it there"
    )]
    Untrusted,
    /// There are limits, but nothing is known of what the kernel's configurations need.
    #[error(
        "the needs of this kernel's configurations are not known, so no limit can be kept; add its results \
         again with --needs-work-group and --needs-local-memory"
    )]
    UnknownNeeds,
}

impl Database {
    /// The best configuration that the narrowest layer has for a device and size.
    ///
    /// The first lookup for a kernel and device works out their answers. Later ones take microseconds.
    pub fn lookup(&self, query: &Query) -> Result<Answer<'_>, Miss> {
        self.lookup_where(query, |_, _| true)
    }

    /// The same among the configurations that `allows` lets pass. It gets the parameters' names and their values.
    pub fn lookup_where(
        &self,
        query: &Query,
        allows: impl Fn(&[String], &[Value]) -> bool,
    ) -> Result<Answer<'_>, Miss> {
        let answered = self.find_table(&query.kernel, &query.precision)?;
        let answers = answered.answers();
        answers
            .check_dimensions(&query.size)
            .map_err(Miss::Dimensions)?;
        let wanted = Wanted::new(&query.device);
        let limits = query.limits.amounts();
        let is_within_limits = |entry: usize| match (&answers.entries[entry].amounts, &limits) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(needed), Some(available)) => is_within(needed, available),
        };
        let fits = |entry: usize| {
            is_within_limits(entry)
                && allows(&answered.table.parameters, &answers.entries[entry].values)
        };
        let is_allowed = |entry: usize| answers.entries[entry].is_allowed_at(&query.size);
        let mut miss = Miss::Device;
        for (node, known) in answers.nodes_for(&wanted) {
            if let Some(Chosen {
                choice,
                nearest_size,
            }) = known.choose(&query.size, fits, is_allowed)
            {
                let entry = &answers.entries[choice.entry];
                let is_measured = choice.evidence.is_some();
                return Ok(Answer {
                    parameters: &answered.table.parameters,
                    values: &entry.values,
                    matched: node.scope.layer,
                    nearest_size,
                    is_size_measured: nearest_size == Some(&query.size),
                    is_confirmed: entry.is_confirmed,
                    evidence: choice.evidence,
                    objectives: if is_measured { &node.objectives } else { &[] },
                    needs: entry.needs.as_ref(),
                });
            }
            if known.choose(&query.size, fits, |_| true).is_some() {
                miss = Miss::Size;
            } else if !known.ranking.is_empty() {
                miss = if answered.table.needs.is_empty() {
                    Miss::UnknownNeeds
                } else {
                    Miss::Limits
                };
            } else if miss == Miss::Device && limits.is_none() {
                miss = Miss::Untrusted;
            }
        }
        Err(miss)
    }

    /// The API that a kernel was tuned in, unless that is OpenCL or not known. A GPU has other limits in each.
    pub fn backend(&self, kernel: &str, precision: &str) -> Option<&str> {
        let backend = &self
            .find_table(kernel, precision)
            .ok()?
            .table
            .origin
            .backend;
        (!backend.is_empty()).then_some(backend)
    }

    /// Whether all of a kernel's results are from the source with this hash.
    pub fn is_from_source(&self, kernel: &str, precision: &str, hash: &str) -> Result<bool, Miss> {
        let sources = &self.find_table(kernel, precision)?.table.origin.sources;
        Ok(!sources.is_empty() && sources.iter().all(|source| hash.starts_with(source)))
    }

    /// The exact name wins over one in another case, and the exact precision over a table for any.
    pub(crate) fn find_table(&self, name: &str, precision: &str) -> Result<&Answered, Miss> {
        let has_exact_name = self.tables.keys().any(|kernel| kernel.name == name);
        let named = self.tables.iter().filter(|(kernel, _)| {
            if has_exact_name {
                kernel.name == name
            } else {
                kernel.name.eq_ignore_ascii_case(name)
            }
        });
        for wanted in [precision, ""] {
            let found = named.clone().find(|(kernel, _)| kernel.precision == wanted);
            if let Some((_, answered)) = found {
                return Ok(answered);
            }
        }
        match named.at_most_one() {
            Ok(None) => Err(Miss::Kernel),
            Ok(Some((_, only))) if precision.is_empty() => Ok(only),
            _ => Err(Miss::Precision),
        }
    }
}
