//! Finds configurations for a model to judge, without listing a large space.
//!
//! Only [`best`] leaves out those that are evaluated or pending.

use rand::seq::IteratorRandom;
use tunelab_search::Context;
use tunelab_space::{Configuration, Space};

use super::axes::Axes;
use super::history::History;

/// The best results whose neighbours are candidates.
pub(super) const LEADERS: usize = 5;
/// Steps from the best candidate to a better neighbour in one proposal.
pub(super) const CLIMBS: usize = 3;
const MOST_NEIGHBOURS: usize = 128;
/// An uncounted space can be slow to sample.
const MOST_UNCOUNTED: usize = 128;

/// Up to `count` uniform draws, or the whole of a space that is no larger.
pub fn drawn(count: usize, context: &mut Context) -> Vec<Configuration> {
    let space = context.space().clone();
    let draws = if space.count().is_some() {
        count
    } else {
        count.min(MOST_UNCOUNTED)
    };
    match space.size() {
        Some(size) if size <= draws => space.iter().collect(),
        _ => (0..draws)
            .map(|_| space.sample(context.generator()))
            .collect(),
    }
}

/// The configurations that differ from `centre` in one parameter, or 128 of them at random.
///
/// Where constraints leave few, one that differs in more is added.
pub fn around(axes: &Axes, centre: &Configuration, context: &mut Context) -> Vec<Configuration> {
    let mut neighbours = context.space().neighbours(centre);
    if neighbours.len() > MOST_NEIGHBOURS {
        return neighbours
            .into_iter()
            .sample(context.generator(), MOST_NEIGHBOURS);
    }
    if neighbours.len() < axes.len() {
        neighbours.extend(axes.new_neighbour(centre, context));
    }
    neighbours
}

/// The `count` configurations that differ from `centre` in the fewest parameters.
///
/// This reaches what [`around`] cannot where parameters only move together, as exclusive switches
/// do. It gives nothing in a space too entangled to count, where the search would be slow.
pub fn closest(count: usize, centre: &Configuration, space: &Space) -> Vec<Configuration> {
    if space.count().is_none() {
        return Vec::new();
    }
    space
        .by_cost_near(centre.positions(), |parameter, position| {
            f64::from(position != centre.positions()[parameter])
        })
        .filter(|configuration| configuration != centre)
        .take(count)
        .collect()
}

/// The new configuration of greatest `merit` that a short search finds, or `None` if none is left.
///
/// It judges `draws` random configurations and the neighbours of the best results, and then climbs
/// from the best of those.
pub fn best(
    axes: &Axes,
    history: &History,
    draws: usize,
    context: &mut Context,
    merit: impl FnMut(&Configuration) -> f64,
) -> Option<Configuration> {
    let mut unjudged = drawn(draws, context);
    for leader in history.ranked().take(LEADERS) {
        unjudged.extend(around(axes, &leader.configuration, context));
    }
    climb(axes, unjudged, CLIMBS, context, merit)
}

/// The new configuration of greatest `merit` among `unjudged`, after at most `climbs` steps to better
/// neighbours. If none of them is new, it is any that is.
pub fn climb(
    axes: &Axes,
    unjudged: Vec<Configuration>,
    climbs: usize,
    context: &mut Context,
    mut merit: impl FnMut(&Configuration) -> f64,
) -> Option<Configuration> {
    climb_by_batches(axes, unjudged, climbs, context, |batch| {
        batch.iter().map(&mut merit).collect()
    })
}

/// As [`climb`], for a model that judges many candidates faster together. `merits` gives one for each.
pub fn climb_by_batches(
    axes: &Axes,
    mut unjudged: Vec<Configuration>,
    climbs: usize,
    context: &mut Context,
    mut merits: impl FnMut(&[Configuration]) -> Vec<f64>,
) -> Option<Configuration> {
    let mut best: Option<Judged> = None;
    for _ in 0..=climbs {
        unjudged.retain(|candidate| context.is_new(candidate));
        let challenger = std::iter::zip(merits(&unjudged), unjudged)
            .map(|(merit, configuration)| Judged {
                configuration,
                merit,
            })
            .max_by(|a, b| a.merit.total_cmp(&b.merit));
        let Some(challenger) = challenger else {
            break;
        };
        if best
            .as_ref()
            .is_some_and(|best| best.merit >= challenger.merit)
        {
            break;
        }
        unjudged = around(axes, &challenger.configuration, context);
        best = Some(challenger);
    }
    best.map(|best| best.configuration)
        .or_else(|| context.sample_new())
}

/// A candidate with the merit that a model gives it.
pub(super) struct Judged {
    pub(super) configuration: Configuration,
    pub(super) merit: f64,
}
