//! Turns configurations into the numbers that the Gaussian process compares.

use itertools::Itertools;
use tunelab_space::{Configuration, Orders};

use crate::blocks::axes::{Axes, Axis};

// A weight is the inverse square of a length scale. Small ones make a smooth model that dares to
// extrapolate.
const SCALE_LOG_WEIGHT: f64 = 0.0;
const IDENTITY_LOG_WEIGHT: f64 = -2.5;
const SWITCH_LOG_WEIGHT: f64 = -1.5;
const ROUND_LOG_WEIGHT: f64 = -1.5;
/// Of all items' slots together, and of all slots' items.
const ORDER_LOG_WEIGHT: f64 = 0.0;
const ZERO_LOG_WEIGHT: f64 = -1.0;
pub(super) const DEVIATION: f64 = 1.0;
const DEVIATION_AMONG_MANY: f64 = 1.3;

/// What each value of one parameter adds to a [`Sum`].
pub(super) struct Addend {
    pub(super) axis: Axis,
    /// If there are fewer than the axis has steps, each is for an equal stretch of it.
    pub(super) by_step: Vec<f32>,
}

impl Addend {
    /// Which of `by_step` is for a configuration.
    pub(super) fn entry(&self, configuration: &Configuration) -> usize {
        let step = self.axis.step_in(configuration);
        if self.by_step.len() == self.axis.steps() {
            return step;
        }
        self.axis.place(step) * self.by_step.len() / self.axis.steps()
    }
}

/// A number that is the sum of what some parameters' values add.
pub(super) struct Sum(pub(super) Vec<Addend>);

impl Sum {
    pub(super) fn of(&self, configuration: &Configuration) -> f32 {
        self.0
            .iter()
            .map(|addend| addend.by_step[addend.entry(configuration)])
            .sum()
    }
}

/// A number in which two configurations differ by at most 1, or are taken to.
pub(super) struct Feature {
    pub(super) sum: Sum,
    /// The logarithm of the weight that the feature is expected to have.
    pub(super) log_weight: f64,
    /// How far that may be off.
    pub(super) deviation: f64,
}

impl Feature {
    fn new(axis: &Axis, by_step: Vec<f32>, log_weight: f64) -> Self {
        let addend = Addend {
            axis: axis.clone(),
            by_step,
        };
        Self {
            sum: Sum(vec![addend]),
            log_weight,
            deviation: DEVIATION,
        }
    }

    /// With `excess` times too many parameters, each is expected to weigh less, though any may weigh much.
    pub(super) fn share_weight(&mut self, excess: f64) {
        self.log_weight -= libm::log(excess);
        self.deviation = DEVIATION_AMONG_MANY;
    }
}

/// Whether a number is 0, where at least three others are positive.
pub(super) fn being_zero(axis: &Axis) -> Option<Feature> {
    let first = axis.first_active;
    let by_step = (0..axis.steps()).map(|step| f32::from(step == first));
    (axis.is_ordered() && !axis.is_long() && axis.steps() > first + 3 && axis.number(first) == 0.0)
        .then(|| Feature::new(axis, by_step.collect(), ZERO_LOG_WEIGHT))
}

pub(super) fn features(axes: &Axes, powers_of_two: bool) -> Vec<Feature> {
    axes.iter()
        .flat_map(|axis| features_of(axis, powers_of_two))
        .collect()
}

/// Whether the value is the same, how large it is, and whether it is a power of two, as far as
/// these differ.
fn features_of(axis: &Axis, powers_of_two: bool) -> Vec<Feature> {
    let feature = |by_step, log_weight| Feature::new(axis, by_step, log_weight);
    let identity = (0..axis.steps()).map(|step| step as f32).collect();
    if let Some(orders) = axis.orders() {
        let each = ORDER_LOG_WEIGHT - libm::log(orders.items().len() as f64);
        let parts = arrangement(axis, orders).map(|by_step| feature(by_step, each));
        return parts
            .chain([feature(identity, IDENTITY_LOG_WEIGHT)])
            .collect();
    }
    let Some(scale) = scale(axis) else {
        return vec![feature(identity, SWITCH_LOG_WEIGHT)];
    };
    let mut features = Vec::new();
    // In a long range hardly a value comes twice, so that its identity would be only noise.
    if !axis.is_long() {
        features.push(feature(identity, IDENTITY_LOG_WEIGHT));
    }
    features.push(feature(scale, SCALE_LOG_WEIGHT));
    if powers_of_two && let Some(unroundness) = unroundness(axis, 0) {
        features.push(feature(unroundness, ROUND_LOG_WEIGHT));
    }
    features
}

/// For each item how far in it stands, from 0 to 1, and for each slot which item it has.
fn arrangement(axis: &Axis, orders: &Orders) -> impl Iterator<Item = Vec<f32>> {
    let count = orders.items().len();
    let by_step = move |read: &dyn Fn(&[u8]) -> f32| {
        let of_position = |&position: &u32| orders.order(position).map_or(-1.0, read);
        axis.positions.iter().map(of_position).collect_vec()
    };
    (0..count).flat_map(move |number| {
        let depth = |order: &[u8]| {
            let slot = order.iter().position(|&item| usize::from(item) == number);
            slot.unwrap_or(0) as f32 / (count - 1) as f32
        };
        [by_step(&depth), by_step(&|order| f32::from(order[number]))]
    })
}

/// From 0 to 1: on a range's own scale, or else by logarithm where the numbers are positive, since
/// sizes act by ratio, and otherwise by order. `None` for an axis that is not ordered.
pub(super) fn scale(axis: &Axis) -> Option<Vec<f32>> {
    if !axis.is_ordered() {
        return None;
    }
    let first = axis.first_active;
    let last = axis.steps() - 1;
    let least = libm::log(axis.number(first));
    let most = libm::log(axis.number(last));
    let is_linear = axis.declared.range().is_some_and(|range| !range.is_log());
    let is_logarithmic = !is_linear && least.is_finite() && most > least;
    let scaled = |step: usize| {
        if step < first {
            // The inactive value is no nearer to one end than to the other.
            0.5
        } else if is_logarithmic {
            (libm::log(axis.number(step)) - least) / (most - least)
        } else {
            (step - first) as f64 / (last - first) as f64
        }
    };
    Some((0..=last).map(|step| scaled(step) as f32).collect())
}

/// For each value 0 if it is a power of two or at most `exempt`, and otherwise 1, unless all are
/// alike.
pub(super) fn unroundness(axis: &Axis, exempt: u64) -> Option<Vec<f32>> {
    let values = axis.declared.values();
    let mut unroundness = vec![0.0; axis.first_active];
    for &position in &axis.positions[axis.first_active..] {
        let size = values[position as usize].as_whole()?.unsigned_abs();
        let is_unround = size > exempt && !size.is_power_of_two();
        unroundness.push(f32::from(is_unround));
    }
    if unroundness.iter().all_equal() {
        return None;
    }
    Some(unroundness)
}
