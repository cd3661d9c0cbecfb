//! The rule for timing, for launches that Python makes.

use pyo3::prelude::*;
use tunelab_device::{Timing, ToBeat, launches_per_sample};

/// The milliseconds between two ticks of the coarsest clock among the GPUs that Triton runs on.
const TICK: f64 = 0.001;
/// Each launch follows a flush of the cache, which takes far longer than a short kernel.
const MOST_LAUNCHES_PER_SAMPLE: usize = 8;

/// The samples of a variant in milliseconds, and whether they were cut short. `launch(n)` gives the mean of `n` launches.
///
/// `checked` is the least that the checked launch has taken. At one of many sizes there are only a few samples.
#[pyfunction]
pub(crate) fn sample_launches(
    launch: &Bound<'_, PyAny>,
    checked: f64,
    best_time: Option<f64>,
    is_one_of_many: bool,
) -> PyResult<(Vec<f64>, bool)> {
    // The launches hold up the caller's own program, so there are fewer than for a problem file.
    let timing = Timing {
        min_launches: 3,
        max_launches: if is_one_of_many { 3 } else { 16 },
        max_seconds: 0.004,
        ..Timing::default()
    };
    let mean_of = |count: usize| launch.call1((count,))?.extract::<f64>();
    let best = best_time.map(|time| ToBeat {
        time,
        decides: true,
        is_one_of_many,
    });
    if best.is_some_and(|best| best.is_lost_at_once(checked)) {
        return Ok((vec![checked], true));
    }
    let first = mean_of(1)?;
    let count = launches_per_sample(first, TICK).min(MOST_LAUNCHES_PER_SAMPLE);
    timing.sample(first, best, || mean_of(count))
}
