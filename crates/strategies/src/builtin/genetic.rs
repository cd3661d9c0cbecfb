//! A steady-state genetic algorithm (Holland, 1975; Whitley, 1989).

use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use super::breeding::Breeding;
use super::patience::Patience;
use crate::blocks::{Axes, Visit};

/// Children that may all be known before a random configuration takes their place.
const BROOD: usize = 4;

options! {
    struct GeneticOptions {
        /// The members of the population. The first ones are random.
        population: usize = 10, within 2..=100_000;
        /// The members drawn to find a parent, which is the best of them.
        tournament: usize = 5, within 1..=1000;
        /// The chance that a child has two parents and takes each gene from either.
        crossover: f64 = 0.9, within 0.0..=1.0;
        /// The number of a child's genes that mutate, on average.
        mutations: f64 = 0.5, within 0.0..=1000.0;
        /// Results without improvement after which the population has converged.
        patience: usize = 100, within 1..;
        /// Whether to end on convergence instead of starting a new population.
        stop_early: bool = false;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "A genetic algorithm: tournaments, uniform crossover, mutation and repair.";
    Factory::new("genetic", summary, |setup, options: GeneticOptions| {
        Ok(Genetic {
            axes: Axes::new(&setup.space),
            patience: Patience::new(options.patience),
            options,
            members: Vec::new(),
            founders: 0,
        })
    })
}

struct Genetic {
    options: GeneticOptions,
    axes: Axes,
    patience: Patience,
    /// From the best down.
    members: Vec<Visit>,
    /// Random configurations proposed for this population.
    founders: usize,
}

impl Genetic {
    fn child(&self, context: &mut Context) -> Option<Configuration> {
        let breeding = Breeding {
            tournament: self.options.tournament,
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

impl Strategy for Genetic {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if self.patience.is_spent() {
            if self.options.stop_early {
                return Ok(Proposal::Done);
            }
            self.patience.renew();
            self.members.clear();
            self.founders = 0;
        }
        if self.founders < self.options.population || self.members.is_empty() {
            self.founders += 1;
            return Ok(context.sample_new().into());
        }
        for _ in 0..BROOD {
            if let Some(child) = self.child(context) {
                return Ok(child.into());
            }
        }
        Ok(context.sample_new().into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        let trial = Visit::from(observation);
        self.patience.note(trial.loss);
        if trial.loss.is_finite() {
            let place = self
                .members
                .partition_point(|member| member.loss <= trial.loss);
            self.members.insert(place, trial);
            self.members.truncate(self.options.population);
        }
        Ok(())
    }
}
