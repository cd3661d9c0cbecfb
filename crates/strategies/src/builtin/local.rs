//! Iterated local search (Lourenço, Martin and Stützle, 2003).

use rand::seq::IndexedRandom;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use super::patience::Patience;
use crate::blocks::{Axes, Visit};

options! {
    struct LocalOptions {
        /// Random configurations that open a search. It climbs from the best of them.
        starts: usize = 12, within 1..;
        /// The random moves that lead away from a local optimum.
        kick: usize = 2, within 1..=1000;
        /// Results without improvement after which the search has converged.
        patience: usize = 100, within 1..;
        /// Whether to end on convergence instead of starting afresh.
        stop_early: bool = false;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "Iterated local search: takes the first better neighbour, and kicks the best local optimum.";
    Factory::new("local", summary, |setup, options: LocalOptions| {
        Ok(Local {
            axes: Axes::new(&setup.space),
            patience: Patience::new(options.patience),
            options,
            started: 0,
            climber: None,
            home: None,
        })
    })
}

struct Local {
    options: LocalOptions,
    axes: Axes,
    patience: Patience,
    /// Random configurations proposed since the search began afresh.
    started: usize,
    /// The best result since the last kick.
    climber: Option<Visit>,
    /// The best local optimum, which kicks start from.
    home: Option<Visit>,
}

impl Local {
    fn kicked(&self, context: &mut Context) -> Option<Configuration> {
        let home = self.home.as_ref()?.configuration.clone();
        let mut positions = home.positions().to_vec();
        for axis in self.axes.sample(context.generator(), self.options.kick) {
            positions[axis.parameter()] =
                axis.other_position(axis.position_in(&home), context.generator());
        }
        self.axes.repair_to_new(&positions, context)
    }
}

fn keep_better(kept: &mut Option<Visit>, trial: Visit) {
    if trial.loss < kept.as_ref().map_or(f64::INFINITY, |kept| kept.loss) {
        *kept = Some(trial);
    }
}

impl Strategy for Local {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if self.patience.is_spent() {
            if self.options.stop_early {
                return Ok(Proposal::Done);
            }
            self.patience.renew();
            self.started = 0;
            self.climber = None;
            self.home = None;
        }
        if self.started < self.options.starts {
            self.started += 1;
            return Ok(context.sample_new().into());
        }
        if let Some(climber) = &self.climber
            && let Some(step) = self.axes.new_neighbour(&climber.configuration, context)
        {
            return Ok(step.into());
        }
        if let Some(optimum) = self.climber.take() {
            keep_better(&mut self.home, optimum);
        }
        Ok(self.kicked(context).or_else(|| context.sample_new()).into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        let trial = Visit::from(observation);
        self.patience.note(trial.loss);
        keep_better(&mut self.climber, trial);
        Ok(())
    }
}
