//! How much of the variance in quality each parameter explains, and each pair beyond that.

use itertools::Itertools;
use serde::Serialize;

use super::terrain::{Factor, Terrain};

/// Pairs are formed among so many of the strongest parameters.
const MOST_PAIRED: usize = 32;
/// A pair with more combinations of values than this is left out.
const MOST_CELLS: usize = 1 << 20;
const STRONGEST_PAIRS: usize = 5;
/// Less than this is rounding.
const NEGLIGIBLE: f64 = 1e-9;
const MOST_SWEEPS: usize = 500;

#[derive(Debug, Serialize)]
pub(crate) struct Importance {
    pub(crate) parameters: Vec<String>,
    /// Of the variance among the configurations that work, less what chance would explain.
    pub(crate) share: f64,
}

/// The qualities of the rows that work, less their mean.
struct Sample {
    rows: Vec<(usize, f64)>,
    squares: f64,
}

/// The rows that have one value, or one pair of values.
#[derive(Clone, Copy, Default)]
struct Group {
    count: f64,
    sum: f64,
}

/// The shares of the parameters and of the strongest pairs, both from the highest down.
pub(super) fn importances(terrain: &Terrain) -> (Vec<Importance>, Vec<Importance>) {
    let sample = Sample::of(terrain);
    let mut factors = Vec::new();
    for factor in terrain.varied() {
        let groups = sample.groups(factor.levels.len(), |row| factor.codes[row] as usize);
        factors.push((factor, sample.explained_by(&groups).max(0.0)));
    }
    factors.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    let importance = |factors: &[&Factor], share| Importance {
        parameters: factors
            .iter()
            .map(|factor| factor.name.to_owned())
            .collect(),
        share,
    };
    let mut pairs = Vec::new();
    for (&(first, _), &(second, _)) in factors.iter().take(MOST_PAIRED).tuple_combinations() {
        if first.levels.len() * second.levels.len() <= MOST_CELLS {
            pairs.push(importance(
                &[first, second],
                sample.interaction(first, second),
            ));
        }
    }
    pairs.retain(|pair| pair.share > NEGLIGIBLE);
    pairs.sort_by(|one, other| other.share.total_cmp(&one.share));
    pairs.truncate(STRONGEST_PAIRS);
    let singles = factors
        .iter()
        .map(|&(factor, share)| importance(&[factor], share));
    (singles.collect(), pairs)
}

impl Sample {
    fn of(terrain: &Terrain) -> Self {
        let working = terrain.qualities.iter().enumerate();
        let mut rows = working
            .filter_map(|(row, quality)| Some((row, (*quality)?)))
            .collect_vec();
        let mean = rows.iter().map(|(_, quality)| quality).sum::<f64>() / rows.len() as f64;
        for (_, quality) in &mut rows {
            *quality -= mean;
        }
        let squares = rows.iter().map(|(_, deviation)| deviation.powi(2)).sum();
        Self { rows, squares }
    }

    fn groups(&self, count: usize, group_of: impl Fn(usize) -> usize) -> Vec<Group> {
        let mut groups = vec![Group::default(); count];
        for &(row, deviation) in &self.rows {
            let group = &mut groups[group_of(row)];
            group.count += 1.0;
            group.sum += deviation;
        }
        groups
    }

    /// The adjusted R² of a fit with so many free numbers that explains this sum of squares.
    fn adjusted(&self, explained: f64, numbers: usize) -> f64 {
        let count = self.rows.len() as f64;
        let left = (1.0 - explained / self.squares) * (count - 1.0) / (count - numbers as f64);
        if left.is_finite() { 1.0 - left } else { 0.0 }
    }

    fn explained_by(&self, groups: &[Group]) -> f64 {
        let filled = groups.iter().filter(|group| group.count > 0.0);
        let explained = filled
            .clone()
            .map(|group| group.sum.powi(2) / group.count)
            .sum();
        self.adjusted(explained, filled.count())
    }

    /// What the pairs of values explain beyond the best sum of an effect of each.
    ///
    /// Constraints tie parameters together, so that sum must be fitted: the two shares alone would overlap.
    fn interaction(&self, first: &Factor, second: &Factor) -> f64 {
        let sizes = [first.levels.len(), second.levels.len()];
        let groups = self.groups(sizes[0] * sizes[1], |row| {
            first.codes[row] as usize * sizes[1] + second.codes[row] as usize
        });
        let mut cells = Vec::new();
        for (place, &group) in groups.iter().enumerate() {
            if group.count > 0.0 {
                cells.push(([place / sizes[1], place % sizes[1]], group));
            }
        }
        let used = |side: usize| {
            cells
                .iter()
                .map(|(levels, _)| levels[side])
                .unique()
                .count()
        };
        let numbers = (used(0) + used(1)).saturating_sub(1);
        if numbers >= cells.len() {
            return 0.0;
        }
        let additive = self.adjusted(additive_squares(&cells, sizes), numbers);
        // With a row for each pair of values, the pair is all that there is to explain anything.
        let joint = if cells.len() == self.rows.len() {
            1.0
        } else {
            self.explained_by(&groups)
        };
        if self.squares > 0.0 {
            joint - additive.max(0.0)
        } else {
            0.0
        }
    }
}

/// The sum of squares that an effect for each value of two parameters explains, by fitting them in turn.
fn additive_squares(cells: &[([usize; 2], Group)], sizes: [usize; 2]) -> f64 {
    let mut effects = sizes.map(|size| vec![0.0; size]);
    let mut explained = 0.0;
    for _ in 0..MOST_SWEEPS {
        for side in 0..2 {
            let mut rest = vec![Group::default(); sizes[side]];
            for (levels, cell) in cells {
                let group = &mut rest[levels[side]];
                group.count += cell.count;
                group.sum += cell.sum - cell.count * effects[1 - side][levels[1 - side]];
            }
            effects[side] = rest
                .iter()
                .map(|group| group.sum / group.count.max(1.0))
                .collect();
        }
        let gain = |(levels, cell): &([usize; 2], Group)| {
            let fitted = effects[0][levels[0]] + effects[1][levels[1]];
            fitted * (2.0 * cell.sum - cell.count * fitted)
        };
        let before = std::mem::replace(&mut explained, cells.iter().map(gain).sum());
        if explained - before <= 1e-13 * explained {
            break;
        }
    }
    explained
}
