//! The numbers that describe one recording.

use itertools::Itertools;
use serde::Serialize;

use super::descent::descents;
use super::importance::{Importance, importances};
use super::terrain::Terrain;
use crate::statistics::quantile;

/// How far from the optimum a result counts as near it, in percent.
pub(crate) const MARGINS: [u8; 3] = [1, 5, 10];
/// The quantiles of the results that are reported, in percent.
pub(crate) const QUANTILES: [u8; 5] = [5, 25, 50, 75, 95];

/// What there is to say about one recording.
#[derive(Debug, Serialize)]
pub(crate) struct Landscape {
    pub(crate) name: String,
    pub(crate) configurations: usize,
    pub(crate) failed: usize,
    pub(crate) optimum: Option<f64>,
    /// Of the objective, among the configurations that work.
    pub(crate) quantiles: Vec<Quantile>,
    pub(crate) near_optimum: Vec<NearOptimum>,
    /// The working configurations that no change of one parameter improves.
    pub(crate) local_optima: usize,
    /// Of each parameter, strongest first.
    pub(crate) importance: Vec<Importance>,
    /// Of the strongest pairs.
    pub(crate) interactions: Vec<Importance>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Quantile {
    percent: u8,
    pub(crate) value: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct NearOptimum {
    percent: u8,
    /// Of all configurations, failures included.
    pub(crate) share: f64,
    /// The chance that a steepest descent from any of them ends this near.
    pub(crate) descent: f64,
}

impl Landscape {
    pub(crate) fn of(terrain: &Terrain) -> Self {
        let count = terrain.qualities.len();
        let ends = descents(terrain);
        let near = |percent: u8| {
            let is_near = |row: &usize| terrain.is_within(*row, f64::from(percent) / 100.0);
            NearOptimum {
                percent,
                share: (0..count).filter(is_near).count() as f64 / count as f64,
                descent: ends.iter().copied().filter(is_near).count() as f64 / count as f64,
            }
        };
        let values = terrain.values.iter().flatten().copied();
        let sorted = values.sorted_by(f64::total_cmp).collect_vec();
        let mut quantiles = Vec::new();
        if !sorted.is_empty() {
            quantiles.extend(QUANTILES.map(|percent| Quantile {
                percent,
                value: quantile(&sorted, f64::from(percent) / 100.0),
            }));
        }
        let is_local_optimum = |&row: &usize| ends[row] == row && terrain.qualities[row].is_some();
        let (importance, interactions) = importances(terrain);
        Self {
            name: terrain.name.to_owned(),
            configurations: count,
            failed: count - sorted.len(),
            optimum: terrain.optimum(),
            quantiles,
            near_optimum: MARGINS.map(near).into(),
            local_optima: (0..count).filter(is_local_optimum).count(),
            importance,
            interactions,
        }
    }
}
