//! What random search without replacement is expected to reach, worked out from the whole recording.

use itertools::Itertools;
use tunelab_records::Recording;
use tunelab_records::journal::ProblemResults;
use tunelab_records::score::{ProgressAxis, RunPosition, Scale};

/// A chance below which further terms cannot change the sum.
const NEGLIGIBLE: f64 = 1e-13;

/// The number of slices by which an area over time is summed.
const SLICES: u32 = 1000;

/// The AUC that random search is expected to have over so many evaluations of a recording, unless nothing works in it or it has several objectives.
pub fn random_search_auc(recording: &Recording, evaluations: usize) -> Option<f64> {
    if recording.objective().has_front() {
        return None;
    }
    let values = recording.ranked_values();
    let scale = Scale::of_values(recording.objective(), values.iter().copied())?;
    let best_first = values
        .iter()
        .map(|&value| scale.quality(value))
        .collect_vec();
    let size = recording.rows().len();
    let draws = 1..=evaluations.min(size);
    Some(
        draws
            .clone()
            .map(|draws| expected_best(&best_first, size, draws))
            .sum::<f64>()
            / draws.count() as f64,
    )
}

/// The expected quality after each number of evaluations.
#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    expected: Vec<f64>,
    /// The mean seconds of an evaluation, where they alone drive the clock.
    pace: Option<f64>,
}

impl Baseline {
    /// The baseline as far as `end` on both axes.
    pub(super) fn new(problem: &ProblemResults, scale: Scale, end: RunPosition) -> Self {
        let values = problem
            .rows
            .iter()
            .filter_map(|row| problem.plan.objective.value(&row.measurement));
        let best_first = values
            .map(|value| scale.quality(value))
            .sorted_by(|a, b| b.total_cmp(a))
            .collect_vec();
        let size = problem.rows.len();
        let mean_cost = problem
            .rows
            .iter()
            .map(|row| row.measurement.cost.total())
            .sum::<f64>()
            / size as f64;
        let plan = &problem.plan;
        let has_recorded_clock =
            plan.in_flight <= 1 && plan.machine.is_none() && plan.noise.is_none();
        let pace = (mean_cost > 0.0 && has_recorded_clock).then_some(mean_cost);
        let draws_in_time = pace.map_or(0.0, |pace| end.seconds / pace);
        let most = end.evaluations.max(draws_in_time).ceil() as usize;
        let expected = (0..=most.min(size))
            .map(|draws| expected_best(&best_first, size, draws))
            .collect();
        Self { expected, pace }
    }

    /// Exact over evaluations. Over time, each evaluation is taken to cost the mean.
    pub(crate) fn at(&self, axis: ProgressAxis, position: f64) -> Option<f64> {
        let draws = match axis {
            ProgressAxis::Evaluations => position,
            ProgressAxis::Launches => return None,
            // On average, half an evaluation is under way.
            ProgressAxis::Seconds => (position / self.pace? - 0.5).max(0.0),
        };
        let after = |draws: f64| self.expected[(draws as usize).min(self.expected.len() - 1)];
        Some(after(draws) + draws.fract() * (after(draws.ceil()) - after(draws)))
    }

    /// The counterpart of a run's area.
    pub(crate) fn area(&self, axis: ProgressAxis, end: f64) -> Option<f64> {
        let count = match axis {
            ProgressAxis::Evaluations | ProgressAxis::Launches => end as u32,
            ProgressAxis::Seconds => SLICES,
        };
        let position = |index: u32| match axis {
            ProgressAxis::Evaluations | ProgressAxis::Launches => f64::from(index) + 1.0,
            ProgressAxis::Seconds => (f64::from(index) + 0.5) * (end / f64::from(SLICES)),
        };
        let heights = (0..count).map(|index| self.at(axis, position(index)));
        Some(heights.sum::<Option<f64>>()? / f64::from(count))
    }
}

/// The mean of the best of `draws` among `size` configurations, of which those not listed fail.
fn expected_best(best_first: &[f64], size: usize, draws: usize) -> f64 {
    let mut sum = 0.0;
    let mut all_missed = 1.0;
    for (better, quality) in best_first.iter().enumerate() {
        let chance_of_being_best = all_missed * draws as f64 / (size - better) as f64;
        sum += chance_of_being_best * quality;
        all_missed -= chance_of_being_best;
        if all_missed < NEGLIGIBLE {
            break;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expectation_is_the_mean_over_all_draws() {
        let with_failures = [1.0, 0.8, 0.8, 0.5, 0.3, 0.1, 0.0, 0.0, 0.0];
        for draws in 0..=with_failures.len() {
            let bests = with_failures.into_iter().combinations(draws);
            let bests = bests
                .map(|drawn| drawn.into_iter().fold(0.0, f64::max))
                .collect_vec();
            let mean = bests.iter().sum::<f64>() / bests.len() as f64;
            assert!(
                (expected_best(&with_failures[..6], 9, draws) - mean).abs() < 1e-12,
                "{draws} draws"
            );
        }
    }
}
