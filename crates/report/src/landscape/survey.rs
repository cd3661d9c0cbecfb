//! The analysis of several recordings together.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::summary::Landscape;
use super::terrain::Terrain;
use super::transfer::{Transfer, siblings};

/// The most recordings in one figure, and in one comparison of siblings.
pub(crate) const MOST_TOGETHER: usize = 16;
const POINTS: u32 = 200;

#[derive(Serialize)]
pub(crate) struct Survey {
    #[serde(rename = "recordings")]
    pub(crate) landscapes: Vec<Landscape>,
    /// For each group of siblings, each of its pairs both ways.
    #[serde(rename = "siblings")]
    pub(crate) transfers: Vec<Vec<Transfer>>,
    /// Each quality with the share of all configurations that reach it, for the first recordings.
    #[serde(skip)]
    pub(crate) distributions: Vec<Vec<(f64, f64)>>,
}

impl Survey {
    pub(crate) fn of(terrains: &[Terrain]) -> Self {
        let transfers = |group: Vec<usize>| {
            let pairs = group.into_iter().take(MOST_TOGETHER).tuple_combinations();
            let pairs: Vec<(usize, usize)> = pairs.collect();
            let both_ways =
                |(one, other): (usize, usize)| Transfer::between(&terrains[one], &terrains[other]);
            pairs.into_par_iter().flat_map_iter(both_ways).collect()
        };
        Self {
            landscapes: terrains.par_iter().map(Landscape::of).collect(),
            transfers: siblings(terrains).into_iter().map(transfers).collect(),
            distributions: terrains
                .iter()
                .take(MOST_TOGETHER)
                .map(distribution)
                .collect(),
        }
    }
}

fn distribution(terrain: &Terrain) -> Vec<(f64, f64)> {
    let working = terrain.qualities.iter().flatten().copied();
    let sorted = working.sorted_by(f64::total_cmp).collect_vec();
    let point = |step: u32| {
        let quality = f64::from(step) / f64::from(POINTS);
        let reaching = sorted.len() - sorted.partition_point(|&own| own < quality);
        (reaching > 0).then(|| (quality, reaching as f64 / terrain.qualities.len() as f64))
    };
    (0..=POINTS).filter_map(point).collect()
}
