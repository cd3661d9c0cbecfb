//! A steady-state genetic algorithm (Holland, 1975; Whitley, 1989).

use rand::RngExt;

use crate::common::{Axes, Patience, Trial};
use crate::{
    Configuration, Context, Factory, Generator, Observation, Proposal, Strategy, StrategyError,
    options,
};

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
        let (axes, patience) = (Axes::new(&setup.space), Patience::new(options.patience));
        Ok(Genetic {
            options,
            axes,
            patience,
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
    members: Vec<Trial>,
    /// Random configurations proposed for this population.
    founders: usize,
}

impl Genetic {
    fn parent(&self, generator: &mut Generator) -> &Configuration {
        let entrants =
            (0..self.options.tournament).map(|_| generator.random_range(0..self.members.len()));
        &self.members[entrants.min().unwrap_or(0)].configuration
    }

    fn child(&self, context: &mut Context) -> Option<Configuration> {
        let generator = context.generator();
        let mother = self.parent(generator);
        let father = if generator.random_bool(self.options.crossover) {
            self.parent(generator)
        } else {
            mother
        };
        let mut genes = mother.positions().to_vec();
        for axis in self.axes.iter() {
            let gene = axis.position_in(if generator.random() { mother } else { father });
            let mutates =
                generator.random::<f64>() * (self.axes.len() as f64) < self.options.mutations;
            genes[axis.parameter] = if mutates {
                axis.other_position(gene, generator)
            } else {
                gene
            };
        }
        let child = context.space().repair(&genes);
        if context.is_new(&child) {
            Some(child)
        } else {
            self.axes.new_neighbour(&child, context)
        }
    }
}

impl Strategy for Genetic {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if self.patience.is_spent() {
            if self.options.stop_early {
                return Ok(Proposal::Done);
            }
            self.patience.renew();
            (self.members, self.founders) = (Vec::new(), 0);
        }
        if self.founders < self.options.population || self.members.is_empty() {
            self.founders += 1;
            return Ok(context.sample_new().into());
        }
        Ok((0..BROOD)
            .find_map(|_| self.child(context))
            .or_else(|| context.sample_new())
            .into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        let trial = Trial::from(observation);
        self.patience.note(trial.loss);
        if trial.loss.is_finite() {
            self.members.insert(
                self.members
                    .partition_point(|member| member.loss <= trial.loss),
                trial,
            );
            self.members.truncate(self.options.population);
        }
        Ok(())
    }
}
