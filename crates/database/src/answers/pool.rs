//! Ranks configurations by their mean slowdown over several sections.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::estimate::Profile;
use super::{Choice, Entry, Evidence};
use crate::limits::{Amounts, is_within};

/// Only so many configurations get estimates where they were not measured, which keeps the work linear.
const SHORTLIST: usize = 256;

pub(super) struct Pool<'a> {
    /// Each with its weight. Devices count equally, however many sizes they have.
    profiles: Vec<(&'a Profile<'a>, f64)>,
    devices: usize,
    entries: &'a [Entry],
}

impl<'a> Pool<'a> {
    /// `profiles` must be in the order of their devices. One in which nothing worked has no slowdowns to offer.
    pub(super) fn new(profiles: &[&'a Profile<'a>], entries: &'a [Entry]) -> Self {
        let useful = profiles
            .iter()
            .copied()
            .filter(|profile| !profile.slowdowns.is_empty())
            .collect_vec();
        let by_device = useful.chunk_by(|a, b| a.setting.device == b.setting.device);
        let devices = by_device.clone().count();
        let weighted =
            by_device.flat_map(|own| own.iter().map(|&profile| (profile, 1.0 / own.len() as f64)));
        Self {
            profiles: weighted.collect(),
            devices,
            entries,
        }
    }

    pub(super) fn devices(&self) -> usize {
        self.devices
    }

    pub(super) fn mean_slowdown(&self, entry: usize) -> f64 {
        let weighted = self
            .profiles
            .iter()
            .map(|(profile, weight)| weight * profile.slowdown(entry, self.entries));
        weighted.sum::<f64>() / self.devices as f64
    }

    pub(super) fn choice(&self, entry: usize) -> Choice {
        let measured = self
            .profiles
            .iter()
            .filter_map(|(p, weight)| Some((*p.slowdowns.get(&entry)?, weight)));
        let total: f64 = self.profiles.iter().map(|(_, weight)| weight).sum();
        let evidence = Evidence {
            devices: self.devices,
            coverage: measured.clone().fold(0.0, |sum, (_, weight)| sum + weight) / total,
            worst_slowdown: measured.map(|(slowdown, _)| slowdown).reduce(f64::max),
        };
        Choice {
            entry,
            evidence: Some(evidence),
        }
    }

    /// The best of the measured configurations that are not `excluded`, then those that tighter limits call for.
    pub(super) fn rank(&self, excluded: &BTreeSet<usize>) -> Vec<Choice> {
        let mut rough = BTreeMap::<usize, f64>::new();
        for (profile, weight) in &self.profiles {
            for (&entry, slowdown) in profile
                .slowdowns
                .iter()
                .filter(|(entry, _)| !excluded.contains(entry))
            {
                *rough.entry(entry).or_default() += weight * (slowdown - profile.typical);
            }
        }
        let rough = in_order(rough);
        let shortlist = rough
            .iter()
            .copied()
            .take(SHORTLIST)
            .chain(self.thrifty(&rough))
            .unique();
        let ranked = in_order(shortlist.map(|entry| (entry, self.mean_slowdown(entry))));
        self.thrifty(&ranked)
            .into_iter()
            .map(|entry| self.choice(entry))
            .collect()
    }

    /// The first entry, and each later one that some limits would allow while refusing all before it.
    fn thrifty(&self, ranked: &[usize]) -> Vec<usize> {
        let mut kept = Vec::new();
        let mut kept_amounts: Vec<&Amounts> = Vec::new();
        for &entry in ranked {
            let amounts = self.entries[entry].amounts.as_ref();
            let saves = |amounts| {
                kept_amounts
                    .iter()
                    .all(|earlier| !is_within(earlier, amounts))
            };
            if kept.is_empty() || amounts.is_some_and(saves) {
                kept.push(entry);
                kept_amounts.extend(amounts);
            }
        }
        kept
    }
}

fn in_order(scores: impl IntoIterator<Item = (usize, f64)>) -> Vec<usize> {
    let sorted = scores
        .into_iter()
        .sorted_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
    sorted.map(|(entry, _)| entry).collect()
}
