//! Differential evolution (Storn and Price, 1997), in its variant DE/best/1/bin.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use super::population::Population;
use crate::blocks::Axes;

options! {
    struct EvolutionOptions {
        /// The members of the population. They start at random configurations.
        population: usize = 16, within 3..=100_000;
        /// The mean factor on the difference of two members. Each trial draws its own, up to half
        /// of it away.
        weight: f64 = 0.8, within 0.0..=4.0;
        /// The chance that a trial takes a coordinate from the mutant and not from the member it
        /// may replace.
        crossover: f64 = 0.6, within 0.0..=1.0;
        /// Results without improvement after which the population has converged.
        patience: usize = 60, within 1..;
        /// Whether to end on convergence instead of starting a new population.
        stop_early: bool = false;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "Differential evolution; a trial is the nearest new valid configuration.";
    Factory::new("evolution", summary, |setup, options: EvolutionOptions| {
        let population = Population::new(options.population, options.patience, options.stop_early);
        Ok(Evolution {
            options,
            axes: Axes::new(&setup.space),
            population,
        })
    })
}

struct Evolution {
    options: EvolutionOptions,
    axes: Axes,
    population: Population<()>,
}

/// Crosses member `number` with the best member, moved by the difference of two random ones.
fn trial_for(
    number: usize,
    population: &Population<()>,
    axes: &Axes,
    options: &EvolutionOptions,
    context: &mut Context,
) -> Option<Configuration> {
    let members = &population.members;
    let generator = context.generator();
    let Some([from, to]) = members.sample(generator, 2).collect_array() else {
        return context.sample_new();
    };
    let from = axes.point_of(&from.best.configuration);
    let to = axes.point_of(&to.best.configuration);
    let best = axes.point_of(&members[population.leader()].best.configuration);
    let mut trial = axes.point_of(&members[number].best.configuration);

    let weight = options.weight * generator.random_range(0.5..1.5);
    let always_crossed = generator.random_range(0..axes.len().max(1));
    for (axis, coordinate) in trial.iter_mut().enumerate() {
        if axis == always_crossed || generator.random_bool(options.crossover) {
            *coordinate = best[axis] + weight * (to[axis] - from[axis]);
        }
    }
    axes.nearest_new(&trial, context)
}

impl Strategy for Evolution {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let proposal = self
            .population
            .propose(context, |population, number, context| {
                trial_for(number, population, &self.axes, &self.options, context)
            });
        Ok(proposal)
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.population.record(observation);
        Ok(())
    }
}
