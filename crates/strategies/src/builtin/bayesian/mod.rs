//! Bayesian optimisation with a Gaussian process: `bayesian`, and `auto`, which adds to it.

mod cost;
mod features;
mod fit;
mod improvement;
mod kernel;
mod likelihood;
mod model;
mod optimiser;
mod pool;
mod posterior;
mod transfer;
mod trends;

use itertools::Itertools;

use crate::common::axes::Axes;
use crate::factory::Factory;
use crate::options;
use features::features;
use model::Model;
use optimiser::{Optimiser, Settings};
use transfer::Opinion;
use trends::Trend;

options! {
    struct BayesianOptions {
        /// Random configurations measured before the model chooses. While it knows little, it
        /// spreads its choices out.
        starts: usize = 1;
        /// Random configurations among which the model looks for the next one, besides those near
        /// good ones.
        candidates: usize = 512, within 1..=100_000;
    }
}

options! {
    struct AutoOptions {
        /// Whether, under a budget in seconds, to weigh what an evaluation is likely to cost.
        cost_aware: bool = true;
        /// Whether to expect, until results say otherwise, that powers of two are faster than other
        /// sizes.
        powers_of_two: bool = true;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "Bayesian optimisation: a Gaussian process on ranks, and expected improvement.";
    Factory::new("bayesian", summary, |setup, options: BayesianOptions| {
        let axes = Axes::new(&setup.space);
        let model = Model::new(features(&setup.space, &axes), vec![Trend::constant()]);
        let settings = Settings {
            starts: options.starts,
            candidates: options.candidates,
            ..Settings::default()
        };
        Ok(Optimiser::new(model, axes, settings))
    })
}

pub(super) fn auto_factory() -> Factory {
    let summary =
        "The default: Bayesian optimisation that uses priors, costs and what hardware favours.";
    Factory::new("auto", summary, |setup, options: AutoOptions| {
        let space = &setup.space;
        let axes = Axes::new(space);
        let opinions = setup
            .priors
            .iter()
            .filter_map(|prior| Opinion::new(prior, space, &axes))
            .collect_vec();
        let settings = Settings {
            starts: 0,
            candidates: BayesianOptions::default().candidates,
            favourites: opinions
                .iter()
                .flat_map(|opinion| opinion.favourites.clone())
                .collect(),
            cost_aware: options.cost_aware && setup.budget.seconds.is_some(),
        };
        let mut trends = vec![Trend::constant()];
        if options.powers_of_two {
            trends.extend(Trend::unround(space, &axes));
        }
        let count = opinions.len();
        for opinion in opinions {
            trends.push(Trend::opinion(opinion, count));
        }
        let model = Model::new(features(space, &axes), trends);
        Ok(Optimiser::new(model, axes, settings))
    })
}
