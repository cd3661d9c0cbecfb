//! Acquisition functions: the merit of evaluating a configuration, given its prediction.
//!
//! Scores are minimised, `best` is the least so far, and a greater merit is better.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::LazyLock;

use super::prediction::Prediction;

/// The table covers so many standard deviations on each side.
const REACH: f32 = 12.0;
const ENTRIES_PER_DEVIATION: f32 = 64.0;

/// How far a standard normal number is expected to fall below each bound. It is needed for every
/// candidate.
static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let bounds = (0..=(2.0 * REACH * ENTRIES_PER_DEVIATION) as u16)
        .map(|entry| f32::from(entry) / ENTRIES_PER_DEVIATION - REACH);
    let exact = |z: f64| z * share_below(z) + libm::exp(-0.5 * z * z) / TAU.sqrt();
    bounds.map(|bound| exact(bound.into()) as f32).collect()
});

/// How far the score is expected to fall below `best` (Jones, Schonlau and Welch, 1998).
///
/// It is read from a table, in single precision.
pub fn expected_improvement(prediction: Prediction, best: f64) -> f64 {
    let lead = best as f32 - prediction.mean as f32;
    let deviation = prediction.deviation as f32;
    let place = ((lead / deviation).max(-REACH) + REACH) * ENTRIES_PER_DEVIATION;
    let Some([below, above, ..]) = TABLE.get(place as usize..) else {
        // Beyond the table the improvement is certain.
        return lead.into();
    };
    let fraction = place - place as u32 as f32;
    (deviation * (below + (above - below) * fraction)).into()
}

/// The probability that the score is below `best` (Kushner, 1964).
pub fn probability_of_improvement(prediction: Prediction, best: f64) -> f64 {
    if prediction.deviation == 0.0 {
        return f64::from(prediction.mean < best);
    }
    share_below((best - prediction.mean) / prediction.deviation)
}

/// The score that lies `width` deviations below the mean, negated (Srinivas et al., 2010).
pub fn confidence_bound(prediction: Prediction, width: f64) -> f64 {
    width * prediction.deviation - prediction.mean
}

/// The standard normal distribution function.
fn share_below(bound: f64) -> f64 {
    0.5 * libm::erfc(-bound / SQRT_2)
}
