//! The answers at each measured size, and the choice for any other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::entry::{Choice, Chosen, TableEntry};
use super::estimate::Profile;
use super::pool::ProfilePool;
use super::prediction::{Curve, Kriging, distance};
use crate::Layer;

/// The most configurations that get a curve for their speed, and again for their small needs; and the most sizes that it goes through.
pub(crate) const MOST_PREDICTED: usize = 128;

#[derive(Clone, Debug, Default)]
pub(crate) struct BySize {
    pub(crate) anchors: Vec<Anchor>,
    /// The places among the anchors of the sizes that the curves go through.
    pub(crate) knots: Vec<usize>,
    pub(crate) contenders: Vec<Contender>,
}

/// The answers at one measured size.
#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    pub(crate) size: Vec<u64>,
    pub(crate) ranking: Vec<Choice>,
}

/// A configuration that can answer for a size that was not measured.
#[derive(Clone, Debug)]
pub(crate) struct Contender {
    pub(crate) entry: usize,
    pub(crate) curve: Curve,
    /// How it did at each knot.
    choices: Vec<Choice>,
}

impl BySize {
    /// `failed` are the configurations that failed at any size.
    pub(super) fn new<'a>(
        profiles: &[&'a Profile],
        entries: &'a [TableEntry],
        failed: &BTreeSet<usize>,
        layer: Layer,
    ) -> Self {
        let mut by_size = BTreeMap::<&[u64], Vec<_>>::new();
        for &profile in profiles
            .iter()
            .filter(|profile| !profile.setting.size.is_empty())
        {
            by_size
                .entry(&profile.setting.size)
                .or_default()
                .push(profile);
        }
        let mut anchors = Vec::new();
        let mut pools = Vec::new();
        for (size, profiles) in by_size {
            // A device's winner at one size stands even if it fails at another. A default must have failed nowhere.
            let is_excluded = |entry: usize| {
                let has_failed_here = profiles
                    .iter()
                    .any(|profile| profile.failed.binary_search(&entry).is_ok());
                has_failed_here || (layer != Layer::Device && failed.contains(&entry))
            };
            let pool = ProfilePool::new(&profiles, entries);
            let rough = pool.rough_order(is_excluded);
            if !rough.is_empty() {
                anchors.push(Anchor {
                    size: size.to_vec(),
                    ranking: pool.rank(&rough),
                });
                pools.push((pool, rough));
            }
        }

        let knots = spread(&anchors);
        let kriging = Kriging::new(
            &knots
                .iter()
                .map(|&knot| &anchors[knot].size[..])
                .collect_vec(),
        );
        let at_knots = || knots.iter().map(|&knot| &pools[knot]);
        let winners = knots.iter().map(|&knot| anchors[knot].ranking[0].entry);
        let places = 0..at_knots().map(|(_, rough)| rough.len()).max().unwrap_or(0);
        let runners_up = places
            .flat_map(|place| at_knots().filter_map(move |(_, rough)| rough.get(place).copied()));
        let sound = |entries: Vec<usize>| {
            entries
                .into_iter()
                .filter(|entry| !failed.contains(entry))
                .unique()
                .take(MOST_PREDICTED)
        };
        let fast = winners
            .chain(runners_up)
            .filter(|_| knots.len() > 1)
            .collect();
        let thrifty = knots
            .iter()
            .flat_map(|&knot| &anchors[knot].ranking)
            .map(|choice| choice.entry)
            .collect();
        let chosen = sound(fast).chain(sound(thrifty)).unique().collect_vec();
        let slowdowns = at_knots()
            .map(|(pool, _)| pool.mean_slowdowns(&chosen))
            .collect_vec();
        let contender = |(place, &entry): (usize, &usize)| Contender {
            entry,
            curve: kriging.fit(slowdowns.iter().map(|at_knot| at_knot[place])),
            choices: at_knots().map(|(pool, _)| pool.choice(entry)).collect(),
        };
        let contenders = chosen.iter().enumerate().map(contender).collect();
        Self {
            anchors,
            knots,
            contenders,
        }
    }

    /// A measured size gets its own winner. Any other gets the contender that is predicted to be fastest there.
    pub(super) fn choose(&self, size: &[u64], fits: &impl Fn(usize) -> bool) -> Option<Chosen<'_>> {
        let comparable = self
            .anchors
            .iter()
            .filter(|anchor| anchor.size.len() == size.len());
        let nearest =
            comparable.min_by_key(|anchor| (distance(&anchor.size, size), anchor.size != size))?;
        let choice = match nearest.size == size {
            true => nearest.ranking.iter().find(|choice| fits(choice.entry))?,
            false => self.fastest(size, fits)?,
        };
        Some(Chosen {
            choice: *choice,
            nearest_size: Some(&nearest.size),
        })
    }

    fn fastest(&self, size: &[u64], fits: &impl Fn(usize) -> bool) -> Option<&Choice> {
        let distances = self
            .knots
            .iter()
            .map(|&knot| distance(&self.anchors[knot].size, size))
            .collect_vec();
        let ranked = self
            .contenders
            .iter()
            .sorted_by_cached_key(|contender| Reverse(contender.curve.at(&distances)));
        let fastest = ranked.into_iter().find(|contender| fits(contender.entry))?;
        fastest.choices.get(distances.iter().position_min()?)
    }
}

/// The places of at most [`MOST_PREDICTED`] anchors. Each is the furthest from those before it.
fn spread(anchors: &[Anchor]) -> Vec<usize> {
    let mut gaps = vec![i64::MAX; anchors.len()];
    let mut knots = Vec::new();
    while knots.len() < anchors.len().min(MOST_PREDICTED)
        && let Some(next) = gaps.iter().position_max()
    {
        for (gap, anchor) in gaps.iter_mut().zip(anchors) {
            *gap = distance(&anchor.size, &anchors[next].size).min(*gap);
        }
        gaps[next] = -1;
        knots.push(next);
    }
    knots.sort_unstable();
    knots
}
