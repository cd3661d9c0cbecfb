//! A search strategy for tunelab: it tries neighbours of the best configuration so far, and sometimes jumps.

use tunelab_strategies::rand::RngExt;
use tunelab_strategies::rand::seq::IndexedRandom;
use tunelab_strategies::{
    Configuration, Context, Factory, Observation, Proposal, Strategy, StrategyError,
};

tunelab_strategies::options! {
    struct Options {
        /// The chance of trying a random configuration instead of a neighbour.
        jump: f64 = 0.2, within 0.0..=1.0;
    }
}

/// What a program adds to its registry, so that experiment files can say `use = "hill-climb"`.
pub fn factory() -> Factory {
    Factory::new(
        "hill-climb",
        "Tries neighbours of the best so far.",
        |_setup, options| {
            Ok(Climber {
                options,
                best: None,
            })
        },
    )
}

struct Climber {
    options: Options,
    best: Option<(Configuration, f64)>,
}

impl Strategy for Climber {
    /// This can be called again before `tell`. All randomness must come from the context's generator.
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let mut nearby = match &self.best {
            Some((best, _)) if !context.generator().random_bool(self.options.jump) => {
                context.space().neighbours(best)
            }
            _ => Vec::new(),
        };
        nearby.retain(|neighbour| context.is_new(neighbour));
        Ok(nearby
            .choose(context.generator())
            .cloned()
            .or_else(|| context.sample_new())
            .into())
    }

    /// A lower loss is always better. A variant that failed has none.
    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if let Some(loss) = observation
            .loss
            .filter(|loss| self.best.as_ref().is_none_or(|(_, best)| loss < best))
        {
            self.best = Some((observation.configuration.clone(), loss));
        }
        Ok(())
    }
}
