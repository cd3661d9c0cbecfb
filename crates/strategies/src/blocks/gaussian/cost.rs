//! Weighs what an evaluation costs, after the expected improvement per second of Snoek et al.
//! (2012).

use itertools::Itertools;
use tunelab_records::median;

use crate::blocks::history::History;

/// A cost counts as at most so many times below or above the median. Otherwise variants that fail
/// at once would look like bargains.
const SPREAD: f64 = 4.0;

/// For each of some trials, what its cost takes from the logarithm of a merit.
///
/// At first merit is divided by the square of the cost, since cheap results also teach the model.
/// By the end of the budget it is divided by the cost itself.
pub(super) fn penalties(
    history: &History,
    numbers: &[Option<usize>],
    progress: f64,
) -> Vec<Option<f64>> {
    let costs = numbers
        .iter()
        .map(|number| number.map(|number| history.visits()[number].cost_s))
        .collect_vec();
    let usual = median(costs.iter().flatten().copied().filter(|&cost| cost > 0.0)).unwrap_or(1.0);
    let penalty =
        |cost: f64| (2.0 - progress) * libm::log((cost / usual).clamp(1.0 / SPREAD, SPREAD));
    costs.into_iter().map(|cost| cost.map(penalty)).collect()
}
