//! Model-based search with a forest, after SMAC (Hutter, Hoos and Leyton-Brown, 2011).

use rand::RngExt;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use crate::blocks::acquisition::expected_improvement;
use crate::blocks::{Axes, Forest, History, candidates};

/// Bounds the time of a proposal.
const MOST_MODELLED: usize = 256;

options! {
    struct ForestOptions {
        /// Random configurations measured before the model chooses.
        starts: usize = 8;
        /// The trees in the forest.
        trees: usize = 10, within 1..=1000;
        /// Random configurations among which the model looks for the next one, besides those near
        /// good ones.
        candidates: usize = 128, within 1..=100_000;
        /// The share of later proposals that are random.
        random_share: f64 = 0.0, within 0.0..=1.0;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "As SMAC: a forest of regression trees on ranks, and expected improvement.";
    Factory::new("forest", summary, |setup, options: ForestOptions| {
        Ok(ForestSearch {
            axes: Axes::new(&setup.space),
            history: History::default(),
            options,
        })
    })
}

struct ForestSearch {
    options: ForestOptions,
    axes: Axes,
    history: History,
}

impl ForestSearch {
    fn most_promising(&self, context: &mut Context) -> Option<Configuration> {
        let mut scored = self.history.scored(MOST_MODELLED, context.generator());
        let best = scored.iter().map(|&(_, score)| score).fold(0.0, f64::min);
        // Taking what is pending to be middling keeps proposals apart.
        for pending in context.pending() {
            scored.push((pending.clone(), 0.0));
        }
        let forest = Forest::grow(&self.axes, &scored, self.options.trees, context.generator());
        let merit =
            |candidate: &Configuration| expected_improvement(forest.predict(candidate), best);
        candidates::best(
            &self.axes,
            &self.history,
            self.options.candidates,
            context,
            merit,
        )
    }
}

impl Strategy for ForestSearch {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let is_starting =
            context.evaluations() < self.options.starts || self.history.best().is_none();
        if is_starting || context.generator().random_bool(self.options.random_share) {
            return Ok(context.sample_new().into());
        }
        Ok(self.most_promising(context).into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.history.record(observation);
        Ok(())
    }
}
