//! The strategies that come with tunelab. They use nothing that an outside crate cannot.

mod annealing;
mod bayesian;
mod evolution;
mod exhaustive;
mod genetic;
mod local;
mod nelder_mead;
mod pruning;
mod random;
mod swarm;

use crate::factory::Factory;

pub(crate) fn factories() -> Vec<Factory> {
    vec![
        bayesian::auto_factory(),
        annealing::factory(),
        bayesian::factory(),
        evolution::factory(),
        exhaustive::factory(),
        genetic::factory(),
        local::factory(),
        nelder_mead::factory(),
        pruning::factory(),
        random::factory(),
        swarm::factory(),
    ]
}
