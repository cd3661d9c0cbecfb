//! Particle swarm optimisation (Kennedy and Eberhart, 1995) with an inertia weight (Shi and
//! Eberhart, 1998).

use itertools::izip;
use rand::RngExt;
use tunelab_search::{
    Context, Factory, Generator, Observation, Proposal, Strategy, StrategyError, options,
};

use super::population::Population;
use crate::blocks::Axes;

options! {
    struct SwarmOptions {
        /// The particles in the swarm. They start at random configurations.
        particles: usize = 7, within 1..=100_000;
        /// The share of its velocity that a particle keeps.
        inertia: f64 = 0.6, within 0.0..=1.0;
        /// The pull of a particle's own best place.
        cognitive: f64 = 1.5, within 0.0..=10.0;
        /// The pull of the swarm's best place.
        social: f64 = 2.4, within 0.0..=10.0;
        /// The number of a particle's coordinates that jump to a random place in one move, on
        /// average.
        turbulence: f64 = 1.0, within 0.0..=1000.0;
        /// Results without improvement after which the swarm has converged.
        patience: usize = 100, within 1..;
        /// Whether to end on convergence instead of starting a new swarm.
        stop_early: bool = false;
    }
}

pub(super) fn factory() -> Factory {
    let summary =
        "Particle swarm optimisation; a particle tries the nearest new valid configuration.";
    Factory::new("swarm", summary, |setup, options: SwarmOptions| {
        let particles = Population::new(options.particles, options.patience, options.stop_early);
        Ok(Swarm {
            options,
            axes: Axes::new(&setup.space),
            particles,
        })
    })
}

struct Swarm {
    options: SwarmOptions,
    axes: Axes,
    particles: Population<Option<Motion>>,
}

struct Motion {
    place: Vec<f64>,
    velocity: Vec<f64>,
}

impl Motion {
    fn at_rest(place: &[f64]) -> Self {
        Self {
            place: place.to_vec(),
            velocity: vec![0.0; place.len()],
        }
    }

    /// Makes one move, pulled by the particle's own best place and by the swarm's.
    fn advance(
        &mut self,
        own_best: &[f64],
        common_best: &[f64],
        options: &SwarmOptions,
        generator: &mut Generator,
    ) {
        let dimensions = self.place.len() as f64;
        let mut draw = || generator.random::<f64>();
        for (place, velocity, own, common) in
            izip!(&mut self.place, &mut self.velocity, own_best, common_best)
        {
            *velocity = options.inertia * *velocity
                + options.cognitive * draw() * (own - *place)
                + options.social * draw() * (common - *place);
            let jumps = draw() * dimensions < options.turbulence;
            *place = if jumps {
                draw()
            } else {
                (*place + *velocity).clamp(0.0, 1.0)
            };
        }
    }
}

impl Strategy for Swarm {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let axes = &self.axes;
        let proposal = self
            .particles
            .propose(context, |particles, number, context| {
                let leader = &particles.members[particles.leader()];
                let common_best = axes.point_of(&leader.best.configuration);
                let particle = &mut particles.members[number];
                let own_best = axes.point_of(&particle.best.configuration);
                let motion = particle
                    .state
                    .get_or_insert_with(|| Motion::at_rest(&own_best));
                motion.advance(&own_best, &common_best, &self.options, context.generator());
                axes.nearest_new(&motion.place, context)
            });
        Ok(proposal)
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        self.particles.record(observation);
        Ok(())
    }
}
