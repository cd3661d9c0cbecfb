//! A table's configurations by number, and the choices among them.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::condition::{Condition, Conditions};
use crate::limits::{Amounts, Needs};
use crate::table::KernelTable;
use crate::value::Values;

/// How a configuration did on the devices that it answers for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// How many devices have measurements.
    pub devices: usize,
    /// The share of them on which this configuration was measured, from 0 to 1. A device's sizes share its part.
    pub coverage: f64,
    /// The largest ratio of its time to the best one on the same device and size, if it was measured at all.
    pub worst_slowdown: Option<f64>,
}

/// A configuration of the table.
#[derive(Clone, Debug)]
pub(crate) struct TableEntry {
    pub(crate) values: Values,
    pub(crate) needs: Option<Needs>,
    pub(crate) amounts: Option<Amounts>,
    /// What it asks of a size at which it was not measured.
    pub(crate) conditions: Conditions,
    /// Whether it is a confirmed winner on any device, at any size.
    pub(crate) is_confirmed: bool,
    /// For each parameter, a number that stands for it and its value.
    pub(super) levels: Vec<usize>,
}

impl TableEntry {
    /// Whether a known rule excludes it at a size.
    pub(super) fn is_ruled_out_at(&self, size: &[u64]) -> bool {
        !self.conditions.contains(&Condition::unknown()) && !self.is_allowed_at(size)
    }

    /// Whether it is known to be valid at a size, if one is given.
    pub(crate) fn is_allowed_at(&self, size: &[u64]) -> bool {
        size.is_empty()
            || self
                .conditions
                .iter()
                .all(|condition| condition.allows(size))
    }
}

/// An entry, by its number, as the answer for a scope.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) entry: usize,
    pub(crate) evidence: Option<Evidence>,
}

/// The answer to one query.
pub(crate) struct Chosen<'a> {
    pub(crate) choice: Choice,
    /// The measured size that the choice is based on, if it depends on the size.
    pub(crate) nearest_size: Option<&'a [u64]>,
}

/// Every configuration of the table in the order of their values, and for each section the numbers of its rows' entries.
pub(super) fn entries(table: &KernelTable) -> (Vec<TableEntry>, Vec<Vec<usize>>) {
    let mut arrivals = FxHashMap::<&Values, usize>::default();
    let mut arrive = |values| {
        let next = arrivals.len();
        *arrivals.entry(values).or_insert(next)
    };
    let sections = table.sections.values();
    let mut numbers = sections
        .map(|section| section.rows.keys().map(&mut arrive).collect_vec())
        .collect_vec();
    table.imported.values().flatten().map(arrive).for_each(drop);
    let configurations = arrivals.into_iter().sorted_unstable().collect_vec();
    let mut places = vec![0; configurations.len()];
    for (place, (_, arrival)) in configurations.iter().enumerate() {
        places[*arrival] = place;
    }
    numbers
        .iter_mut()
        .flatten()
        .for_each(|number| *number = places[*number]);

    let mut level_numbers = FxHashMap::default();
    let mut entries = Vec::new();
    let winners = table.sections.values().flat_map(|section| &section.winners);
    let confirmed: BTreeSet<_> = winners
        .filter_map(|(values, time)| time.map(|_| values))
        .collect();
    for (values, _) in configurations {
        let mut levels = Vec::with_capacity(values.len());
        for (parameter, value) in values.iter().enumerate() {
            let unused = level_numbers.len();
            levels.push(*level_numbers.entry((parameter, value)).or_insert(unused));
        }
        let needs = table.needs.get(values).cloned();
        let conditions = match table.conditions.get(values) {
            Some(conditions) => conditions.clone(),
            None if table.conditions.is_empty() => Conditions::new(),
            // Its results came without the rules that the kernel is known to have.
            None => [Condition::unknown()].into(),
        };
        entries.push(TableEntry {
            values: values.clone(),
            is_confirmed: confirmed.contains(values),
            levels,
            conditions,
            amounts: needs.as_ref().map(Needs::amounts),
            needs,
        });
    }
    (entries, numbers)
}
