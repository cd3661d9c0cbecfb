//! NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), in its steady-state form.

use itertools::Itertools;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use super::breeding::Breeding;
use crate::blocks::{Axes, pareto};

options! {
    struct Nsga2Options {
        /// The members of the population. The first ones are random.
        population: usize = 20, within 2..=1000;
        /// The chance that a child has two parents and takes each gene from either.
        crossover: f64 = 0.9, within 0.0..=1.0;
        /// The number of a child's genes that mutate, on average.
        mutations: f64 = 1.0, within 0.0..=1000.0;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "A genetic algorithm for several objectives: non-dominated sorting and crowding.";
    let factory = Factory::new("nsga2", summary, |setup, options: Nsga2Options| {
        Ok(Nsga2 {
            axes: Axes::new(&setup.space),
            options,
            members: Vec::new(),
        })
    });
    factory.for_several_objectives()
}

struct Nsga2 {
    options: Nsga2Options,
    axes: Axes,
    /// From the best down: by layer, and within one from the least crowded.
    members: Vec<Observation>,
}

impl Nsga2 {
    fn child(&self, context: &mut Context) -> Option<Configuration> {
        let breeding = Breeding {
            tournament: 2,
            crossover: self.options.crossover,
            mutations: self.options.mutations,
        };
        breeding.child(
            &self.axes,
            &self.members,
            |member| &member.configuration,
            context,
        )
    }
}

impl Strategy for Nsga2 {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let is_founded =
            context.evaluations() >= self.options.population && !self.members.is_empty();
        let child = if is_founded {
            self.child(context)
        } else {
            None
        };
        Ok(child.or_else(|| context.sample_new()).into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if observation.is_repeat || observation.losses.is_empty() {
            return Ok(());
        }
        self.members.push(observation.clone());
        let losses = self
            .members
            .iter()
            .map(|member| &member.losses[..])
            .collect_vec();
        let order = pareto::layers(&losses).flat_map(|layer| by_crowding(layer, &losses));
        let kept = order.take(self.options.population);
        self.members = kept.map(|number| self.members[number].clone()).collect();
        Ok(())
    }
}

/// A layer from the member with the most room around it. Its ends come first.
fn by_crowding(layer: Vec<usize>, losses: &[&[f64]]) -> impl Iterator<Item = usize> + use<> {
    let mut rooms = layer.into_iter().map(|number| (number, 0.0)).collect_vec();
    // Halves, so that no difference overflows.
    let halved = |number: usize, goal: usize| losses[number][goal] / 2.0;
    for goal in 0..losses[0].len() {
        let loss = |(number, _): &(usize, f64)| halved(*number, goal);
        rooms.sort_by(|one, other| loss(one).total_cmp(&loss(other)));
        let last = rooms.len() - 1;
        let span = loss(&rooms[last]) - loss(&rooms[0]);
        for place in (1..last).filter(|_| span > 0.0) {
            rooms[place].1 += (loss(&rooms[place + 1]) - loss(&rooms[place - 1])) / span;
        }
        rooms[0].1 = f64::INFINITY;
        rooms[last].1 = f64::INFINITY;
    }
    rooms.sort_by(|one, other| other.1.total_cmp(&one.1));
    rooms.into_iter().map(|(number, _)| number)
}
