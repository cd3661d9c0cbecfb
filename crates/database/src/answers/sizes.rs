//! Keeps a portfolio of winners, and picks one for any size.
//!
//! Picking uses integers only, so that `c_header/lookup.h` gives the very same answers without `libm`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::entry::{Choice, Chosen, TableEntry};
use super::estimate::Profile;
use super::pool::ProfilePool;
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
    pub(crate) portfolio: Vec<PortfolioMember>,
}

/// How a member of the portfolio does at one size.
#[derive(Clone, Debug)]
pub(crate) struct PortfolioMember {
    pub(crate) choice: Choice,
    /// In thousandths of the best speed.
    pub(crate) speed: u64,
}

/// A winner that competes for a place in the portfolio.
struct PortfolioCandidate {
    entry: usize,
    /// At each measured size, in thousandths of the best speed.
    speeds: Vec<u64>,
}

impl PortfolioCandidate {
    /// What it adds to the `best` speeds so far.
    fn gain(&self, best: &[u64]) -> u64 {
        let pairs = self.speeds.iter().zip(best);
        pairs.map(|(new, old)| new.saturating_sub(*old)).sum()
    }
}

/// `single` is the best configuration for all sizes together, and `failed` are those that failed at any.
pub(super) fn anchors<'a>(
    profiles: &[&'a Profile<'a>],
    entries: &'a [TableEntry],
    failed: &BTreeSet<usize>,
    layer: Layer,
    single: Option<&Choice>,
) -> Vec<Anchor> {
    let mut by_size = BTreeMap::<&[u64], Vec<_>>::new();
    for &profile in profiles {
        let size = &profile.setting.size;
        if !size.is_empty() {
            by_size.entry(size).or_default().push(profile);
        }
    }
    // A device's winner at one size stands even if it fails at another. A default must have failed nowhere.
    let excluded = if layer == Layer::Device {
        &BTreeSet::new()
    } else {
        failed
    };
    let mut anchors = Vec::new();
    let mut pools = Vec::new();
    for (size, profiles) in by_size {
        let pool = ProfilePool::new(&profiles, entries);
        let ranking = pool.rank(excluded);
        if !ranking.is_empty() {
            anchors.push(Anchor {
                size: size.to_vec(),
                ranking,
                portfolio: Vec::new(),
            });
            pools.push(pool);
        }
    }
    if anchors.len() < 2 {
        return anchors;
    }

    let mut winners = anchors
        .iter()
        .map(|anchor| anchor.ranking[0].entry)
        .filter(|entry| !failed.contains(entry))
        .unique()
        .collect_vec();
    if winners.is_empty()
        && let Some(single) = single
    {
        winners.push(single.entry);
    }
    for member in portfolio(candidates(&winners, &pools), anchors.len()) {
        for (place, anchor) in anchors.iter_mut().enumerate() {
            anchor.portfolio.push(PortfolioMember {
                choice: pools[place].choice(member.entry),
                speed: member.speeds[place],
            });
        }
    }
    anchors
}

/// At most [`CANDIDATES`] of the winners, evenly spread. There is a pool for each size.
fn candidates(winners: &[usize], pools: &[ProfilePool<'_>]) -> Vec<PortfolioCandidate> {
    let stride = winners.len().div_ceil(CANDIDATES).max(1);
    let mut candidates = Vec::new();
    for &entry in winners.iter().step_by(stride) {
        let speeds = pools
            .iter()
            .map(|pool| (1000.0 / pool.mean_slowdown(entry)).round() as u64)
            .collect();
        candidates.push(PortfolioCandidate { entry, speeds });
    }
    candidates
}

/// Takes, one by one, the candidate that adds most to the best speeds at all sizes.
fn portfolio(mut candidates: Vec<PortfolioCandidate>, sizes: usize) -> Vec<PortfolioCandidate> {
    let mut members = Vec::new();
    let mut best = vec![0; sizes];
    while members.len() < PORTFOLIO {
        let gains = candidates.iter().map(|candidate| candidate.gain(&best));
        let Some((place, gain)) = gains.enumerate().min_by_key(|&(_, gain)| Reverse(gain)) else {
            break;
        };
        if gain == 0 {
            break;
        }
        let member = candidates.remove(place);
        for (best, &speed) in best.iter_mut().zip(&member.speeds) {
            *best = speed.max(*best);
        }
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
    let mut squares = 0;
    let mut sum = 0;
    for (one, other) in one.iter().zip(other) {
        let step = scale(*one) - scale(*other);
        squares += step * step;
        sum += step;
    }
    (squares + sum * sum) as u64 + SOFTENING
}

/// A measured size gets its own winner. Any other gets the member that is fastest at the sizes around it.
pub(super) fn choose<'a>(
    anchors: &'a [Anchor],
    size: &[u64],
    fits: &impl Fn(usize) -> bool,
) -> Option<Chosen<'a>> {
    let nearest = anchors
        .iter()
        .filter(|anchor| anchor.size.len() == size.len())
        .min_by_key(|anchor| (distance(&anchor.size, size), anchor.size != size))?;
    let member = if nearest.size == size {
        None
    } else {
        fastest_member(anchors, nearest, size, fits)
    };
    let choice = member.or_else(|| nearest.ranking.iter().find(|choice| fits(choice.entry)))?;
    Some(Chosen {
        choice: *choice,
        nearest_size: Some(&nearest.size),
    })
}

/// Speeds count by how close their sizes are to `size`.
fn fastest_member<'a>(
    anchors: &[Anchor],
    nearest: &'a Anchor,
    size: &[u64],
    fits: &impl Fn(usize) -> bool,
) -> Option<&'a Choice> {
    let least = distance(&nearest.size, size);
    let mut scores = [0; PORTFOLIO];
    for anchor in anchors {
        let weight = (1024 * least / distance(&anchor.size, size)).pow(3);
        for (score, member) in scores.iter_mut().zip(&anchor.portfolio) {
            *score += weight * member.speed;
        }
    }
    let (fastest, _) = nearest
        .portfolio
        .iter()
        .zip(scores)
        .filter(|(member, _)| fits(member.choice.entry))
        .min_by_key(|(_, score)| Reverse(*score))?;
    Some(&fastest.choice)
}
