//! The distribution of Wilcoxon's sum of signed ranks.

use statrs::distribution::{ContinuousCDF, Normal};

use super::Ranks;

/// Up to so many pairs that differ, the tail is exact, with ties too.
const EXACT_UP_TO: usize = 25;

/// The chance that the ranks which get a plus by the toss of a coin add up to at most `sum`.
pub(super) fn tail(ranked: &Ranks, sum: f64) -> f64 {
    if ranked.ranks.len() <= EXACT_UP_TO {
        return exact_tail(&ranked.ranks, sum);
    }
    let count = ranked.ranks.len() as f64;
    let mean = count * (count + 1.0) / 4.0;
    let variance = mean * (2.0 * count + 1.0) / 6.0 - ranked.ties / 48.0;
    Normal::standard().cdf((sum + 0.5 - mean) / variance.sqrt())
}

/// Tied ranks can end in a half, so all is counted in halves.
fn exact_tail(ranks: &[f64], sum: f64) -> f64 {
    let most = (2.0 * sum) as usize;
    let mut ways = vec![0.0; most + 1];
    ways[0] = 1.0;
    for rank in ranks {
        let halves = (2.0 * rank) as usize;
        for total in (halves..=most).rev() {
            ways[total] += ways[total - halves];
        }
    }
    ways.iter().sum::<f64>() / 2_f64.powi(ranks.len() as i32)
}
