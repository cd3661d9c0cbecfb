//! Visits every configuration in the space's own order.

use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError};
use tunelab_space::Configuration;

pub(super) fn factory() -> Factory {
    let summary = "Visits every configuration, in a fixed order.";
    let factory = Factory::new("exhaustive", summary, |setup, (): ()| {
        // An uncounted space can have gaps too long to walk through, so it is sampled.
        let unvisited: Box<dyn Iterator<Item = Configuration>> = match setup.space.count() {
            Some(_) => Box::new(setup.space.iter()),
            None => Box::new(std::iter::empty()),
        };
        Ok(Exhaustive { unvisited })
    });
    factory.exhaustive()
}

struct Exhaustive {
    unvisited: Box<dyn Iterator<Item = Configuration>>,
}

impl Strategy for Exhaustive {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let next = self.unvisited.find(|next| context.is_new(next));
        Ok(next.or_else(|| context.sample_new()).into())
    }

    fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
        Ok(())
    }
}
