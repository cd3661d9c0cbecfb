//! Keeps a portfolio of winners, and picks one for any size.
//!
//! Picking uses integers only, so that `c_header/lookup.h` gives the very same answers without `libm`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::estimate::Profile;
use super::pool::Pool;
use super::{Choice, Entry};
use crate::Layer;

pub(crate) const PORTFOLIO: usize = 12;
/// The winners that compete for the portfolio, which keeps the work linear in the number of sizes.
const CANDIDATES: usize = 128;
/// Added to every squared distance, so that a size close by does not silence all others.
pub(crate) const SOFTENING: u64 = 64;

/// The answers at one measured size.
#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    pub(crate) size: Vec<u64>,
    pub(crate) ranking: Vec<Choice>,
    /// Each member of the portfolio, with the thousandths of the best speed that it reaches here.
    pub(crate) portfolio: Vec<(Choice, u64)>,
}

/// `single` is the best configuration for all sizes together, and `failed` are those that failed at any.
pub(super) fn anchors<'a>(
    profiles: &[&'a Profile<'a>],
    entries: &'a [Entry],
    failed: &BTreeSet<usize>,
    layer: Layer,
    single: Option<&Choice>,
) -> Vec<Anchor> {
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
    // A device's winner at one size stands even if it fails at another. A default must have failed nowhere.
    let excluded = if layer == Layer::Device {
        &BTreeSet::new()
    } else {
        failed
    };
    let sized = by_size.into_iter().map(|(size, profiles)| {
        let pool = Pool::new(&profiles, entries);
        (
            Anchor {
                size: size.to_vec(),
                ranking: pool.rank(excluded),
                portfolio: Vec::new(),
            },
            pool,
        )
    });
    let (mut anchors, pools): (Vec<_>, Vec<_>) = sized
        .filter(|(anchor, _)| !anchor.ranking.is_empty())
        .unzip();
    if anchors.len() > 1 {
        let winners = anchors.iter().map(|anchor| anchor.ranking[0].entry);
        let mut winners = winners
            .filter(|entry| !failed.contains(entry))
            .unique()
            .collect_vec();
        winners.extend(
            single
                .filter(|_| winners.is_empty())
                .map(|choice| choice.entry),
        );
        let candidates = winners
            .iter()
            .step_by(winners.len().div_ceil(CANDIDATES).max(1))
            .map(|&entry| {
                (
                    entry,
                    pools
                        .iter()
                        .map(|pool| (1000.0 / pool.mean_slowdown(entry)).round() as u64)
                        .collect(),
                )
            });
        for (entry, speeds) in portfolio(candidates.collect(), anchors.len()) {
            for ((anchor, pool), speed) in anchors.iter_mut().zip(&pools).zip(speeds) {
                anchor.portfolio.push((pool.choice(entry), speed));
            }
        }
    }
    anchors
}

/// Takes, one by one, the candidate that adds most to the best speeds at all sizes.
fn portfolio(mut candidates: Vec<(usize, Vec<u64>)>, sizes: usize) -> Vec<(usize, Vec<u64>)> {
    let (mut members, mut best) = (Vec::new(), vec![0; sizes]);
    while members.len() < PORTFOLIO {
        let gain = |speeds: &[u64]| {
            speeds
                .iter()
                .zip(&best)
                .map(|(new, old)| new.saturating_sub(*old))
                .sum()
        };
        let gains = candidates
            .iter()
            .map(|(_, speeds)| gain(speeds))
            .enumerate();
        let Some((place, 1u64..)) = gains.min_by_key(|&(_, gain)| Reverse(gain)) else {
            break;
        };
        let member = candidates.remove(place);
        best.iter_mut()
            .zip(&member.1)
            .for_each(|(old, new)| *old = *new.max(old));
        members.push(member);
    }
    members
}

/// About sixteen times the binary logarithm.
fn scale(extent: u64) -> i64 {
    let extent = extent.max(1);
    let sixteenths = (extent << extent.leading_zeros()) >> 59 & 15;
    i64::from(extent.ilog2()) * 16 + sixteenths as i64
}

/// The squared distance of two sizes by their ratios: that of each extent, and that of the whole.
pub(crate) fn distance(one: &[u64], other: &[u64]) -> u64 {
    let steps = one
        .iter()
        .zip(other)
        .map(|(one, other)| scale(*one) - scale(*other));
    let (squares, sum) = steps.fold((0, 0), |(squares, sum), step| {
        (squares + step * step, sum + step)
    });
    (squares + sum * sum) as u64 + SOFTENING
}

/// A measured size gets its own winner. Any other gets the member that is fastest at the sizes around it.
pub(super) fn choose<'a>(
    anchors: &'a [Anchor],
    size: &[u64],
    fits: &impl Fn(usize) -> bool,
) -> Option<(Choice, &'a [u64])> {
    let comparable = anchors
        .iter()
        .filter(|anchor| anchor.size.len() == size.len());
    let nearest =
        comparable.min_by_key(|anchor| (distance(&anchor.size, size), anchor.size != size))?;
    let least = distance(&nearest.size, size);
    let mut scores = [0; PORTFOLIO];
    for anchor in anchors {
        let weight = (1024 * least / distance(&anchor.size, size)).pow(3);
        scores
            .iter_mut()
            .zip(&anchor.portfolio)
            .for_each(|(score, (_, speed))| *score += weight * speed);
    }
    let members = nearest
        .portfolio
        .iter()
        .map(|(choice, _)| choice)
        .zip(scores);
    let members = members.filter(|(choice, _)| nearest.size != size && fits(choice.entry));
    let member = members
        .min_by_key(|(_, score)| Reverse(*score))
        .map(|(choice, _)| choice);
    let choice = member.or_else(|| nearest.ranking.iter().find(|choice| fits(choice.entry)))?;
    Some((*choice, &nearest.size))
}
