//! The variants under consideration, and the groups that each lies in.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tunelab_search::Context;
use tunelab_space::Configuration;

/// Variants times families, which bounds the work of one proposal.
const MOST_MEMBERSHIPS: usize = 1 << 20;
const FEWEST_VARIANTS: usize = 256;
/// An uncounted space can be slow to sample.
const UNCOUNTED_VARIANTS: usize = 512;

pub(super) struct Groups {
    families: Vec<Vec<usize>>,
    /// For each family, the number of the group with given positions.
    numbers: Vec<FxHashMap<Vec<u32>, u32>>,
    /// How many variants each group has.
    members: Vec<usize>,
    variants: Vec<Configuration>,
    variant_numbers: FxHashMap<Configuration, usize>,
    /// Each variant's group in each family.
    memberships: Vec<u32>,
    /// Numbers of the variants not yet proposed or told, ascending.
    untried: Vec<usize>,
}

impl Groups {
    pub(super) fn new(families: Vec<Vec<usize>>) -> Self {
        Self {
            numbers: vec![FxHashMap::default(); families.len()],
            families,
            members: Vec::new(),
            variants: Vec::new(),
            variant_numbers: FxHashMap::default(),
            memberships: Vec::new(),
            untried: Vec::new(),
        }
    }

    /// Once no variant is untried, adds the whole space or, if it has more than `most`, a uniform
    /// sample.
    ///
    /// They are numbered like an odometer, the last parameter changing fastest.
    pub(super) fn refill(&mut self, most: usize, context: &mut Context) {
        if !self.untried.is_empty() {
            return;
        }
        let most = (MOST_MEMBERSHIPS / self.families.len().max(1)).clamp(FEWEST_VARIANTS, most);
        let space = context.space().clone();
        let variants = match space.size() {
            Some(size) if size <= most => space
                .iter()
                .filter(|each| context.is_new(each))
                .collect_vec(),
            _ => {
                let draws = if space.count().is_some() {
                    most
                } else {
                    most.min(UNCOUNTED_VARIANTS)
                };
                (0..draws).map_while(|_| context.sample_new()).collect()
            }
        };
        for variant in variants.into_iter().sorted_unstable() {
            self.offer(&variant);
        }
    }

    /// Adds a variant as untried, unless it is known.
    pub(super) fn offer(&mut self, variant: &Configuration) {
        if !self.variant_numbers.contains_key(variant) {
            self.untried.push(self.variants.len());
            self.add(variant);
        }
    }

    /// Marks a variant as tried, and gives its number.
    pub(super) fn take(&mut self, variant: &Configuration) -> usize {
        let number = match self.variant_numbers.get(variant) {
            Some(&known) => known,
            None => self.add(variant),
        };
        if let Ok(place) = self.untried.binary_search(&number) {
            self.untried.remove(place);
        }
        number
    }

    fn add(&mut self, variant: &Configuration) -> usize {
        let mut key = Vec::new();
        for (family, numbers) in self.families.iter().zip(&mut self.numbers) {
            key.clear();
            key.extend(
                family
                    .iter()
                    .map(|&parameter| variant.positions()[parameter]),
            );
            let group = match numbers.get(&key) {
                Some(&known) => known,
                None => {
                    let new = self.members.len() as u32;
                    numbers.insert(key.clone(), new);
                    self.members.push(0);
                    new
                }
            };
            self.members[group as usize] += 1;
            self.memberships.push(group);
        }
        self.variant_numbers
            .insert(variant.clone(), self.variants.len());
        self.variants.push(variant.clone());
        self.variants.len() - 1
    }

    pub(super) fn members(&self) -> &[usize] {
        &self.members
    }

    pub(super) fn untried(&self) -> impl Iterator<Item = usize> {
        self.untried.iter().copied()
    }

    /// Marks a variant as tried, and gives its configuration.
    pub(super) fn issue(&mut self, variant: usize) -> Configuration {
        let configuration = self.variants[variant].clone();
        self.take(&configuration);
        configuration
    }

    pub(super) fn families(&self) -> usize {
        self.families.len()
    }

    /// The groups that a variant lies in.
    pub(super) fn of(&self, variant: usize) -> impl Iterator<Item = usize> {
        self.memberships[variant * self.families()..][..self.families()]
            .iter()
            .map(|&group| group as usize)
    }
}
