//! A mixture of one kernel around each of some configurations, and one uniform part.

use itertools::{Itertools, izip};
use rand::RngExt;
use tunelab_search::Generator;
use tunelab_space::Configuration;

use super::kernel::Kernel;
use crate::blocks::Axes;

struct Centre {
    places: Vec<usize>,
    /// The logarithm of the sum of its weights over all combinations of values.
    log_total: f64,
}

pub(super) struct Density<'a> {
    axes: &'a Axes,
    kernels: Vec<Kernel<'a>>,
    centres: Vec<Centre>,
    /// The logarithm of the uniform part's probability.
    log_uniform: f64,
}

impl<'a> Density<'a> {
    pub(super) fn new<'b>(
        axes: &'a Axes,
        bandwidth: f64,
        configurations: impl Iterator<Item = &'b Configuration>,
    ) -> Self {
        let kernels = axes
            .iter()
            .map(|axis| Kernel::new(axis, bandwidth))
            .collect_vec();
        let mut centres = Vec::new();
        for configuration in configurations {
            let places = places_of(&kernels, configuration);
            let totals = izip!(&kernels, &places).map(|(kernel, &place)| kernel.total(place));
            let log_total = totals.map(libm::log).sum();
            centres.push(Centre { places, log_total });
        }
        Self {
            axes,
            kernels,
            centres,
            log_uniform: axes
                .iter()
                .map(|axis| -libm::log(axis.steps() as f64))
                .sum(),
        }
    }

    /// The logarithm of a configuration's probability, as if there were no constraints.
    pub(super) fn logarithm_at(&self, configuration: &Configuration) -> f64 {
        let places = places_of(&self.kernels, configuration);
        let mut terms = vec![self.log_uniform];
        for centre in &self.centres {
            let log_weights = izip!(&self.kernels, &centre.places, &places)
                .map(|(kernel, &centre, &place)| kernel.log_weight(centre, place));
            terms.push(log_weights.sum::<f64>() - centre.log_total);
        }
        let largest = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = terms.iter().map(|term| libm::exp(term - largest)).sum();
        largest + libm::log(sum / terms.len() as f64)
    }

    /// Draws a position for each parameter. They need not be valid together.
    pub(super) fn sample(&self, generator: &mut Generator) -> Vec<u32> {
        let centre = self
            .centres
            .get(generator.random_range(0..=self.centres.len()));
        let mut positions = self.axes.lowest();
        for (number, kernel) in self.kernels.iter().enumerate() {
            let own = centre.map(|centre| centre.places[number]);
            positions[kernel.axis.parameter()] = kernel.sample(own, generator);
        }
        positions
    }
}

fn places_of(kernels: &[Kernel<'_>], configuration: &Configuration) -> Vec<usize> {
    let places = kernels.iter().map(|kernel| kernel.place_of(configuration));
    places.collect()
}

#[cfg(test)]
mod tests {
    use tunelab_space::Space;

    use super::*;

    #[test]
    fn draws_follow_probabilities_that_sum_to_one() {
        const DRAWS: usize = 40_000;
        let space = Space::builder()
            .parameter("a", [8, 1, 2, 4, 16])
            .parameter("b", ["x", "y", "z"])
            .permutation("c", ["i", "j", "k"])
            .build()
            .unwrap();
        let axes = Axes::new(&space);
        let all = space.iter().collect_vec();
        let density = Density::new(&axes, 0.2, all.iter().step_by(13));
        let generator = &mut Generator::new(1);
        let counts = (0..DRAWS).map(|_| density.sample(generator)).counts();

        let mut total = 0.0;
        for configuration in &all {
            let probability = density.logarithm_at(configuration).exp();
            let expected = probability * DRAWS as f64;
            let drawn = counts[configuration.positions()] as f64;
            assert!(
                (drawn - expected).abs() < 4.0 * expected.sqrt(),
                "{drawn} for {expected}"
            );
            total += probability;
        }
        assert!((total - 1.0).abs() < 1e-12, "{total}");
    }
}
