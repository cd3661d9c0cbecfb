//! Turns configurations into the numbers that the Gaussian process compares.

use itertools::Itertools;
use tunelab_space::{Configuration, Space};

use crate::blocks::axes::{Axes, Axis};

// A weight is the inverse square of a length scale. Small ones make a smooth model that dares to
// extrapolate.
const SCALE_LOG_WEIGHT: f64 = 0.0;
const IDENTITY_LOG_WEIGHT: f64 = -2.5;
const SWITCH_LOG_WEIGHT: f64 = -1.5;
const ROUND_LOG_WEIGHT: f64 = -1.5;

/// What each value of one parameter adds to a [`Sum`].
pub(super) struct Addend {
    pub(super) axis: Axis,
    pub(super) by_step: Vec<f32>,
}

/// A number that is the sum of what some parameters' values add.
pub(super) struct Sum(pub(super) Vec<Addend>);

impl Sum {
    pub(super) fn of(&self, configuration: &Configuration) -> f32 {
        self.0
            .iter()
            .map(|addend| addend.by_step[addend.axis.step_in(configuration)])
            .sum()
    }
}

/// A number in which two configurations differ by at most 1, or are taken to.
pub(super) struct Feature {
    pub(super) sum: Sum,
    /// The logarithm of the weight that the feature is expected to have.
    pub(super) log_weight: f64,
}

pub(super) fn features(space: &Space, axes: &Axes, powers_of_two: bool) -> Vec<Feature> {
    axes.iter()
        .flat_map(|axis| features_of(space, axis, powers_of_two))
        .collect()
}

/// Whether the value is the same, how large it is, and whether it is a power of two, as far as
/// these differ.
fn features_of(space: &Space, axis: &Axis, powers_of_two: bool) -> Vec<Feature> {
    let feature = |by_step, log_weight| Feature {
        sum: Sum(vec![Addend {
            axis: axis.clone(),
            by_step,
        }]),
        log_weight,
    };
    let identity = (0..axis.steps()).map(|step| step as f32).collect();
    let Some(scale) = scale(space, axis) else {
        return vec![feature(identity, SWITCH_LOG_WEIGHT)];
    };
    let mut features = vec![
        feature(identity, IDENTITY_LOG_WEIGHT),
        feature(scale, SCALE_LOG_WEIGHT),
    ];
    if powers_of_two && let Some(unroundness) = unroundness(space, axis, 0) {
        features.push(feature(unroundness, ROUND_LOG_WEIGHT));
    }
    features
}

/// An axis's values, if all are numbers.
fn numbers(space: &Space, axis: &Axis) -> Option<Vec<f64>> {
    let values = space.parameters()[axis.parameter()].values();
    axis.positions
        .iter()
        .map(|&at| {
            values[at as usize]
                .as_float()
                .filter(|each| each.is_finite())
        })
        .collect()
}

/// From 0 to 1: by logarithm where the numbers are positive, since sizes act by ratio, and
/// otherwise by order. `None` for an axis that is not ordered.
pub(super) fn scale(space: &Space, axis: &Axis) -> Option<Vec<f32>> {
    if !axis.is_ordered() {
        return None;
    }
    let ascending = numbers(space, axis)?;
    let last = ascending.len() - 1;
    let least = libm::log(ascending[0]);
    let most = libm::log(ascending[last]);
    let is_logarithmic = least.is_finite() && most > least;
    let scaled = |step: usize| {
        if is_logarithmic {
            (libm::log(ascending[step]) - least) / (most - least)
        } else {
            step as f64 / last as f64
        }
    };
    Some((0..=last).map(|step| scaled(step) as f32).collect())
}

/// For each value 0 if it is a power of two or at most `exempt`, and otherwise 1, unless all are
/// alike.
pub(super) fn unroundness(space: &Space, axis: &Axis, exempt: u64) -> Option<Vec<f32>> {
    let values = space.parameters()[axis.parameter()].values();
    let mut unroundness = Vec::new();
    for &position in &axis.positions {
        let size = values[position as usize].as_whole()?.unsigned_abs();
        let is_unround = size > exempt && !size.is_power_of_two();
        unroundness.push(f32::from(is_unround));
    }
    if unroundness.iter().all_equal() {
        return None;
    }
    Some(unroundness)
}
