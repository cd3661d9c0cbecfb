//! The default strategy: `bayesian` with trends that parameters share, priors, costs, and a way out
//! of a stall.

use tunelab_space::Space;

use crate::blocks::{Assumptions, BayesianOptimiser, GaussianProcess, Trend};
use crate::factory::Factory;
use crate::options;

/// Enough to keep probes to powers of two while such configurations are far apart.
const ROUND_PROBE_SLOPE: f64 = 1.0;

options! {
    struct AutoOptions {
        /// Whether, under a budget in seconds, to weigh what an evaluation is likely to cost.
        cost_aware: bool = true;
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
        /// Candidates around a good configuration where parameters can only move together.
        reach: usize = 32, within 0..=1024;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "The default: Bayesian optimisation that uses priors and costs, and leaves a stall.";
    let factory = Factory::new("auto", summary, |setup, options: AutoOptions| {
        let assumptions = Assumptions {
            powers_of_two: options.powers_of_two,
            trends: trends(&setup.space, &options),
            priors: setup.priors.clone(),
        };
        let process = GaussianProcess::new(&setup.space, assumptions);
        Ok(BayesianOptimiser::new(process)
            .with_starts(0)
            .with_patience(options.patience)
            .with_reach(options.reach)
            .with_costs(options.cost_aware && setup.budget.seconds.is_some()))
    });
    factory.with_revision(2)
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
