//! What changes in a space of many parameters, of which few are expected to matter.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use tunelab_search::Context;
use tunelab_space::{Configuration, Space};

use crate::blocks::axes::Axes;
use crate::blocks::candidates::LEADERS;
use crate::blocks::history::History;

/// The model's usual length scales suit up to so many free parameters.
const FEW: f64 = 16.0;
/// The factor on each prediction's deviation. Most parameters have been tried in few combinations.
pub(super) const BOLDNESS: f64 = 1.5;
const OFFSPRING: usize = 64;
/// The most of its parameters that an offspring has changed at random.
const MOST_MUTATED: f64 = 0.7;

/// How many times more free parameters a space has than [`FEW`], if it has more.
///
/// Parameters that constraints tie together count for no more than the bits of the space's size.
pub(super) fn excess(space: &Space, axes: &Axes) -> Option<f64> {
    let bits = space.count().map_or(u64::MAX, |count| count.bits());
    let free = bits.min(axes.len() as u64) as f64;
    (free > FEW).then_some(free / FEW)
}

/// Crosses of the best result with other good ones, with anything from one to most of the parameters changed.
///
/// Random configurations are far from every result, and neighbours try only one parameter at a time.
pub(super) fn offspring(
    axes: &Axes,
    history: &History,
    context: &mut Context,
) -> Vec<Configuration> {
    let leaders = history
        .ranked()
        .take(LEADERS)
        .filter(|visit| visit.loss.is_finite());
    let mut parents = leaders
        .map(|visit| visit.configuration.clone())
        .collect_vec();
    if parents.is_empty() {
        parents.extend(context.pending().first().cloned());
    }
    let child = |_| {
        let generator = context.generator();
        let other = parents.choose(generator)?;
        let mutations = libm::pow(MOST_MUTATED * axes.len() as f64, generator.random());
        let positions = axes.offspring([&parents[0], other], mutations, generator);
        Some(context.space().repair(&positions))
    };
    (0..OFFSPRING).filter_map(child).collect()
}
