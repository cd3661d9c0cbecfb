//! How far one result's weight reaches along one axis.

use rand::RngExt;
use tunelab_search::Generator;
use tunelab_space::{Configuration, Orders};

use crate::blocks::Axis;

/// A kernel whose weight falls by a constant factor with each step. Unordered values are all one
/// step apart, and orders by Kendall's distance, which is the model of Mallows (1957).
pub(super) struct Kernel<'a> {
    pub(super) axis: &'a Axis,
    /// What a step takes from the weight's logarithm.
    decay: f64,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(axis: &'a Axis, bandwidth: f64) -> Self {
        let steps = axis.steps() as f64;
        let decay = if axis.is_ordered() {
            1.0 / (bandwidth * steps)
        } else {
            let alternatives = axis.orders().map_or(steps, |it| it.items().len() as f64) - 1.0;
            libm::log(alternatives * (1.0 - bandwidth) / bandwidth)
        };
        Self { axis, decay }
    }

    /// Where a configuration lies, as the kernel counts.
    pub(super) fn place_of(&self, configuration: &Configuration) -> usize {
        self.axis.place(self.axis.step_in(configuration))
    }

    pub(super) fn log_weight(&self, centre: usize, place: usize) -> f64 {
        let distance = if self.axis.is_ordered() {
            centre.abs_diff(place)
        } else if let Some(orders) = self.axis.orders() {
            orders.distance(self.axis.position(centre), self.axis.position(place))
        } else {
            usize::from(centre != place)
        };
        -self.decay * distance as f64
    }

    fn weight_at(&self, distance: usize) -> f64 {
        libm::exp(-self.decay * distance as f64)
    }

    /// The sum of the first `count` distances' weights.
    fn weight_below(&self, count: usize) -> f64 {
        (0..count).map(|distance| self.weight_at(distance)).sum()
    }

    /// The sum of all places' weights, as if every order of a permutation were allowed.
    pub(super) fn total(&self, centre: usize) -> f64 {
        let steps = self.axis.steps();
        let ratio = self.weight_at(1);
        if let Some(orders) = self.axis.orders() {
            let counts = 1..=orders.items().len();
            return counts.map(|count| self.weight_below(count)).product();
        }
        if !self.axis.is_ordered() {
            return 1.0 + (steps - 1) as f64 * ratio;
        }
        (1.0 + ratio - self.weight_at(centre + 1) - self.weight_at(steps - centre)) / (1.0 - ratio)
    }

    /// Draws a position, from all places alike if there is no centre.
    pub(super) fn sample(&self, centre: Option<usize>, generator: &mut Generator) -> u32 {
        if let Some((orders, centre)) = self.axis.orders().zip(centre) {
            let own = self.axis.position(centre);
            return self.reordered(orders, own, generator).unwrap_or(own);
        }
        loop {
            let place = generator.random_range(0..self.axis.steps());
            let log_weight = centre.map_or(0.0, |centre| self.log_weight(centre, place));
            if generator.random::<f64>() < libm::exp(log_weight) {
                return self.axis.position(self.axis.step_at(place));
            }
        }
    }

    /// Inserts the items in turn, each so far from the end as it overtakes others.
    fn reordered(&self, orders: &Orders, own: u32, generator: &mut Generator) -> Option<u32> {
        let mut drawn = Vec::new();
        for &item in orders.order(own)? {
            let wanted = generator.random::<f64>() * self.weight_below(drawn.len() + 1);
            let is_passed = |count: &usize| self.weight_below(*count) <= wanted;
            let overtaken = (1..=drawn.len()).take_while(is_passed).count();
            drawn.insert(drawn.len() - overtaken, item);
        }
        orders.position(&drawn)
    }
}
