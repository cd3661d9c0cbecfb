//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) on the ranks of the results.

use rand::RngExt;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use crate::blocks::{Axes, History, Visit};

/// The results tried in turn for a new move, once the current one has none.
const MOST_FALLBACKS: usize = 8;

options! {
    struct AnnealingOptions {
        /// Random configurations that open a cooling. It starts from the best of them.
        starts: usize = 12, within 1..;
        /// The first temperature. At 1, a move that doubles the rank among all results is accepted
        /// half the time.
        start_temperature: f64 = 0.3, within 1e-9..=1e9;
        /// The last temperature of a cooling.
        end_temperature: f64 = 0.05, within 1e-9..=1e9;
        /// The moves in one cooling.
        steps: usize = 150, within 1..;
        /// Whether to end after one cooling instead of starting another.
        stop_early: bool = false;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "Simulated annealing with valid moves and a temperature that has no unit.";
    Factory::new("annealing", summary, |setup, options: AnnealingOptions| {
        Ok(Annealing {
            options,
            axes: Axes::new(&setup.space),
            history: History::default(),
            current: None,
            asked: 0,
        })
    })
}

struct Annealing {
    options: AnnealingOptions,
    axes: Axes,
    history: History,
    current: Option<Visit>,
    /// Proposals in this cooling, its random starts included.
    asked: usize,
}

impl Annealing {
    fn has_started_cooling(&self) -> bool {
        self.asked > self.options.starts
    }

    fn temperature(&self) -> f64 {
        let AnnealingOptions {
            starts,
            steps,
            start_temperature,
            end_temperature,
            ..
        } = self.options;
        let cooled = self.asked.saturating_sub(starts) as f64 / steps as f64;
        start_temperature * libm::pow(end_temperature / start_temperature, cooled)
    }

    /// Metropolis's rule, with the logarithm of the rank as the energy.
    fn accepts(&self, trial: &Visit, context: &mut Context) -> bool {
        let Some(current) = &self.current else {
            return true;
        };
        if trial.loss <= current.loss {
            return true;
        }
        if !self.has_started_cooling() {
            return false;
        }
        let energy = |trial: &Visit| libm::log(self.history.rank(trial.loss) as f64 + 1.0);
        let chance = libm::exp((energy(current) - energy(trial)) / self.temperature());
        context.generator().random::<f64>() < chance
    }

    /// A new move from the current result or, if all are known, from the next best one that still
    /// has one.
    fn next_move(&mut self, context: &mut Context) -> Option<Configuration> {
        let current = self.current.as_ref()?;
        if let Some(neighbour) = self.axes.new_neighbour(&current.configuration, context) {
            return Some(neighbour);
        }
        let rank = self.history.rank(current.loss);
        for trial in self.history.ranked().skip(rank).take(MOST_FALLBACKS) {
            if let Some(neighbour) = self.axes.new_neighbour(&trial.configuration, context) {
                self.current = Some(trial.clone());
                return Some(neighbour);
            }
        }
        self.current = None;
        None
    }
}

impl Strategy for Annealing {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        while let Some(trial) = self.history.next_unread() {
            if trial.loss.is_finite() && self.accepts(&trial, context) {
                self.current = Some(trial);
            }
        }
        if self.asked >= self.options.starts.saturating_add(self.options.steps) {
            if self.options.stop_early {
                return Ok(Proposal::Done);
            }
            self.asked = 0;
            self.current = None;
        }
        self.asked += 1;
        if self.has_started_cooling()
            && let Some(neighbour) = self.next_move(context)
        {
            return Ok(neighbour.into());
        }
        Ok(context.sample_new().into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.history.record(observation);
        Ok(())
    }
}
