//! Refines the best results along long ranges, without a model.
//!
//! A model of ranks is no help there: it sees a deep well around the best results, and keeps to its bottom.

mod elite;
mod pattern;
mod ranges;

use pattern::Pattern;
use rand::RngExt;
use tunelab_search::{Context, Observation};
use tunelab_space::Configuration;

use super::axes::Axes;
use super::history::History;

/// The share of the refinements that are drawn among the best results, once there are so many results.
const ELITE_SHARE: f64 = 0.6;
const FEWEST_RESULTS: usize = 8;
const TRIES: usize = 8;
/// The model copes with ranges of so many values.
const MOST_SHORT: usize = 24;

#[derive(Default)]
pub(super) struct Refinement {
    /// Its share of the proposals.
    share: f64,
    credit: f64,
    pattern: Pattern,
}

impl Refinement {
    pub(super) fn new(share: f64) -> Self {
        Self {
            share,
            ..Self::default()
        }
    }

    /// A new configuration, if it is its turn and the best result has a long range.
    pub(super) fn propose(
        &mut self,
        axes: &Axes,
        history: &History,
        context: &mut Context,
    ) -> Option<Configuration> {
        let best = &history.best()?.configuration;
        ranges::active_in(axes, best).find(|axis| axis.steps() > MOST_SHORT)?;
        self.credit += self.share;
        if self.credit < 1.0 {
            return None;
        }
        self.credit -= 1.0;
        if history.visits().len() >= FEWEST_RESULTS
            && context.generator().random_bool(ELITE_SHARE)
            && let Some(drawn) = (0..TRIES).find_map(|_| elite::draw(axes, history, context))
        {
            return Some(drawn);
        }
        self.pattern.propose(axes, best, TRIES, context)
    }

    /// `history` does not have the observation yet.
    pub(super) fn tell(&mut self, axes: &Axes, history: &History, observation: &Observation) {
        let beaten = history
            .best()
            .filter(|best| observation.loss.is_some_and(|loss| loss < best.loss));
        self.pattern.tell(
            axes,
            &observation.configuration,
            beaten.map(|best| &best.configuration),
        );
    }
}
