//! The covariance between two configurations.

use std::ops::{Add, Div, Mul};

/// The shape of the gamma distribution that the length scale is averaged over.
const SHAPE: f32 = 8.0;

/// A configuration as the model sees it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Point {
    /// Nearby points have similar features.
    pub(super) features: Vec<f32>,
    /// Numbers that the result may be linear in.
    pub(super) trends: Vec<f32>,
}

/// The fitted weights of a Gaussian process.
#[derive(Clone, Debug, Default)]
pub(super) struct Kernel {
    pub(super) feature_weights: Vec<f64>,
    /// The variance of each trend's slope.
    pub(super) trend_weights: Vec<f64>,
    pub(super) amplitude: f64,
    pub(super) noise: f64,
}

impl Kernel {
    /// `logarithms` has the features' weights, the trends' weights, the amplitude and the noise.
    pub(super) fn from_logarithms(logarithms: &[f64], features: usize) -> Self {
        /// Keeps the covariance matrix well conditioned in single precision.
        const LEAST_NOISE: f64 = 1e-3;
        let mut weights: Vec<f64> = logarithms
            .iter()
            .map(|&each| libm::exp(each.clamp(-20.0, 6.0)))
            .collect();
        let noise = weights.pop().unwrap_or(0.0) + LEAST_NOISE;
        let amplitude = weights.pop().unwrap_or(1.0);
        Self {
            trend_weights: weights.split_off(features),
            feature_weights: weights,
            amplitude,
            noise,
        }
    }

    pub(super) fn covariance(&self, a: &Point, b: &Point) -> f64 {
        let gaps = itertools::izip!(&self.feature_weights, &a.features, &b.features);
        let square: f64 = gaps
            .map(|(weight, &a, &b)| weight * f64::from(gap(a, b)))
            .sum();
        self.amplitude * correlation(square.sqrt()).value + self.trend_covariance(a, b)
    }

    fn trend_covariance(&self, a: &Point, b: &Point) -> f64 {
        itertools::izip!(&self.trend_weights, &a.trends, &b.trends)
            .map(|(weight, a, b)| weight * f64::from(a * b))
            .sum()
    }
}

/// The squared difference, capped at 1 so that a feature of whole numbers means "equal or not".
#[inline(always)]
pub(super) fn gap(a: f32, b: f32) -> f32 {
    let square = (a - b) * (a - b);
    if square < 1.0 { square } else { 1.0 }
}

pub(super) struct Correlation<T> {
    pub(super) value: T,
    /// The derivative by the squared distance.
    pub(super) slope: T,
}

/// The correlation at a distance.
///
/// This is Matérn 3/2, `(1 + sr) exp(-sr)`, averaged over a gamma-distributed `s` of mean 1. The
/// average is a rational function, so it vectorises and gives the same bits everywhere.
#[inline(always)]
pub(super) fn correlation<T>(distance: T) -> Correlation<T>
where
    T: Copy + From<f32> + Add<Output = T> + Mul<Output = T> + Div<Output = T>,
{
    let base = T::from(SHAPE) / (T::from(SHAPE) + distance);
    let second = base * base;
    let eighth = (second * second) * (second * second);
    Correlation {
        value: eighth * (T::from(1.0) + distance * base),
        slope: T::from(-0.5 * (SHAPE + 1.0) / SHAPE) * eighth * second,
    }
}
