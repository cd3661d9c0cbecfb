//! A crate that only defines a strategy: best-candidate sampling, which keeps its points far apart.

use tunelab_strategies::{
    Configuration, Context, Factory, Observation, Proposal, Strategy, StrategyError,
};

const CANDIDATES: usize = 8;

/// The strategy `spread`.
pub fn factory() -> Factory {
    Factory::new(
        "spread",
        "Of some random configurations, takes the least like any before.",
        |_, ()| Ok(Spread(Vec::new())),
    )
}

struct Spread(Vec<Configuration>);

impl Strategy for Spread {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let differences = |a: &Configuration, b: &Configuration| {
            a.positions()
                .iter()
                .zip(b.positions())
                .filter(|(a, b)| a != b)
                .count()
        };
        let candidates = (0..CANDIDATES).filter_map(|_| context.sample_new());
        let farthest = candidates
            .max_by_key(|candidate| self.0.iter().map(|old| differences(candidate, old)).min());
        self.0.extend(farthest.clone());
        Ok(farthest.into())
    }

    fn tell(&mut self, _: &Observation) -> Result<(), StrategyError> {
        Ok(())
    }
}

#[test]
fn the_strategy_conforms() {
    tunelab_strategies::conformance::assert_conforms(&factory());
}
