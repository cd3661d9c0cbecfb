//! Works out a table's answers for each scope, so that a lookup only has to choose.

mod entry;
mod estimate;
mod pool;
mod prediction;
mod sizes;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

pub use entry::Evidence;
pub(crate) use entry::{Choice, Chosen, TableEntry};
use estimate::Profile;
use itertools::{Itertools, izip};
use pool::ProfilePool;
#[cfg(feature = "import")]
pub(crate) use prediction::distance;
pub(crate) use sizes::{Anchor, BySize, MOST_PREDICTED};

use crate::device::{Layer, Scope};
use crate::matching::{Folded, Wanted, fold_device};
use crate::table::KernelTable;
use crate::value::Values;

/// One scope, whose answers are worked out when they are first needed.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) scope: Scope,
    pub(crate) folded: Folded,
    /// What its measurements were after.
    pub(crate) objectives: Vec<String>,
    members: Members,
    answers: OnceLock<ScopeAnswers>,
}

/// The answers for one scope.
#[derive(Clone, Debug)]
pub(crate) struct ScopeAnswers {
    /// For all sizes together: the best configuration, then those that tighter limits call for.
    pub(crate) ranking: Vec<Choice>,
    pub(crate) by_size: BySize,
}

#[derive(Clone, Debug)]
pub(crate) struct Answers {
    pub(crate) entries: Vec<TableEntry>,
    /// One for each of the table's sections.
    profiles: Vec<Profile>,
    /// By layer. Within one, GPUs come first, so that they answer for a device of unknown type.
    nodes: Vec<Node>,
    pub(crate) dimensions: Option<usize>,
}

/// What is known within one scope.
#[derive(Clone, Debug, Default)]
struct Members {
    profiles: Vec<usize>,
    objectives: BTreeSet<String>,
    imported: Vec<usize>,
    /// The devices below it that have imported rows, from which its own imported row was made.
    imported_devices: usize,
}

impl Answers {
    pub(crate) fn new(table: &KernelTable) -> Self {
        let (entries, numbers) = entry::entries(table);
        let profiles = izip!(&table.sections, &numbers)
            .map(|((setting, section), own)| Profile::new(setting, section, own));
        let number = |values: &Values| entries.partition_point(|entry| entry.values < *values);
        let node = |(scope, members): (Scope, Members)| Node {
            folded: fold_device(&scope.device),
            scope,
            objectives: members.objectives.iter().cloned().collect(),
            members,
            answers: OnceLock::new(),
        };
        let mut nodes = members_by_scope(table, number)
            .into_iter()
            .map(node)
            .collect_vec();
        nodes.sort_by_key(|node| (node.scope.layer, node.scope.device.kind != "GPU"));
        Self {
            nodes,
            profiles: profiles.collect(),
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

    /// Every node that has an answer.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = (&Node, &ScopeAnswers)> {
        self.nodes.iter().filter_map(|node| self.answered(node))
    }

    /// The node of each layer that fits the device best, narrowest first.
    pub(crate) fn nodes_for<'a>(
        &'a self,
        wanted: &Wanted<'_>,
    ) -> impl Iterator<Item = (&'a Node, &'a ScopeAnswers)> {
        let layers = self.nodes.chunk_by(|a, b| a.scope.layer == b.scope.layer);
        layers.filter_map(|layer| {
            let fitting = layer
                .iter()
                .filter_map(|node| Some((wanted.fit(&node.scope, &node.folded)?, node)));
            fitting
                .sorted_by_key(|(fit, _)| Reverse(*fit))
                .find_map(|(_, node)| self.answered(node))
        })
    }

    fn answered<'a>(&self, node: &'a Node) -> Option<(&'a Node, &'a ScopeAnswers)> {
        let answers = node.answers.get_or_init(|| self.work_out(node));
        (!answers.ranking.is_empty() || !answers.by_size.anchors.is_empty())
            .then_some((node, answers))
    }

    fn work_out(&self, Node { scope, members, .. }: &Node) -> ScopeAnswers {
        let profiles = members
            .profiles
            .iter()
            .map(|&place| &self.profiles[place])
            .collect_vec();
        let pool = ProfilePool::new(&profiles, &self.entries);
        let mut failed = BTreeSet::new();
        for profile in &profiles {
            // Where a rule excludes a configuration, it has not failed.
            let is_allowed =
                |entry: &&usize| !self.entries[**entry].is_ruled_out_at(&profile.setting.size);
            failed.extend(profile.failed.iter().filter(is_allowed));
        }
        let imported = members
            .imported
            .iter()
            .filter(|entry| !failed.contains(*entry));
        let imported = imported
            .map(|&entry| Choice {
                entry,
                evidence: None,
            })
            .collect_vec();
        let has_ever_failed: BTreeSet<_> = profiles
            .iter()
            .flat_map(|profile| &profile.failed)
            .collect();
        let measured = pool.rank(&pool.rough_order(|entry| has_ever_failed.contains(&entry)));
        // A default that another database drew from many devices is not given up for one drawn from fewer.
        if !imported.is_empty() && members.imported_devices > pool.devices() {
            return ScopeAnswers {
                ranking: [imported, measured].concat(),
                by_size: BySize::default(),
            };
        }
        ScopeAnswers {
            ranking: [measured, imported].concat(),
            by_size: BySize::new(&profiles, &self.entries, &failed, scope.layer),
        }
    }
}

impl ScopeAnswers {
    /// The best choice that `fits`, and that was measured at `size` or else `is_allowed` there.
    pub(crate) fn choose(
        &self,
        size: &[u64],
        fits: impl Fn(usize) -> bool,
        is_allowed: impl Fn(usize) -> bool,
    ) -> Option<Chosen<'_>> {
        let is_measured = self
            .by_size
            .anchors
            .iter()
            .any(|anchor| anchor.size == size);
        let suits = |entry| fits(entry) && (is_measured || is_allowed(entry));
        if let Some(by_size) = self.by_size.choose(size, &suits) {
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

/// `number` gives the entry of a configuration.
fn members_by_scope(
    table: &KernelTable,
    number: impl Fn(&Values) -> usize,
) -> BTreeMap<Scope, Members> {
    let mut scopes = BTreeMap::<Scope, Members>::new();
    for (profile, (setting, section)) in table.sections.iter().enumerate() {
        for scope in setting.device.scopes() {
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
