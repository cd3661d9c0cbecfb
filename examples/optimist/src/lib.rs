//! `bayesian` with another acquisition function: a confidence bound in place of expected improvement.

use tunelab_strategies::blocks::{Assumptions, BayesianOptimiser, GaussianProcess, Prediction};
use tunelab_strategies::{Factory, options};

options! {
    struct Options {
        /// How many standard deviations better than predicted a configuration is hoped to be.
        hope: f64 = 2.0, within 0.0..=10.0;
    }
}

/// The strategy `optimist`.
pub fn factory() -> Factory {
    let summary = "Bayesian optimisation with a confidence bound.";
    Factory::new("optimist", summary, |setup, options: Options| {
        // Low scores are good, and the candidate of greatest merit is proposed.
        let merit = move |prediction: Prediction, _best_score: f64| {
            options.hope * prediction.deviation - prediction.mean
        };
        let process = GaussianProcess::new(&setup.space, Assumptions::default());
        Ok(BayesianOptimiser::new(process).with_acquisition(merit))
    })
}

#[test]
fn the_strategy_conforms() {
    tunelab_strategies::conformance::assert_conforms(&factory());
}
