//! Compares samples two at a time.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Ranks;

/// Up to this size of the smaller sample, and without ties, the p-value is exact, as in SciPy.
const EXACT_UP_TO: usize = 8;

/// The two-sided Mann–Whitney test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MannWhitney {
    /// Vargha and Delaney's A: how often the first sample's value is the larger, with ties as halves.
    pub(crate) effect: f64,
    pub(crate) p_value: f64,
}

impl MannWhitney {
    /// Neither sample may be empty.
    pub(crate) fn new(first: &[f64], second: &[f64]) -> Self {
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
        }
    }

    /// Vargha and Delaney's word for the size of the effect.
    pub(crate) fn magnitude(self) -> &'static str {
        match self.effect.max(1.0 - self.effect) {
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
