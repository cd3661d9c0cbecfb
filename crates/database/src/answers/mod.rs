//! Works out a table's answers for each scope, so that a lookup only has to choose.

mod entry;
mod estimate;
mod pool;
mod sizes;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use entry::Evidence;
pub(crate) use entry::{Choice, Chosen, TableEntry};
use estimate::Profile;
use itertools::Itertools;
use pool::ProfilePool;
#[cfg(feature = "import")]
pub(crate) use sizes::distance;
pub(crate) use sizes::{Anchor, PORTFOLIO, SOFTENING};

use crate::device::{Layer, Scope};
use crate::matching::{Folded, Wanted, fold_device};
use crate::table::KernelTable;
use crate::value::Values;

/// The answers for one scope.
#[derive(Clone, Debug)]
pub(crate) struct ScopeAnswers {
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
    pub(crate) entries: Vec<TableEntry>,
    /// By layer. Within one, GPUs come first, so that they answer for a device of unknown type.
    pub(crate) nodes: Vec<ScopeAnswers>,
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
    pub(crate) fn new(table: &KernelTable) -> Self {
        let entries = entry::entries(table);
        let number = |values: &Values| entries.partition_point(|entry| entry.values < *values);
        let profiles = table
            .sections
            .iter()
            .map(|(setting, section)| Profile::new(setting, section, number))
            .collect_vec();
        let mut nodes = members_by_scope(table, &profiles, number)
            .into_iter()
            .map(|(scope, members)| ScopeAnswers::new(scope, &members, &entries))
            .filter(|node| !node.ranking.is_empty() || !node.anchors.is_empty())
            .collect_vec();
        nodes.sort_by_key(|node| (node.scope.layer, node.scope.device.kind != "GPU"));
        Self {
            nodes,
            dimensions: table.dimensions(),
            entries,
        }
    }

    /// Fails with the number of dimensions that the table's sizes have, if `size` is given with another.
    pub(crate) fn check_dimensions(&self, size: &[u64]) -> Result<(), usize> {
        match self.dimensions {
            Some(count) if !size.is_empty() && size.len() != count => Err(count),
            _ => Ok(()),
        }
    }

    /// The node of each layer that fits the device best, narrowest first.
    pub(crate) fn nodes_for<'a>(
        &'a self,
        wanted: &Wanted<'_>,
    ) -> impl Iterator<Item = &'a ScopeAnswers> {
        let layers = self.nodes.chunk_by(|a, b| a.scope.layer == b.scope.layer);
        layers.filter_map(|layer| {
            let fitting = layer
                .iter()
                .filter_map(|node| Some((wanted.fit(&node.scope, &node.folded)?, node)));
            // Of equal fits, `max_by_key` would take the last.
            let (_, best) = fitting.min_by_key(|(fit, _)| Reverse(*fit))?;
            Some(best)
        })
    }
}

impl ScopeAnswers {
    fn new(scope: Scope, members: &Members<'_>, entries: &[TableEntry]) -> Self {
        let pool = ProfilePool::new(&members.profiles, entries);
        let mut failed = BTreeSet::new();
        for profile in &members.profiles {
            failed.extend(profile.failed.iter().copied());
        }
        let imported = members
            .imported
            .iter()
            .filter(|entry| !failed.contains(*entry))
            .map(|&entry| Choice {
                entry,
                evidence: None,
            })
            .collect_vec();
        let measured = pool.rank(&failed);
        // A default that another database drew from many devices is not given up for one drawn from fewer.
        let prefers_imported = !imported.is_empty() && members.imported_devices > pool.devices();
        let anchors = if prefers_imported {
            Vec::new()
        } else {
            sizes::anchors(
                &members.profiles,
                entries,
                &failed,
                scope.layer,
                measured.first(),
            )
        };
        let ranking = if prefers_imported {
            [imported, measured].concat()
        } else {
            [measured, imported].concat()
        };
        Self {
            folded: fold_device(&scope.device),
            scope,
            ranking,
            anchors,
            objectives: members.objectives.iter().cloned().collect(),
        }
    }

    /// The best choice that `fits`, and that was measured at `size` or else `is_allowed` there.
    pub(crate) fn choose(
        &self,
        size: &[u64],
        fits: impl Fn(usize) -> bool,
        is_allowed: impl Fn(usize) -> bool,
    ) -> Option<Chosen<'_>> {
        let is_measured = self.anchors.iter().any(|anchor| anchor.size == size);
        let suits = |entry| fits(entry) && (is_measured || is_allowed(entry));
        if let Some(by_size) = sizes::choose(&self.anchors, size, &suits) {
            return Some(by_size);
        }
        let fits = |entry| fits(entry) && is_allowed(entry);
        let choice = *self.ranking.iter().find(|choice| fits(choice.entry))?;
        Some(Chosen {
            choice,
            nearest_size: None,
        })
    }
}

/// `profiles` are those of the table's sections, and `number` gives the entry of a configuration.
fn members_by_scope<'a>(
    table: &KernelTable,
    profiles: &'a [Profile<'a>],
    number: impl Fn(&Values) -> usize,
) -> BTreeMap<Scope, Members<'a>> {
    let mut scopes = BTreeMap::<Scope, Members<'_>>::new();
    for (profile, section) in profiles.iter().zip(table.sections.values()) {
        for scope in profile.setting.device.scopes() {
            let members = scopes.entry(scope).or_default();
            members.profiles.push(profile);
            members.objectives.insert(section.aim());
        }
    }
    for (scope, rows) in &table.imported {
        scopes.entry(scope.clone()).or_default().imported = rows.iter().map(&number).collect();
        if scope.layer == Layer::Device {
            for wider in scope.device.scopes().into_iter().skip(1) {
                scopes.entry(wider).or_default().imported_devices += 1;
            }
        }
    }
    scopes
}
