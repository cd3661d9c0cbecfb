//! Looks a configuration up. `c_header/lookup.h` does the same in C.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;

use crate::answers::{Answers, Node};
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
    /// The first lookup of a kernel works out all its answers. Later ones take microseconds.
    pub fn lookup(&self, query: &Query) -> Result<Answer<'_>, Miss> {
        let answered = self.find_table(&query.kernel, &query.precision)?;
        let answers = answered.answers();
        if let Some(count) = answers
            .dimensions
            .filter(|&count| ![0, count].contains(&query.size.len()))
        {
            return Err(Miss::Dimensions(count));
        }
        let (wanted, limits) = (Wanted::new(&query.device), query.limits.amounts());
        let fits = |entry: usize| {
            let needed = answers.entries[entry].amounts.as_ref();
            limits
                .is_none_or(|available| needed.is_some_and(|needed| is_within(needed, &available)))
        };
        let mut miss = Miss::Device;
        for node in answers.nodes_for(&wanted) {
            if let Some((choice, nearest_size)) = node.choose(&query.size, fits) {
                let entry = &answers.entries[choice.entry];
                return Ok(Answer {
                    parameters: &answered.table.parameters,
                    values: &entry.values,
                    matched: node.scope.layer,
                    nearest_size,
                    evidence: choice.evidence,
                    objectives: if choice.evidence.is_some() {
                        &node.objectives
                    } else {
                        &[]
                    },
                    needs: entry.needs.as_ref(),
                });
            } else if !node.ranking.is_empty() {
                miss = if answered.table.needs.is_empty() {
                    Miss::UnknownNeeds
                } else {
                    Miss::Limits
                };
            }
        }
        Err(miss)
    }

    /// The exact name wins over one in another case, and the exact precision over a table for any.
    pub(crate) fn find_table(&self, name: &str, precision: &str) -> Result<&Answered, Miss> {
        let is_known = self.tables.keys().any(|kernel| kernel.name == name);
        let named = self.tables.iter().filter(|(kernel, _)| {
            if is_known {
                kernel.name == name
            } else {
                kernel.name.eq_ignore_ascii_case(name)
            }
        });
        let with = |precision: &str| {
            named
                .clone()
                .find(|(kernel, _)| kernel.precision == precision)
        };
        let only = || {
            named
                .clone()
                .exactly_one()
                .ok()
                .filter(|_| precision.is_empty())
        };
        let miss = if named.clone().next().is_some() {
            Miss::Precision
        } else {
            Miss::Kernel
        };
        with(precision)
            .or_else(|| with(""))
            .or_else(only)
            .map(|(_, answered)| answered)
            .ok_or(miss)
    }
}

impl Answers {
    /// The node of each layer that fits the device best, narrowest first.
    pub(crate) fn nodes_for<'a>(&'a self, wanted: &Wanted<'_>) -> impl Iterator<Item = &'a Node> {
        self.nodes
            .chunk_by(|a, b| a.scope.layer == b.scope.layer)
            .filter_map(|layer| {
                let fitting = layer
                    .iter()
                    .filter_map(|node| Some((wanted.fit(&node.scope, &node.folded)?, node)));
                fitting
                    .min_by_key(|(fit, _)| Reverse(*fit))
                    .map(|(_, node)| node)
            })
    }
}
