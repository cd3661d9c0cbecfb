//! The strategies that come with tunelab. They use nothing that an outside crate cannot.

use tunelab_search::Factory;

mod annealing;
mod auto;
mod bayesian;
mod breeding;
mod evolution;
mod exhaustive;
mod forest;
mod genetic;
mod hyperband;
mod hypervolume;
mod local;
mod nelder_mead;
mod nsga2;
mod patience;
mod population;
mod pruning;
mod racing;
mod random;
mod second_look;
mod swarm;
mod tpe;

pub(crate) fn factories() -> Vec<Factory> {
    vec![
        auto::factory(),
        annealing::factory(),
        bayesian::factory(),
        evolution::factory(),
        exhaustive::factory().for_several_objectives(),
        forest::factory(),
        genetic::factory(),
        hyperband::factory(),
        local::factory(),
        nelder_mead::factory(),
        nsga2::factory(),
        pruning::factory(),
        racing::factory(),
        random::factory().for_several_objectives(),
        swarm::factory(),
        tpe::factory(),
    ]
}
