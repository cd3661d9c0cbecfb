//! Bayesian optimisation with a Gaussian process (Jones, Schonlau and Welch, 1998).

use tunelab_search::{Factory, options};

use crate::blocks::{Assumptions, BayesianOptimiser, GaussianProcess};

options! {
    struct BayesianOptions {
        /// Random configurations measured before the model chooses. While it knows little, it
        /// spreads its choices out.
        starts: usize = 1;
        /// Random configurations among which the model looks for the next one, besides those near
        /// good ones.
        candidates: usize = 512, within 1..=100_000;
        /// Whether the model can learn that powers of two differ from other numbers.
        powers_of_two: bool = true;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "Bayesian optimisation: a Gaussian process on ranks, and expected improvement.";
    Factory::new("bayesian", summary, |setup, options: BayesianOptions| {
        let assumptions = Assumptions {
            powers_of_two: options.powers_of_two,
            ..Assumptions::default()
        };
        let process = GaussianProcess::new(&setup.space, assumptions);
        Ok(BayesianOptimiser::new(process)
            .with_starts(options.starts)
            .with_candidates(options.candidates))
    })
}
