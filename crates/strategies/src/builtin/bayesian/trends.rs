//! What a model expects before it has any result. Slopes are in normal scores, and results soon
//! overrule them.

use tunelab_space::{Configuration, Space};

use super::features::{Addend, Sum, unroundness};
use super::transfer::Opinion;
use crate::common::axes::Axes;

const CONSTANT_LOG_VARIANCE: f64 = -1.0;
const ROUND_SLOPE: f64 = 0.7;
const ROUND_LOG_VARIANCE: f64 = -1.5;
/// Up to here a number is more likely a count of repetitions than a size that hardware must divide.
const LARGEST_COUNT: u64 = 8;
const OPINION_SLOPE: f64 = 0.7;
const OPINION_LOG_VARIANCE: f64 = -2.0;
const OPINION_LOG_WEIGHT: f64 = -1.0;
/// How much more a prior's differences count among its best configurations than among its worst.
const OPINION_BEND: f64 = 0.25;

/// A number that scores may be linear in.
pub(super) struct Trend {
    pub(super) of: Box<dyn Fn(&Configuration) -> f32>,
    /// The slope expected before any result.
    pub(super) slope: f64,
    /// The logarithm of the slope's variance.
    pub(super) log_variance: f64,
    /// The logarithm of its expected weight, if the number is a feature too.
    pub(super) log_weight: Option<f64>,
}

impl Trend {
    pub(super) fn constant() -> Self {
        Self {
            of: Box::new(|_| 1.0),
            slope: 0.0,
            log_variance: CONSTANT_LOG_VARIANCE,
            log_weight: None,
        }
    }

    /// Hardware comes in powers of two, so other sizes are expected to be a little slower.
    pub(super) fn unround(space: &Space, axes: &Axes) -> Option<Self> {
        let mut addends = Vec::new();
        for axis in axes.iter() {
            if let Some(by_step) = unroundness(space, axis, LARGEST_COUNT) {
                addends.push(Addend {
                    axis: axis.clone(),
                    by_step,
                });
            }
        }
        if addends.is_empty() {
            return None;
        }
        let norm = (addends.len() as f32).sqrt();
        let sum = Sum(addends);
        Some(Self {
            of: Box::new(move |configuration| sum.of(configuration) / norm),
            slope: ROUND_SLOPE,
            log_variance: ROUND_LOG_VARIANCE,
            log_weight: None,
        })
    }

    /// What was fast elsewhere is expected to be fast here. All `opinions` share one slope at
    /// first.
    pub(super) fn opinion(opinion: Opinion, opinions: usize) -> Self {
        let share = 1.0 / opinions as f64;
        let bend =
            |score: f32| (-libm::expm1(-OPINION_BEND * f64::from(score)) / OPINION_BEND) as f32;
        Self {
            of: Box::new(move |configuration| bend(opinion.score(configuration))),
            slope: OPINION_SLOPE * share,
            log_variance: OPINION_LOG_VARIANCE + libm::log(share),
            log_weight: Some(OPINION_LOG_WEIGHT + libm::log(share)),
        }
    }
}
