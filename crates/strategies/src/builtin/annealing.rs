//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) on the ranks of the results.

use rand::RngExt;

use crate::common::{Axes, History, Trial};
use crate::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};

options! {
    struct AnnealingOptions {
        /// Random configurations that open a cooling. It starts from the best of them.
        starts: usize = 12, within 1..;
        /// The first temperature. At 1, a move that doubles the rank among all results is accepted half the time.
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
    current: Option<Trial>,
    /// Proposals in this cooling, its random starts included.
    asked: usize,
}

impl Annealing {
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
    fn accepts(&self, trial: &Trial, context: &mut Context) -> bool {
        let Some(current) = &self.current else {
            return true;
        };
        let energy = |trial: &Trial| libm::log(self.history.rank(trial.loss) as f64 + 1.0);
        trial.loss <= current.loss
            || self.asked > self.options.starts
                && context.generator().random::<f64>()
                    < libm::exp((energy(current) - energy(trial)) / self.temperature())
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
            (self.asked, self.current) = (0, None);
        }
        self.asked += 1;
        if let Some(current) = self
            .current
            .as_ref()
            .filter(|_| self.asked > self.options.starts)
        {
            if let Some(neighbour) = self.axes.new_neighbour(&current.configuration, context) {
                return Ok(neighbour.into());
            }
            // Every move from here is known. The walk goes on from the best point that still has a new one.
            let mut ranked = self
                .history
                .ranked()
                .skip(self.history.rank(current.loss))
                .take(8);
            let found = ranked.find_map(|trial| {
                Some((
                    trial,
                    self.axes.new_neighbour(&trial.configuration, context)?,
                ))
            });
            self.current = found.as_ref().map(|(trial, _)| (*trial).clone());
            if let Some((_, neighbour)) = found {
                return Ok(neighbour.into());
            }
        }
        Ok(context.sample_new().into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.history.record(observation);
        Ok(())
    }
}
