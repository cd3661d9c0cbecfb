//! Compares strategies across problems by their ranks (Demšar, 2006).

use itertools::Itertools;
use statrs::distribution::{ChiSquared, Continuous, ContinuousCDF, Normal};

use super::{LEVEL, Ranks};

/// Friedman's test, with Nemenyi's critical difference.
#[derive(Clone, Debug)]
pub(crate) struct Friedman {
    /// Each strategy's mean rank; 1 is the highest score.
    pub(crate) mean_ranks: Vec<f64>,
    pub(crate) statistic: f64,
    pub(crate) p_value: f64,
    /// Mean ranks further apart than this differ significantly.
    pub(crate) critical_difference: f64,
}

impl Friedman {
    /// Tests a score for each strategy on each problem, given at least two of both.
    pub(crate) fn new(scores_by_problem: &[Vec<f64>]) -> Option<Self> {
        let count = scores_by_problem.get(1)?.len();
        let problems = scores_by_problem.len() as f64;
        let strategies = count as f64;
        let distribution = ChiSquared::new(strategies - 1.0).ok()?;
        let ranked = scores_by_problem
            .iter()
            .map(|scores| Ranks::of(scores))
            .collect_vec();
        let mean_rank = |index: usize| {
            let sum: f64 = ranked.iter().map(|problem| problem.ranks[index]).sum();
            // `Ranks` counts from the lowest score.
            strategies + 1.0 - sum / problems
        };
        let mean_ranks = (0..count).map(mean_rank).collect_vec();
        let ties = ranked.iter().map(|problem| problem.ties).sum::<f64>();
        let untied = 1.0 - ties / (problems * (strategies.powi(3) - strategies));
        let variance = strategies * (strategies + 1.0) / (12.0 * problems);
        let spread = mean_ranks
            .iter()
            .map(|rank| (rank - (strategies + 1.0) / 2.0).powi(2))
            .sum::<f64>();
        let statistic = if untied > 0.0 {
            spread / variance / untied
        } else {
            0.0
        };
        let critical_difference = critical_range(count) * variance.sqrt();
        Some(Self {
            mean_ranks,
            statistic,
            p_value: distribution.sf(statistic),
            critical_difference,
        })
    }
}

/// The range that `count` standard normal values exceed with the chance [`LEVEL`].
fn critical_range(count: usize) -> f64 {
    const STEP: f64 = 0.1;
    const BISECTIONS: usize = 40;
    let normal = Normal::standard();
    let chance_within = |range: f64| {
        let density = |lowest: f64| {
            normal.pdf(lowest)
                * (normal.cdf(lowest + range) - normal.cdf(lowest)).powi(count as i32 - 1)
        };
        let sum: f64 = (-80..=80)
            .map(|index| density(f64::from(index) * STEP))
            .sum();
        count as f64 * STEP * sum
    };
    let mut low = 0.0_f64;
    let mut high = 16.0;
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        if chance_within(middle) < 1.0 - LEVEL {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}
