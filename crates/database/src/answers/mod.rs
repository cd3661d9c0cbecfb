//! Works out a table's answers for each scope, so that a lookup only has to choose.

mod estimate;
mod pool;
mod sizes;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use crate::Needs;
use crate::device::{Layer, Scope};
use crate::limits::Amounts;
use crate::matching::{Folded, fold_device};
use crate::table::Table;
use crate::value::Values;
use estimate::Profile;
use pool::Pool;
#[cfg(feature = "import")]
pub(crate) use sizes::distance;
pub(crate) use sizes::{Anchor, PORTFOLIO, SOFTENING};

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
pub(crate) struct Entry {
    pub(crate) values: Values,
    pub(crate) needs: Option<Needs>,
    pub(crate) amounts: Option<Amounts>,
    /// For each parameter, a number that stands for it and its value.
    levels: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) entry: usize,
    pub(crate) evidence: Option<Evidence>,
}

/// The answers for one scope.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) scope: Scope,
    pub(crate) folded: Folded,
    /// For all sizes together: the best configuration, then those that tighter limits call for.
    pub(crate) ranking: Vec<Choice>,
    /// The measured sizes.
    pub(crate) anchors: Vec<Anchor>,
    /// What its measurements were after.
    pub(crate) objectives: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Answers {
    pub(crate) entries: Vec<Entry>,
    /// By layer. Within one, GPUs come first, so that they answer for a device of unknown type.
    pub(crate) nodes: Vec<Node>,
    pub(crate) dimensions: Option<usize>,
}

/// What is known within one scope.
#[derive(Default)]
struct Members<'a> {
    profiles: Vec<&'a Profile<'a>>,
    objectives: BTreeSet<String>,
    imported: Vec<usize>,
    /// The devices below it that have imported rows, from which its own imported row was made.
    imported_devices: usize,
}

impl Answers {
    pub(crate) fn new(table: &Table) -> Self {
        let entries = entries(table);
        let number = |values: &Values| entries.partition_point(|entry| entry.values < *values);
        let profiles = table
            .sections
            .iter()
            .map(|(setting, section)| Profile::new(setting, section, number));
        let profiles = profiles.collect_vec();

        let mut scopes = BTreeMap::<Scope, Members<'_>>::new();
        for (profile, section) in profiles.iter().zip(table.sections.values()) {
            for scope in profile.setting.device.scopes() {
                let members = scopes.entry(scope).or_default();
                members.profiles.push(profile);
                members.objectives.insert(section.aim());
            }
        }
        for (scope, rows) in &table.imported {
            scopes.entry(scope.clone()).or_default().imported = rows.iter().map(number).collect();
            for wider in scope
                .device
                .scopes()
                .skip(1)
                .filter(|_| scope.layer == Layer::Device)
            {
                scopes.entry(wider).or_default().imported_devices += 1;
            }
        }
        let nodes = scopes
            .into_iter()
            .map(|(scope, members)| Node::new(scope, &members, &entries));
        let nodes = nodes.filter(|node| !node.ranking.is_empty() || !node.anchors.is_empty());
        let nodes = nodes
            .sorted_by_key(|node| (node.scope.layer, node.scope.device.kind != "GPU"))
            .collect();
        Self {
            nodes,
            dimensions: table.dimensions(),
            entries,
        }
    }
}

fn entries(table: &Table) -> Vec<Entry> {
    let mut levels = BTreeMap::new();
    let entries = table.configurations().into_iter().map(|values| {
        let mut level = |key| {
            let next = levels.len();
            *levels.entry(key).or_insert(next)
        };
        let needs = table.needs.get(values).cloned();
        Entry {
            values: values.clone(),
            levels: values.iter().enumerate().map(&mut level).collect(),
            amounts: needs.as_ref().map(Needs::amounts),
            needs,
        }
    });
    entries.collect()
}

impl Node {
    fn new(scope: Scope, members: &Members<'_>, entries: &[Entry]) -> Self {
        let pool = Pool::new(&members.profiles, entries);
        let failed: BTreeSet<usize> = members
            .profiles
            .iter()
            .flat_map(|p| &p.failed)
            .copied()
            .collect();
        let imported = members
            .imported
            .iter()
            .filter(|entry| !failed.contains(entry));
        let imported = imported
            .map(|&entry| Choice {
                entry,
                evidence: None,
            })
            .collect_vec();
        let measured = pool.rank(&failed);
        // A default that another database drew from many devices is not given up for one drawn from fewer.
        let (ranking, anchors) =
            if !imported.is_empty() && members.imported_devices > pool.devices() {
                ([imported, measured].concat(), Vec::new())
            } else {
                let anchors = sizes::anchors(
                    &members.profiles,
                    entries,
                    &failed,
                    scope.layer,
                    measured.first(),
                );
                ([measured, imported].concat(), anchors)
            };
        let objectives = members.objectives.iter().cloned().collect();
        Self {
            folded: fold_device(&scope.device),
            scope,
            ranking,
            anchors,
            objectives,
        }
    }

    /// The best choice that `fits`, with the measured size that it is based on.
    pub(crate) fn choose(
        &self,
        size: &[u64],
        fits: impl Fn(usize) -> bool,
    ) -> Option<(Choice, Option<&[u64]>)> {
        let by_size =
            sizes::choose(&self.anchors, size, &fits).map(|(choice, size)| (choice, Some(size)));
        by_size.or_else(|| {
            Some((
                *self.ranking.iter().find(|choice| fits(choice.entry))?,
                None,
            ))
        })
    }
}
