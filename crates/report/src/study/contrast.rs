//! Differences between strategies, run by run where they share their seeds.

use indexmap::IndexMap;
use itertools::Itertools;

use super::problem::StudiedProblem;
use crate::statistics::{Mean, RankTest};

/// A strategy of the study, and the factor that its AUC counts with.
pub(crate) type Term = (usize, f64);

/// By how much one strategy's AUC is above another's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub(crate) mean: Mean,
    /// Vargha and Delaney's A.
    pub(crate) effect: f64,
    /// Whether the runs were compared seed by seed, on any problem.
    pub(crate) is_paired: bool,
}

impl Difference {
    /// On one problem, if both have runs there.
    pub(crate) fn on(problem: &StudiedProblem, first: usize, second: usize) -> Option<Self> {
        let mean = contrast(problem, &[(first, 1.0), (second, -1.0)])?;
        let [one, other] = [first, second].map(|strategy| &problem.entries[strategy]);
        Some(Self {
            mean,
            effect: one.test_against(other).effect,
            is_paired: one.is_paired_with(other),
        })
    }

    /// Each problem weighs the same.
    pub(crate) fn pooled(parts: &[Self]) -> Option<Self> {
        Some(Self {
            mean: Mean::pooled(parts.iter().map(|part| part.mean))?,
            effect: Mean::of(parts.iter().map(|part| part.effect)).value,
            is_paired: parts.iter().any(|part| part.is_paired),
        })
    }

    pub(crate) fn magnitude(self) -> &'static str {
        RankTest::magnitude_of(self.effect)
    }
}

/// A weighted sum of strategies' mean AUCs on a problem, if they all have runs there.
///
/// Runs with the same seed depend on each other, so they are summed before their variance is taken.
pub(crate) fn contrast(problem: &StudiedProblem, terms: &[Term]) -> Option<Mean> {
    let mut groups = IndexMap::<_, Vec<f64>>::new();
    for &(strategy, weight) in terms {
        let entry = &problem.entries[strategy];
        if entry.runs.is_empty() {
            return None;
        }
        let sums = groups
            .entry((entry.seed_key, &entry.repeats))
            .or_insert_with(|| vec![0.0; entry.areas.len()]);
        for (sum, area) in sums.iter_mut().zip_eq(&entry.areas) {
            *sum += weight * area;
        }
    }
    let means = groups.values().map(|sums| Mean::of(sums.iter().copied()));
    Some(means.fold(Mean::default(), |total, mean| total.plus(1.0, mean)))
}
