//! Ranks configurations by their mean slowdown over several sections.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::entry::{Choice, Evidence, TableEntry};
use super::estimate::Profile;
use crate::condition::Conditions;
use crate::limits::{Amounts, is_within};

/// Only so many configurations get estimates where they were not measured, which keeps the work linear.
const SHORTLIST: usize = 256;

pub(super) struct ProfilePool<'a> {
    /// Each with its weight. Devices count equally, however many sizes they have.
    profiles: Vec<(&'a Profile, f64)>,
    devices: usize,
    entries: &'a [TableEntry],
}

impl<'a> ProfilePool<'a> {
    /// `profiles` must be in the order of their devices. One in which nothing worked has no slowdowns to offer.
    pub(super) fn new(profiles: &[&'a Profile], entries: &'a [TableEntry]) -> Self {
        let useful = profiles
            .iter()
            .copied()
            .filter(|profile| !profile.slowdowns.is_empty())
            .collect_vec();
        let mut weighted = Vec::new();
        let mut devices = 0;
        for of_device in useful.chunk_by(|a, b| a.setting.device == b.setting.device) {
            devices += 1;
            for &profile in of_device {
                weighted.push((profile, 1.0 / of_device.len() as f64));
            }
        }
        Self {
            profiles: weighted,
            devices,
            entries,
        }
    }

    pub(super) fn devices(&self) -> usize {
        self.devices
    }

    /// One for each of `entries`. Going profile by profile keeps each in the processor's cache.
    pub(super) fn mean_slowdowns(&self, entries: &[usize]) -> Vec<f64> {
        let mut sums = vec![0.0; entries.len()];
        for (profile, weight) in &self.profiles {
            for (sum, &entry) in sums.iter_mut().zip(entries) {
                *sum += weight * profile.slowdown(entry, self.entries);
            }
        }
        sums.iter().map(|sum| sum / self.devices as f64).collect()
    }

    pub(super) fn choice(&self, entry: usize) -> Choice {
        let measured = self
            .profiles
            .iter()
            .filter_map(|(profile, weight)| Some((profile.measured(entry)?, weight)));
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

    /// The measured configurations that are not excluded, roughly from the best down.
    pub(super) fn rough_order(&self, is_excluded: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut gains = Vec::new();
        for (profile, weight) in &self.profiles {
            gains.extend(
                profile
                    .slowdowns
                    .iter()
                    .map(|&(entry, slowdown)| (entry, weight * (slowdown - profile.typical))),
            );
        }
        gains.sort_by_key(|(entry, _)| *entry);
        let by_entry = gains
            .chunk_by(|one, next| one.0 == next.0)
            .filter(|own| !is_excluded(own[0].0));
        in_order(by_entry.map(|own| (own[0].0, own.iter().map(|(_, gain)| gain).sum())))
    }

    /// The best of a [rough order](Self::rough_order), then those that other limits or sizes call for.
    pub(super) fn rank(&self, rough: &[usize]) -> Vec<Choice> {
        let shortlist = rough
            .iter()
            .copied()
            .take(SHORTLIST)
            .chain(self.thrifty(rough))
            .unique()
            .collect_vec();
        let ranked = in_order(
            shortlist
                .iter()
                .copied()
                .zip(self.mean_slowdowns(&shortlist)),
        );
        self.thrifty(&ranked)
            .into_iter()
            .map(|entry| self.choice(entry))
            .collect()
    }

    /// The first entry, and each later one that some limits or some size would allow while refusing all before it.
    fn thrifty(&self, ranked: &[usize]) -> Vec<usize> {
        let mut kept = Vec::new();
        let mut by_conditions = BTreeMap::<&Conditions, Vec<&Amounts>>::new();
        for &entry in ranked {
            let amounts = self.entries[entry].amounts.as_ref();
            let conditions = &self.entries[entry].conditions;
            let is_first = !by_conditions.contains_key(conditions);
            let kept_amounts = by_conditions.entry(conditions).or_default();
            let saves = |amounts| {
                kept_amounts
                    .iter()
                    .all(|earlier| !is_within(earlier, amounts))
            };
            if is_first || amounts.is_some_and(saves) {
                kept.push(entry);
                kept_amounts.extend(amounts);
            }
        }
        kept
    }
}

/// The entries, lowest score first.
fn in_order(scores: impl IntoIterator<Item = (usize, f64)>) -> Vec<usize> {
    scores
        .into_iter()
        .sorted_by(|(one, one_score), (other, other_score)| {
            one_score.total_cmp(other_score).then(one.cmp(other))
        })
        .map(|(entry, _)| entry)
        .collect()
}
