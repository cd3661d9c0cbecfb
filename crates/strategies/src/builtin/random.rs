//! Uniform random search without replacement.

use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError};

pub(super) fn factory() -> Factory {
    Factory::new(
        "random",
        "Draws configurations uniformly, without replacement.",
        |_, (): ()| Ok(Random),
    )
}

struct Random;

impl Strategy for Random {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        Ok(context.sample_new().into())
    }

    fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
        Ok(())
    }
}
