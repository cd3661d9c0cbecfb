//! A search strategy for tunelab: it tries neighbours of the best configuration so far, and
//! sometimes jumps.

use tunelab_search::rand::RngExt;
use tunelab_search::rand::seq::IndexedRandom;
use tunelab_search::{
    Configuration, Context, Factory, Observation, Proposal, Strategy, StrategyError,
};

tunelab_search::options! {
    struct Options {
        /// The chance of trying a random configuration instead of a neighbour.
        jump: f64 = 0.2, within 0.0..=1.0;
    }
}

/// What a program adds to its registry, so that experiment files can say `use = "hill-climb"`.
pub fn factory() -> Factory {
    let summary = "Tries neighbours of the best so far.";
    Factory::new("hill-climb", summary, |_setup, options| {
        Ok(Climber {
            options,
            best: None,
        })
    })
}

struct Climber {
    options: Options,
    best: Option<Best>,
}

struct Best {
    configuration: Configuration,
    loss: f64,
}

impl Strategy for Climber {
    /// This can be called again before `tell`. All randomness must come from the context's
    /// generator.
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if let Some(best) = &self.best
            && !context.generator().random_bool(self.options.jump)
        {
            let mut neighbours = context.space().neighbours(&best.configuration);
            neighbours.retain(|neighbour| context.is_new(neighbour));
            if let Some(neighbour) = neighbours.choose(context.generator()) {
                return Ok(neighbour.clone().into());
            }
        }
        Ok(context.sample_new().into())
    }

    /// A lower loss is always better. A variant that failed has none.
    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        let Some(loss) = observation.loss else {
            return Ok(());
        };
        if self.best.as_ref().is_none_or(|best| loss < best.loss) {
            self.best = Some(Best {
                configuration: observation.configuration.clone(),
                loss,
            });
        }
        Ok(())
    }
}
