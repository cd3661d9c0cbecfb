//! Chooses a few variants that together serve all of a problem's sizes.

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use tunelab_space::Value;

use super::scale::Scale;
use crate::demand::Size;
use crate::journal::{ProblemResults, Results};

/// The numbers of variants whose portfolios are shown.
pub const PORTFOLIO_COUNTS: [usize; 4] = [1, 2, 4, 8];
/// Past so many steps, the smallest portfolio found so far stands.
const MOST_STEPS: usize = 20_000;

/// How each variant that was evaluated does at each size that has a winner.
#[derive(Clone, Debug)]
pub struct Standings<'a> {
    /// Each with its quality at each size: 1 for the winner, and 0 where it fails or was not measured.
    variants: Vec<(&'a [Value], Vec<f64>)>,
    /// The place of each of those sizes among the problem's.
    sizes: Vec<usize>,
    shares: Vec<f64>,
}

/// Some variants, with the sizes that each serves best.
#[derive(Clone, Debug)]
pub struct Portfolio<'a> {
    /// Each variant's values, and the places of its sizes. The one with the most comes first.
    pub members: Vec<(&'a [Value], Vec<usize>)>,
    /// The weighted mean over the sizes of its quality, relative to their winners.
    pub mean: f64,
    /// The least at any size.
    pub worst: f64,
}

impl Results {
    /// Those of a problem that has many sizes.
    pub fn standings<'a>(&'a self, problem: &'a ProblemResults) -> Standings<'a> {
        let parts = problem.parts.iter().enumerate();
        let won = parts
            .filter_map(|(size, part)| Some((size, part, self.winner(part)?)))
            .collect_vec();
        let mut variants = IndexMap::<&[Value], Vec<f64>>::new();
        for (column, &(_, part, (winner, best))) in won.iter().enumerate() {
            let objective = &part.plan.objective;
            let entries = self.entries(part).into_iter();
            let working = entries
                .filter_map(|entry| Some((entry.values, objective.value(&entry.measurement)?)));
            // A luckier number than the winner's must still rank behind it.
            let behind =
                |value: f64| objective.orient(objective.orient(value).max(objective.orient(best)));
            let working = working
                .map(|(values, value)| (values, behind(value)))
                .collect_vec();
            let scale = Scale::of_values(objective, working.iter().map(|(_, value)| *value));
            for (values, value) in working {
                let most = if values == winner { 1.0 } else { 1.0 - 1e-9 };
                let qualities = variants
                    .entry(values)
                    .or_insert_with(|| vec![0.0; won.len()]);
                qualities[column] = scale.map_or(0.0, |scale| scale.quality(value)).min(most);
            }
        }
        variants.sort_unstable_keys();
        let sizes = won.iter().map(|(size, ..)| *size).collect_vec();
        let weighted = sizes
            .iter()
            .map(|&size| problem.plan.sizes[size].clone())
            .collect_vec();
        Standings {
            variants: variants.into_iter().collect(),
            shares: Size::shares(&weighted),
            sizes,
        }
    }
}

impl<'a> Standings<'a> {
    /// At most `count` variants with a high mean: chosen one by one, and then exchanged while that gains.
    pub fn best_of(&self, count: usize) -> Portfolio<'a> {
        let mut members = Vec::new();
        while members.len() < count
            && let Some(next) = self.best_addition(&members, 0.0)
        {
            members.push(next);
        }
        self.portfolio(&self.exchanged(members, 0.0))
    }

    /// The fewest variants that come within `loss` of the winner at every size.
    pub fn fewest_within(&self, loss: f64) -> Portfolio<'a> {
        let least = 1.0 - loss;
        let serving = |size: usize| {
            self.variants
                .iter()
                .positions(|(_, own)| own[size] >= least)
                .collect_vec()
        };
        let mut cover = Cover {
            serving: (0..self.sizes.len()).map(serving).collect(),
            best: None,
            steps: 0,
        };
        cover.extend(&mut Vec::new(), &(0..self.sizes.len()).collect_vec());
        self.portfolio(&self.exchanged(cover.best.unwrap_or_default(), least))
    }

    /// The best quality that any of `members` has at each size.
    fn reach(&self, members: &[usize]) -> Vec<f64> {
        let at = |size: usize| {
            members
                .iter()
                .map(|&member| self.variants[member].1[size])
                .fold(0.0, f64::max)
        };
        (0..self.sizes.len()).map(at).collect()
    }

    /// The variant that adds most to the mean, of those with which every size has the `least` quality.
    fn best_addition(&self, members: &[usize], least: f64) -> Option<usize> {
        let reach = self.reach(members);
        let gain = |own: &[f64]| -> Option<f64> {
            let sizes = izip!(own, &reach, &self.shares);
            sizes
                .map(|(own, reach, share)| {
                    (own.max(*reach) >= least).then(|| share * (own - reach).max(0.0))
                })
                .sum()
        };
        let gains = self
            .variants
            .iter()
            .enumerate()
            .filter_map(|(place, (_, own))| Some((place, gain(own)?)));
        let (best, _) = gains
            .filter(|(_, gain)| *gain > 0.0)
            .min_by(|one, other| other.1.total_cmp(&one.1))?;
        Some(best)
    }

    fn exchanged(&self, mut members: Vec<usize>, least: f64) -> Vec<usize> {
        for _ in 0..4 * members.len() {
            members.remove(0);
            members.extend(self.best_addition(&members, least));
            if members.is_empty() {
                break;
            }
        }
        members
    }

    fn portfolio(&self, members: &[usize]) -> Portfolio<'a> {
        let reach = self.reach(members);
        let mut served = IndexMap::<&[Value], Vec<usize>>::new();
        for (column, (&size, &best)) in izip!(&self.sizes, &reach).enumerate() {
            let mut variants = members.iter().map(|&member| &self.variants[member]);
            if let Some((values, _)) = variants.find(|(_, own)| best > 0.0 && own[column] == best) {
                served.entry(values).or_default().push(size);
            }
        }
        Portfolio {
            members: served
                .into_iter()
                .sorted_by_key(|(_, sizes)| std::cmp::Reverse(sizes.len()))
                .collect(),
            mean: izip!(&reach, &self.shares)
                .map(|(quality, share)| quality * share)
                .sum(),
            worst: reach.into_iter().reduce(f64::min).unwrap_or(0.0),
        }
    }
}

/// A search for the smallest set cover, by branching on the size that the fewest variants serve.
struct Cover {
    /// For each size, the variants that are good enough, in ascending order.
    serving: Vec<Vec<usize>>,
    best: Option<Vec<usize>>,
    steps: usize,
}

impl Cover {
    fn extend(&mut self, chosen: &mut Vec<usize>, open: &[usize]) {
        let Some(&hardest) = open.iter().min_by_key(|&&size| self.serving[size].len()) else {
            self.best = Some(chosen.clone());
            return;
        };
        let left_by = |variant: &usize| {
            let left = open
                .iter()
                .filter(|&&size| self.serving[size].binary_search(variant).is_err());
            (*variant, left.copied().collect_vec())
        };
        let branches = self.serving[hardest]
            .iter()
            .map(left_by)
            .unique_by(|(_, left)| left.clone());
        for (variant, left) in branches.sorted_by_key(|(_, left)| left.len()) {
            self.steps += 1;
            let fewest = chosen.len() + 1 + usize::from(!left.is_empty());
            if self
                .best
                .as_ref()
                .is_some_and(|best| fewest >= best.len() || self.steps > MOST_STEPS)
            {
                return;
            }
            chosen.push(variant);
            self.extend(chosen, &left);
            chosen.pop();
        }
    }
}
