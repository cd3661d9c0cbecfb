//! Turns configurations into the numbers that the Gaussian process compares.

use itertools::Itertools;

use crate::common::{Axes, Axis};
use crate::{Configuration, Space};

// A weight is the inverse square of a length scale. Small ones make a smooth model that dares to extrapolate.
const SCALE_LOG_WEIGHT: f64 = 0.0;
const IDENTITY_LOG_WEIGHT: f64 = -2.5;
const SWITCH_LOG_WEIGHT: f64 = -1.5;
const ROUND_LOG_WEIGHT: f64 = -1.5;

/// A number that is the sum of what some parameters' values add.
pub(super) struct Sum(pub(super) Vec<(Axis, Vec<f32>)>);

impl Sum {
    pub(super) fn of(&self, configuration: &Configuration) -> f32 {
        self.0
            .iter()
            .map(|(axis, by_step)| by_step[axis.step_in(configuration)])
            .sum()
    }
}

/// A number in which two configurations differ by at most 1, or are taken to.
pub(super) struct Feature {
    pub(super) sum: Sum,
    /// The logarithm of the weight that the feature is expected to have.
    pub(super) log_weight: f64,
}

pub(super) fn features(space: &Space, axes: &Axes) -> Vec<Feature> {
    axes.iter()
        .flat_map(|axis| features_of(space, axis))
        .collect()
}

/// Whether the value is the same, how large it is, and whether it is a power of two, as far as these differ.
fn features_of(space: &Space, axis: &Axis) -> Vec<Feature> {
    let feature = |by_step, log_weight| Feature {
        sum: Sum(vec![(axis.clone(), by_step)]),
        log_weight,
    };
    let identity = (0..axis.len()).map(|step| step as f32).collect();
    let Some(numbers) = numbers(space, axis).filter(|numbers| numbers.len() > 2) else {
        return vec![feature(identity, SWITCH_LOG_WEIGHT)];
    };
    let always = [
        feature(identity, IDENTITY_LOG_WEIGHT),
        feature(scale(&numbers), SCALE_LOG_WEIGHT),
    ];
    always
        .into_iter()
        .chain(unroundness(space, axis, 0).map(|each| feature(each, ROUND_LOG_WEIGHT)))
        .collect()
}

/// An axis's values, if all are numbers.
fn numbers(space: &Space, axis: &Axis) -> Option<Vec<f64>> {
    let values = space.parameters()[axis.parameter].values();
    axis.positions
        .iter()
        .map(|&at| {
            values[at as usize]
                .as_float()
                .filter(|each| each.is_finite())
        })
        .collect()
}

/// From 0 to 1: by logarithm where the numbers are positive, since sizes act by ratio, and otherwise by order.
fn scale(ascending: &[f64]) -> Vec<f32> {
    let last = ascending.len() - 1;
    let [least, most] = [0, last].map(|step| libm::log(ascending[step]));
    let scaled = |step: usize| match least.is_finite() && most > least {
        true => (libm::log(ascending[step]) - least) / (most - least),
        false => step as f64 / last as f64,
    };
    (0..=last).map(|step| scaled(step) as f32).collect()
}

/// For each value 0 if it is a power of two or at most `exempt`, and otherwise 1, unless all are alike.
pub(super) fn unroundness(space: &Space, axis: &Axis, exempt: u64) -> Option<Vec<f32>> {
    let values = space.parameters()[axis.parameter].values();
    let is_unround = |&at: &u32| {
        let size = values[at as usize].as_whole()?.unsigned_abs();
        Some(size > exempt && !size.is_power_of_two())
    };
    let unround: Vec<bool> = axis
        .positions
        .iter()
        .map(is_unround)
        .collect::<Option<_>>()?;
    (!unround.iter().all_equal()).then(|| unround.into_iter().map(f32::from).collect())
}
