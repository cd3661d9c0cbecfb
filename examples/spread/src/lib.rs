//! A crate that only defines a strategy: best-candidate sampling, which keeps its points far apart.

use tunelab_strategies::{
    Configuration, Context, Factory, Observation, Proposal, Strategy, StrategyError,
};

const CANDIDATES: usize = 8;

/// The strategy `spread`.
pub fn factory() -> Factory {
    let summary = "Of some random configurations, takes the least like any before.";
    Factory::new("spread", summary, |_, ()| Ok(Spread::default()))
}

#[derive(Default)]
struct Spread {
    proposed: Vec<Configuration>,
}

impl Spread {
    /// In how many parameters `candidate` differs from the earlier proposal most like it.
    fn distance(&self, candidate: &Configuration) -> Option<usize> {
        self.proposed
            .iter()
            .map(|earlier| differences(candidate, earlier))
            .min()
    }
}

fn differences(a: &Configuration, b: &Configuration) -> usize {
    let pairs = a.positions().iter().zip(b.positions());
    pairs.filter(|(a, b)| a != b).count()
}

impl Strategy for Spread {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let candidates = (0..CANDIDATES).filter_map(|_| context.sample_new());
        let Some(farthest) = candidates.max_by_key(|candidate| self.distance(candidate)) else {
            return Ok(Proposal::Done);
        };
        self.proposed.push(farthest.clone());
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
