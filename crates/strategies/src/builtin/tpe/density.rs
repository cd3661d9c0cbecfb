//! A mixture of one kernel around each of some configurations, and one uniform part.

use itertools::{Itertools, izip};
use rand::RngExt;
use tunelab_space::Configuration;

use crate::blocks::{Axes, Axis};
use crate::generator::Generator;

/// A kernel along one axis, whose weight falls by a constant factor with each step. Unordered
/// values are all one step apart.
struct Kernel<'a> {
    axis: &'a Axis,
    /// What a step takes from the weight's logarithm.
    decay: f64,
}

impl<'a> Kernel<'a> {
    fn new(axis: &'a Axis, bandwidth: f64) -> Self {
        let steps = axis.steps() as f64;
        let decay = if axis.is_ordered() {
            1.0 / (bandwidth * steps)
        } else {
            libm::log((steps - 1.0) * (1.0 - bandwidth) / bandwidth)
        };
        Self { axis, decay }
    }

    fn log_weight(&self, centre: usize, step: usize) -> f64 {
        let distance = if self.axis.is_ordered() {
            centre.abs_diff(step)
        } else {
            usize::from(centre != step)
        };
        -self.decay * distance as f64
    }

    /// The sum of all steps' weights.
    fn total(&self, centre: usize) -> f64 {
        let weight_at = |distance: usize| libm::exp(-self.decay * distance as f64);
        let steps = self.axis.steps();
        let ratio = weight_at(1);
        if !self.axis.is_ordered() {
            return 1.0 + (steps - 1) as f64 * ratio;
        }
        (1.0 + ratio - weight_at(centre + 1) - weight_at(steps - centre)) / (1.0 - ratio)
    }

    /// Draws a step, from all alike if there is no centre.
    fn sample(&self, centre: Option<usize>, generator: &mut Generator) -> usize {
        loop {
            let step = generator.random_range(0..self.axis.steps());
            let log_weight = centre.map_or(0.0, |centre| self.log_weight(centre, step));
            if generator.random::<f64>() < libm::exp(log_weight) {
                return step;
            }
        }
    }
}

struct Centre {
    steps: Vec<usize>,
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
            let steps = axes.steps_of(configuration);
            let totals = izip!(&kernels, &steps).map(|(kernel, &step)| kernel.total(step));
            let log_total = totals.map(libm::log).sum();
            centres.push(Centre { steps, log_total });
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
        let steps = self.axes.steps_of(configuration);
        let mut terms = vec![self.log_uniform];
        for centre in &self.centres {
            let log_weights = izip!(&self.kernels, &centre.steps, &steps)
                .map(|(kernel, &centre, &step)| kernel.log_weight(centre, step));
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
            let step = kernel.sample(centre.map(|centre| centre.steps[number]), generator);
            positions[kernel.axis.parameter()] = kernel.axis.position(step);
        }
        positions
    }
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
            .parameter("c", [false, true])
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
