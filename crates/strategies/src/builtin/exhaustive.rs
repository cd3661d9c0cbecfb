//! Visits every configuration in the space's own order.

use crate::{Configuration, Context, Factory, Observation, Proposal, Strategy, StrategyError};

pub(super) fn factory() -> Factory {
    Factory::new(
        "exhaustive",
        "Visits every configuration, in a fixed order.",
        |setup, (): ()| {
            // An uncounted space can have gaps too long to walk through, so it is sampled.
            Ok(Exhaustive {
                unlisted: Box::new(
                    setup
                        .space
                        .count()
                        .map(|_| setup.space.iter())
                        .into_iter()
                        .flatten(),
                ),
            })
        },
    )
}

struct Exhaustive {
    unlisted: Box<dyn Iterator<Item = Configuration>>,
}

impl Strategy for Exhaustive {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        Ok(self
            .unlisted
            .find(|next| context.is_new(next))
            .or_else(|| context.sample_new())
            .into())
    }

    fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
        Ok(())
    }
}
