//! Compares samples two at a time.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Ranks, signed_ranks};

/// Up to this size of the smaller sample, and without ties, the p-value is exact, as in SciPy.
const EXACT_UP_TO: usize = 8;

/// A two-sided test on ranks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RankTest {
    /// Vargha and Delaney's A: how often the first sample's value is the larger, with ties as halves.
    pub(crate) effect: f64,
    pub(crate) p_value: f64,
    /// Whether the ranks lean towards the first sample.
    pub(crate) favours_first: bool,
}

impl RankTest {
    /// For independent samples, of which neither may be empty.
    pub(crate) fn mann_whitney(first: &[f64], second: &[f64]) -> Self {
        let Ranks { ranks, ties } = Ranks::of(&[first, second].concat());
        let size = first.len() as f64;
        let total = ranks.len() as f64;
        let pairs = size * second.len() as f64;
        let wins = ranks[..first.len()].iter().sum::<f64>() - size * (size + 1.0) / 2.0;
        let fewer = wins.min(pairs - wins);
        let small = first.len().min(second.len());
        let large = first.len().max(second.len());
        let tail = if small <= EXACT_UP_TO && ties == 0.0 {
            exact_tail(small, large, fewer as usize)
        } else {
            let variance = pairs / 12.0 * (total + 1.0 - ties / (total * (total - 1.0)));
            Normal::standard().cdf((fewer + 0.5 - pairs / 2.0) / variance.max(0.0).sqrt())
        };
        Self {
            effect: wins / pairs,
            p_value: (2.0 * tail).min(1.0),
            favours_first: wins > pairs / 2.0,
        }
    }

    /// For pairs, of which there must be one. Equal ones say nothing, and A is taken within the pairs.
    pub(crate) fn wilcoxon(first: &[f64], second: &[f64]) -> Self {
        let differences = first.iter().zip(second).map(|(one, other)| one - other);
        let differences = differences
            .filter(|&difference| difference != 0.0)
            .collect_vec();
        let ranked = Ranks::of(&differences.iter().map(|each| each.abs()).collect_vec());
        let mut above = 0.0;
        let mut below = 0.0;
        for (difference, rank) in differences.iter().zip(&ranked.ranks) {
            if *difference > 0.0 {
                above += rank;
            } else {
                below += rank;
            }
        }
        let net_wins: f64 = differences.iter().map(|each| each.signum()).sum();
        Self {
            effect: 0.5 + 0.5 * net_wins / first.len() as f64,
            p_value: (2.0 * signed_ranks::tail(&ranked, f64::min(above, below))).min(1.0),
            favours_first: above > below,
        }
    }

    /// The same test with the samples swapped.
    pub(crate) fn reversed(self) -> Self {
        Self {
            effect: 1.0 - self.effect,
            favours_first: !self.favours_first,
            ..self
        }
    }

    /// Vargha and Delaney's word for the size of an effect.
    pub(crate) fn magnitude_of(effect: f64) -> &'static str {
        match effect.max(1.0 - effect) {
            ..0.56 => "negligible",
            ..0.64 => "small",
            ..0.71 => "medium",
            _ => "large",
        }
    }
}

/// The chance of at most `wins`, from the coefficients of the Gaussian binomial.
fn exact_tail(small: usize, large: usize, wins: usize) -> f64 {
    let mut ways = vec![0.0; wins + 1];
    ways[0] = 1.0;
    let mut orders = 1.0;
    for step in 1..=small {
        for power in (large + step..=wins).rev() {
            ways[power] -= ways[power - large - step];
        }
        for power in step..=wins {
            ways[power] += ways[power - step];
        }
        orders *= (large + step) as f64 / step as f64;
    }
    ways.iter().sum::<f64>() / orders
}

/// Holm's adjustment of a family of p-values, in their order.
pub(crate) fn holm(p_values: &[f64]) -> Vec<f64> {
    let order = (0..p_values.len()).sorted_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (smaller, index) in order.enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - smaller) as f64);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}
