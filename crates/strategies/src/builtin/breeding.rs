//! How the genetic algorithms make a child.

use rand::RngExt;
use tunelab_search::{Context, Generator};
use tunelab_space::Configuration;

use crate::blocks::Axes;

pub(super) struct Breeding {
    /// The members drawn to find a parent, which is the best of them.
    pub(super) tournament: usize,
    /// The chance that a child has two parents.
    pub(super) crossover: f64,
    /// The number of a child's genes that mutate, on average.
    pub(super) mutations: f64,
}

impl Breeding {
    /// A new configuration, bred from some `members` that are sorted from the best down.
    pub(super) fn child<Member>(
        &self,
        axes: &Axes,
        members: &[Member],
        genes_of: impl Fn(&Member) -> &Configuration,
        context: &mut Context,
    ) -> Option<Configuration> {
        let parent = |generator: &mut Generator| {
            let entrants = (0..self.tournament).map(|_| generator.random_range(0..members.len()));
            genes_of(&members[entrants.min().unwrap_or(0)])
        };
        let generator = context.generator();
        let mother = parent(generator);
        let father = if generator.random_bool(self.crossover) {
            parent(generator)
        } else {
            mother
        };
        let genes = axes.offspring([mother, father], self.mutations, generator);
        axes.repair_to_new(&genes, context)
    }
}
