//! How well what is good in one recording is good in a sibling.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::descent::number_pairs;
use super::terrain::Terrain;
use crate::statistics::Ranks;

/// From one recording to another.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Transfer {
    pub(crate) from: String,
    pub(crate) to: String,
    /// The configurations that work in both.
    pub(crate) shared: usize,
    /// Spearman's correlation among them.
    pub(crate) correlation: Option<f64>,
    /// The quality of the first's best configuration in the second: 0 if it fails there, nothing if it has no row.
    pub(crate) winner: Option<f64>,
}

/// The places of the recordings that have the same parameters, in groups of two or more.
pub(crate) fn siblings(terrains: &[Terrain]) -> Vec<Vec<usize>> {
    let names = |&place: &usize| {
        let factors = terrains[place].factors.iter();
        factors.map(|factor| factor.name).sorted().collect_vec()
    };
    let groups = (0..terrains.len()).into_group_map_by(names).into_values();
    groups.filter(|group| group.len() > 1).sorted().collect()
}

impl Transfer {
    /// Both ways between two siblings.
    pub(crate) fn between(one: &Terrain, other: &Terrain) -> [Self; 2] {
        let keys = keys(one, other);
        let (own_keys, other_keys) = keys.split_at(one.qualities.len());
        let [own_rows, other_rows]: [FxHashMap<u32, usize>; 2] =
            [own_keys, other_keys].map(|keys| keys.iter().copied().zip(0..).collect());
        let in_both = |(key, quality): (&u32, &Option<f64>)| {
            Some(((*quality)?, other.qualities[*other_rows.get(key)?]?))
        };
        let (first, second): (Vec<_>, Vec<_>) = own_keys
            .iter()
            .zip(&one.qualities)
            .filter_map(in_both)
            .unzip();
        let correlation = spearman(&first, &second);
        let transfer =
            |from: &Terrain, keys: &[u32], to: &Terrain, rows: &FxHashMap<u32, usize>| {
                let best = from
                    .qualities
                    .iter()
                    .position(|&quality| quality == Some(1.0));
                let there = best.and_then(|row| rows.get(&keys[row]));
                Self {
                    from: from.name.to_owned(),
                    to: to.name.to_owned(),
                    shared: first.len(),
                    correlation,
                    winner: there.map(|&row| to.qualities[row].unwrap_or(0.0)),
                }
            };
        [
            transfer(one, own_keys, other, &other_rows),
            transfer(other, other_keys, one, &own_rows),
        ]
    }
}

/// A number for each row of `one` and then of `other`, which is equal for equal configurations.
///
/// A parameter that is fixed in both is a part of the problem, such as its size, and does not count.
fn keys(one: &Terrain, other: &Terrain) -> Vec<u32> {
    let mut keys = vec![0; one.qualities.len() + other.qualities.len()];
    for own in &one.factors {
        let twin = other.factors.iter().find(|factor| factor.name == own.name);
        if let Some(twin) = twin
            && own.levels.len() + twin.levels.len() > 2
        {
            let mut levels = own.levels.clone();
            let recoded = twin
                .levels
                .iter()
                .map(|value| levels.insert_full(value).0 as u32);
            let recoded = recoded.collect_vec();
            let mut codes = own.codes.clone();
            codes.extend(twin.codes.iter().map(|&code| recoded[code as usize]));
            keys = number_pairs(&keys, &codes);
        }
    }
    keys
}

/// Nothing unless both vary, in three values at least.
fn spearman(first: &[f64], second: &[f64]) -> Option<f64> {
    if first.len() < 3 {
        return None;
    }
    let [one, other] = [first, second].map(|values| Ranks::of(values).ranks);
    let spread = one.iter().std_dev() * other.iter().std_dev();
    (spread > 0.0).then(|| (one.iter().covariance(other.iter()) / spread).clamp(-1.0, 1.0))
}
