//! The budget rule of Willemsen et al. (2024), as `autotuning_methodology` 1.1.0 applies it.

use itertools::Itertools;

use crate::budget::Budget;
use crate::measurement::{Measurement, median};
use crate::objective::Objective;
use crate::recording::Recording;

/// Where the scored range starts.
const START_PERCENTILE: f64 = 0.01;

/// Runs go on a little past the scored range.
const MARGIN: f64 = 1.1;

/// Why the community's budget rule gives no budget.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CommunityError {
    /// The percentile is out of range.
    #[error("the community's percentile must be above {START_PERCENTILE} and at most 1, not {0}")]
    Percentile(f64),
    /// There is nothing to search for.
    #[error(
        "the community's budget rule needs successful configurations that differ in their objective"
    )]
    NoSpread,
}

/// The part of a search that the community's method scores, in evaluations of random search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CommunityRange {
    /// Where scoring starts.
    pub first: usize,
    /// Where scoring ends.
    pub last: usize,
    /// The median cost of an evaluation in seconds, which turns both into times.
    pub median_cost_s: f64,
}

impl CommunityRange {
    /// The range that ends when random search has come `percentile` of the way from the median to the optimum.
    pub fn new<'a>(
        objective: &Objective,
        measurements: impl Iterator<Item = &'a Measurement> + Clone,
        percentile: f64,
    ) -> Result<Self, CommunityError> {
        if !(percentile > START_PERCENTILE && percentile <= 1.0) {
            return Err(CommunityError::Percentile(percentile));
        }
        let losses = measurements
            .clone()
            .filter_map(|measurement| objective.loss(measurement));
        let worst_first = losses.sorted_by(|a, b| b.total_cmp(a)).collect_vec();
        let draws =
            |percentile| draws_needed(&worst_first, percentile).ok_or(CommunityError::NoSpread);
        let mut first = draws(START_PERCENTILE)?;
        let mut last = draws(percentile)?;
        let is_narrow = last < first + 2;
        if is_narrow && first == 0 {
            last += 2;
        } else if is_narrow {
            first -= 1;
            last += 1;
        }
        let median_cost_s =
            median(measurements.map(|measurement| measurement.cost.total())).unwrap_or(0.0);
        Ok(Self {
            first,
            last,
            median_cost_s,
        })
    }
}

/// How many evaluations random search is expected to need, unless all losses are equal.
fn draws_needed(worst_first: &[f64], percentile: f64) -> Option<usize> {
    let best = *worst_first.last()?;
    let typical = median(worst_first.iter().copied())?;
    let target = best + (1.0 - percentile) * (typical - best);
    let mut index = worst_first.partition_point(|&loss| loss > target);
    if percentile < 1.0 && worst_first[index] == best {
        index = index.checked_sub(1)?;
    }
    Some(index.div_ceil(worst_first.len() + 1 - index))
}

impl Recording {
    /// The community's budget both in evaluations and in seconds; a run is meant to get one of the two.
    ///
    /// The usual percentile is 0.95. A recording without costs gives no seconds.
    pub fn community_budget(&self, percentile: f64) -> Result<Budget, CommunityError> {
        let measurements = self.rows().iter().map(|(_, measurement)| measurement);
        let range = CommunityRange::new(self.objective(), measurements, percentile)?;
        let evaluations = MARGIN * range.last as f64;
        let seconds = evaluations * range.median_cost_s;
        Ok(Budget {
            launches: None,
            evaluations: Some((evaluations.ceil() as usize).min(self.rows().len())),
            seconds: (seconds > 0.0).then_some(seconds),
            target: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(
        times: impl IntoIterator<Item = u32>,
        percentile: f64,
    ) -> Result<(usize, usize), CommunityError> {
        let measurements = times
            .into_iter()
            .map(|time| Measurement::timed([time.into()]))
            .collect_vec();
        CommunityRange::new(&Objective::default(), measurements.iter(), percentile)
            .map(|range| (range.first, range.last))
    }

    #[test]
    fn the_range_ends_where_random_search_reaches_the_target() {
        // The target is 1 + 0.05 * 49.5, which 97 of 100 values miss: 97 / 4 draws.
        assert_eq!(range(1..=100, 0.95), Ok((1, 25)));
        assert_eq!(range(1..=100, 1.0), Ok((1, 50)));
    }

    #[test]
    fn a_narrow_range_is_widened() {
        assert_eq!(range(1..=100, 0.02), Ok((0, 3)));
        assert_eq!(range([1, 2], 0.95), Ok((0, 2)));
    }

    #[test]
    fn what_has_no_range_is_refused() {
        assert_eq!(range([], 0.95), Err(CommunityError::NoSpread));
        assert_eq!(range([3, 3, 3], 0.95), Err(CommunityError::NoSpread));
        assert_eq!(range(1..=100, 95.0), Err(CommunityError::Percentile(95.0)));
    }
}
