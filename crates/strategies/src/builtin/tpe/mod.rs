//! The tree-structured Parzen estimator (Bergstra, Bardenet, Bengio and Kégl, 2011).

mod density;
mod kernel;

use density::Density;
use itertools::Itertools;
use tunelab_search::{Context, Factory, Observation, Proposal, Strategy, StrategyError, options};
use tunelab_space::Configuration;

use crate::blocks::{Axes, History};

/// Bound the time of a proposal. The bad results that are kept are the best of them.
const MOST_GOOD: usize = 25;
const MOST_BAD: usize = 256;

options! {
    struct TpeOptions {
        /// Random configurations measured before the model chooses.
        starts: usize = 10;
        /// The share of results that count as good.
        good_share: f64 = 0.1, within 0.01..=0.5;
        /// The draws from the good results' density, of which one is proposed.
        candidates: usize = 24, within 1..=10_000;
        /// How far a result's kernel reaches: as a share of a list of numbers, and as the chance of
        /// another value elsewhere.
        bandwidth: f64 = 0.15, within 0.01..=0.5;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "A Parzen estimator: proposes what is common among good results and rare among bad ones.";
    Factory::new("tpe", summary, |setup, options: TpeOptions| {
        Ok(Tpe {
            axes: Axes::new(&setup.space),
            history: History::default(),
            options,
        })
    })
}

struct Tpe {
    options: TpeOptions,
    axes: Axes,
    history: History,
}

impl Tpe {
    fn most_promising(&self, context: &mut Context) -> Option<Configuration> {
        let share = self.options.good_share * self.history.visits().len() as f64;
        let good_count = self
            .history
            .ranked()
            .take((share.ceil() as usize).min(MOST_GOOD))
            .filter(|visit| visit.loss.is_finite())
            .count();
        let ranked = || self.history.ranked().map(|visit| &visit.configuration);
        let good = Density::new(
            &self.axes,
            self.options.bandwidth,
            ranked().take(good_count),
        );
        // Counting what is pending as bad keeps proposals apart.
        let others = ranked()
            .skip(good_count)
            .take(MOST_BAD)
            .chain(context.pending());
        let bad = Density::new(&self.axes, self.options.bandwidth, others);

        let mut candidates = Vec::new();
        for _ in 0..self.options.candidates {
            let positions = good.sample(context.generator());
            candidates.push(context.space().repair(&positions));
        }
        let merit = |candidate| good.logarithm_at(candidate) - bad.logarithm_at(candidate);
        let mut ranking = candidates
            .iter()
            .map(|candidate| (merit(candidate), candidate))
            .sorted_by(|(a, _), (b, _)| b.total_cmp(a))
            .map(|(_, candidate)| candidate);
        match ranking.find(|candidate| context.is_new(candidate)) {
            Some(new) => Some(new.clone()),
            None => self.axes.new_neighbour(candidates.first()?, context),
        }
    }
}

impl Strategy for Tpe {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if context.evaluations() < self.options.starts || self.history.best().is_none() {
            return Ok(context.sample_new().into());
        }
        let proposed = self.most_promising(context);
        Ok(proposed.or_else(|| context.sample_new()).into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.history.record(observation);
        Ok(())
    }
}
