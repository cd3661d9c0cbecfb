//! What a model expects before it has any result. Slopes are in normal scores, and results soon
//! overrule them.

use tunelab_search::Generator;
use tunelab_space::{Configuration, Space};

use super::features::{Addend, Sum, scale, unroundness};
use super::transfer::Opinion;
use crate::blocks::axes::{Axes, Axis};

const CONSTANT_LOG_VARIANCE: f64 = -1.0;
const ROUND_LOG_VARIANCE: f64 = -1.0;
const EXTREME_LOG_VARIANCE: f64 = -1.5;
const SWITCHED_LOG_VARIANCE: f64 = -3.0;
/// Up to here a number is more likely a count of repetitions than a size that hardware must divide.
const LARGEST_COUNT: u64 = 8;
/// The configurations that a trend's usual value is estimated from.
const CENTRING_DRAWS: usize = 64;
const OPINION_SLOPE: f64 = 0.7;
const OPINION_LOG_VARIANCE: f64 = -2.0;
const OPINION_LOG_WEIGHT: f64 = -1.0;
/// How much more a prior's differences count among its best configurations than among its worst.
const OPINION_BEND: f64 = 0.25;

/// A number that scores may be linear in. The model learns the slope.
///
/// One slope that many parameters share is learned from a few results, long before each parameter's
/// own effect is known.
pub struct Trend {
    pub(super) of: Box<dyn Fn(&Configuration) -> f32 + Send + Sync>,
    /// The slope that results are expected to show.
    slope: f64,
    /// What takes its place for a probe.
    probing_slope: Option<f64>,
    /// The logarithm of the slope's variance.
    pub(super) log_variance: f64,
    /// The logarithm of its expected weight, if the number is a feature too.
    pub(super) log_weight: Option<f64>,
}

impl Trend {
    /// A trend in `of`, whose slope is believed to be within about `deviation` of 0.
    pub fn new(of: impl Fn(&Configuration) -> f32 + Send + Sync + 'static, deviation: f64) -> Self {
        Self::with_log_variance(of, 2.0 * libm::log(deviation.max(f64::MIN_POSITIVE)))
    }

    /// Expects this slope until results say otherwise. A positive one makes large numbers worse.
    #[must_use]
    pub fn expecting(mut self, slope: f64) -> Self {
        self.slope = slope;
        self
    }

    /// Assumes this slope for *probes*: every second one of the proposals that are made together
    /// before there is any result. It has no say once there is one.
    #[must_use]
    pub fn probing_with(mut self, slope: f64) -> Self {
        self.probing_slope = Some(slope);
        self
    }

    /// How many whole numbers above 8 are not powers of two, if that can differ.
    pub fn unround(space: &Space) -> Option<Self> {
        let by_step = |axis: &Axis| unroundness(axis, LARGEST_COUNT);
        Self::shared(space, by_step, ROUND_LOG_VARIANCE)
    }

    /// How far the ordered parameters are from the middles of their lists, if there are any.
    pub fn extreme(space: &Space) -> Option<Self> {
        let by_step = |axis: &Axis| {
            let offsets = scale(axis)?.into_iter().map(|at| 2.0 * at - 1.0);
            Some(offsets.map(|offset| offset * offset).collect())
        };
        Self::shared(space, by_step, EXTREME_LOG_VARIANCE)
    }

    /// How many parameters with two values have the higher one, if there are any.
    pub fn switched_on(space: &Space) -> Option<Self> {
        let by_step = |axis: &Axis| (axis.steps() == 2).then(|| vec![-1.0, 1.0]);
        Self::shared(space, by_step, SWITCHED_LOG_VARIANCE)
    }

    /// The slope of one switch or ordered parameter, as one of `count` that together explain about all of the scores.
    pub(super) fn along(axis: &Axis, count: usize) -> Option<Self> {
        let by_step = match axis.steps() {
            2 => vec![-1.0, 1.0],
            _ => scale(axis)?.into_iter().map(|at| 2.0 * at - 1.0).collect(),
        };
        let sum = Sum(vec![Addend {
            axis: axis.clone(),
            by_step,
        }]);
        Some(Self::with_log_variance(
            move |configuration| sum.of(configuration),
            -libm::log(count as f64),
        ))
    }

    pub(super) fn slope(&self, is_probing: bool) -> f64 {
        match self.probing_slope {
            Some(slope) if is_probing => slope,
            _ => self.slope,
        }
    }

    pub(super) fn constant() -> Self {
        Self::with_log_variance(|_| 1.0, CONSTANT_LOG_VARIANCE)
    }

    fn with_log_variance(
        of: impl Fn(&Configuration) -> f32 + Send + Sync + 'static,
        log_variance: f64,
    ) -> Self {
        Self {
            of: Box::new(of),
            slope: 0.0,
            probing_slope: None,
            log_variance,
            log_weight: None,
        }
    }

    /// The sum of what each axis adds, less its usual value. Its spread does not grow with the axes.
    fn shared(
        space: &Space,
        by_step: impl Fn(&Axis) -> Option<Vec<f32>>,
        log_variance: f64,
    ) -> Option<Self> {
        let mut addends = Vec::new();
        for axis in Axes::new(space).iter() {
            if let Some(by_step) = by_step(axis) {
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
        let generator = &mut Generator::new(0);
        let drawn = (0..CENTRING_DRAWS).map(|_| sum.of(&space.sample(generator)));
        let usual = drawn.sum::<f32>() / CENTRING_DRAWS as f32;
        let of = move |configuration: &Configuration| (sum.of(configuration) - usual) / norm;
        Some(Self::with_log_variance(of, log_variance))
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
            probing_slope: None,
            log_variance: OPINION_LOG_VARIANCE + libm::log(share),
            log_weight: Some(OPINION_LOG_WEIGHT + libm::log(share)),
        }
    }
}
