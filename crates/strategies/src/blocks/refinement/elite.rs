//! Draws from a normal distribution that is fitted to the best results. Noise and ripples average out in it.

use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use tunelab_search::Context;
use tunelab_space::Configuration;

use super::ranges::{active_in, moved, share_in};
use crate::blocks::axes::Axes;
use crate::blocks::history::History;

/// The best fifth of the results count, within these bounds.
const FEWEST: usize = 4;
const MOST: usize = 16;

/// Its other parameters are those of one of the best results.
pub(super) fn draw(axes: &Axes, history: &History, context: &mut Context) -> Option<Configuration> {
    let results = history.visits().len();
    let count = results.div_ceil(5).clamp(FEWEST, MOST);
    let best = history
        .ranked()
        .take(count)
        .filter(|visit| visit.loss.is_finite());
    let elite = best.map(|visit| &visit.configuration).collect_vec();
    let generator = context.generator();
    let toward_best = generator.random::<f64>().powi(2);
    let base = *elite.get((toward_best * elite.len() as f64) as usize)?;

    let mut moves = Vec::new();
    for axis in active_in(axes, base) {
        // The weights are those of CMA-ES.
        let weighted = |(rank, member): (usize, &&Configuration)| {
            Some((
                libm::log((count as f64 + 0.5) / (rank as f64 + 1.0)),
                share_in(axis, member)?,
            ))
        };
        let members = elite.iter().enumerate().filter_map(weighted).collect_vec();
        let total: f64 = members.iter().map(|(weight, _)| weight).sum();
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            members
                .iter()
                .map(|&(weight, share)| weight * term(share))
                .sum::<f64>()
                / total
        };
        let mean = mean_of(&|share| share);
        let deviation = mean_of(&|share| (share - mean).powi(2))
            .sqrt()
            .max(0.5 / results as f64);
        let drawn = mean + deviation * generator.sample::<f64, _>(StandardNormal);
        moves.push((axis, drawn - share_in(axis, base)?));
    }
    moved(base, moves, context)
}
