//! Ranks with ties.

use itertools::Itertools;

/// The rank of each value, from 1 for the smallest; equal values share the mean of their ranks.
pub(crate) struct Ranks {
    pub(crate) ranks: Vec<f64>,
    /// The sum of `t³ − t` over groups of `t` equal values, by which ties shrink a test's variance.
    pub(crate) ties: f64,
}

impl Ranks {
    pub(crate) fn of(values: &[f64]) -> Self {
        let order = (0..values.len())
            .sorted_unstable_by(|&a, &b| values[a].total_cmp(&values[b]))
            .collect_vec();
        let mut result = Self {
            ranks: vec![0.0; values.len()],
            ties: 0.0,
        };
        let mut below = 0.0;
        for group in order.chunk_by(|&a, &b| values[a] == values[b]) {
            let size = group.len() as f64;
            for &index in group {
                result.ranks[index] = below + (size + 1.0) / 2.0;
            }
            result.ties += size.powi(3) - size;
            below += size;
        }
        result
    }
}
