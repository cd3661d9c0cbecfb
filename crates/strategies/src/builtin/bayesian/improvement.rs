//! Expected improvement (Jones, Schonlau and Welch, 1998).

use std::f64::consts::{SQRT_2, TAU};
use std::sync::LazyLock;

/// The table covers so many standard deviations on each side.
const REACH: f32 = 12.0;
const ENTRIES_PER_DEVIATION: f32 = 64.0;

/// How far a standard normal number is expected to fall below each bound. It is needed for every
/// candidate.
static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let bounds = (0..=(2.0 * REACH * ENTRIES_PER_DEVIATION) as u16)
        .map(|entry| f32::from(entry) / ENTRIES_PER_DEVIATION - REACH);
    let exact = |z: f64| z * 0.5 * libm::erfc(-z / SQRT_2) + libm::exp(-0.5 * z * z) / TAU.sqrt();
    bounds.map(|bound| exact(bound.into()) as f32).collect()
});

/// How far a normal result is expected to fall below `best`.
pub(super) fn expected_improvement(best: f32, mean: f32, deviation: f32) -> f32 {
    let place = (((best - mean) / deviation).max(-REACH) + REACH) * ENTRIES_PER_DEVIATION;
    let Some([below, above, ..]) = TABLE.get(place as usize..) else {
        // Beyond the table the improvement is certain.
        return best - mean;
    };
    let fraction = place - place as u32 as f32;
    deviation * (below + (above - below) * fraction)
}
