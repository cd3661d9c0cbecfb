//! The default strategy: `bayesian` with trends that parameters share, priors, a way out of a stall,
//! and a second look under noise.

use tunelab_search::{Factory, Setup, Strategy, options};
use tunelab_space::Space;

use super::hypervolume::FrontSearch;
use super::second_look::SecondLook;
use crate::blocks::{Assumptions, Axes, BayesianOptimiser, GaussianProcess, SizeOptimiser, Trend};

/// Enough to keep probes to powers of two while such configurations are far apart.
const ROUND_PROBE_SLOPE: f64 = 1.0;

options! {
    struct AutoOptions {

        /// Whether the model can learn that powers of two differ from other numbers. It expects
        /// neither to be faster.
        powers_of_two: bool = true;
        /// Whether half of the proposals that are made together before the first result try powers
        /// of two. It needs `powers_of_two`.
        round_probes: bool = true;
        /// Whether the model can learn what parameters have in common: the effects of extreme
        /// values, and of switches that are on.
        shared_effects: bool = true;
        /// How much worse extreme values are expected to be than middle ones, until results say
        /// otherwise. It needs `shared_effects`.
        caution: f64 = 0.25, within 0.0..=2.0;
        /// Results without improvement after which every other proposal tries a neglected
        /// combination of values. 0 never does.
        patience: usize = 20;
        /// Whether to learn nothing from failures while they are frequent and strike anywhere.
        scattered_failures: bool = true;
        /// Candidates around a good configuration where parameters can only move together.
        reach: usize = 32, within 0..=1024;
        /// The share of the proposals that refine the best results along long ranges.
        refinement: f64 = 0.0, within 0.0..=1.0;
        /// The share of the launches, or of the seconds, that may go to measuring again where noise leaves the best in doubt.
        second_look: f64 = 0.5, within 0.0..=1.0;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "The default: Bayesian optimisation that uses priors, leaves a stall and copes with noise.";
    let factory = Factory::new("auto", summary, |setup, options: AutoOptions| {
        let strategy: Box<dyn Strategy> = match setup.objective.goals().len() {
            1 if setup.has_many_sizes() => {
                Box::new(SizeOptimiser::new(process(setup, &options), &setup.sizes))
            }
            1 if options.second_look > 0.0 && setup.offers.launches && !setup.settles_noise => {
                Box::new(SecondLook::new(
                    for_one(setup, &options),
                    options.second_look,
                    setup,
                ))
            }
            1 => Box::new(for_one(setup, &options)),
            goals => Box::new(FrontSearch::new(Axes::new(&setup.space), goals, || {
                process(setup, &options)
            })),
        };
        Ok(strategy)
    });
    factory.with_revision(3).for_several_objectives()
}

fn for_one(setup: &Setup, options: &AutoOptions) -> BayesianOptimiser {
    let process = process(setup, options);
    let has_priors = process.has_priors();
    let search = BayesianOptimiser::new(process)
        .with_starts(0)
        .with_thrift(true)
        .with_patience(options.patience)
        .with_scattered_failures(options.scattered_failures)
        .with_reach(options.reach)
        .with_refinement(options.refinement);
    if !has_priors {
        return search.with_default(setup.default.clone());
    }
    let mut without_priors = setup.clone();
    without_priors.priors.clear();
    search.with_rival(for_one(&without_priors, options))
}

fn process(setup: &Setup, options: &AutoOptions) -> GaussianProcess {
    let mut assumptions = Assumptions {
        powers_of_two: options.powers_of_two,
        zero_is_apart: true,
        few_matter: true,
        trends: trends(&setup.space, options),
        priors: setup.priors.clone(),
    };
    // Neither a prior nor caution holds for every goal.
    if setup.objective.has_front() {
        assumptions.priors.clear();
        assumptions.trends = assumptions
            .trends
            .into_iter()
            .map(|trend| trend.expecting(0.0))
            .collect();
    }
    GaussianProcess::new(&setup.space, assumptions)
}

fn trends(space: &Space, options: &AutoOptions) -> Vec<Trend> {
    let mut trends = Vec::new();
    if options.powers_of_two {
        let slope = ROUND_PROBE_SLOPE * f64::from(options.round_probes);
        trends.extend(Trend::unround(space).map(|trend| trend.probing_with(slope)));
    }
    if options.shared_effects {
        // Probes that kept to the middle would teach nothing about the rest.
        let cautious = |trend: Trend| trend.expecting(options.caution).probing_with(0.0);
        trends.extend(Trend::extreme(space).map(cautious));
        trends.extend(Trend::switched_on(space));
    }
    trends
}
