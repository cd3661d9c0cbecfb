//! One section's slowdowns, and what they suggest for configurations that it lacks.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::Entry;
use crate::table::{Section, Setting};
use crate::value::Values;

/// An estimate is raised by this factor, since it can be wrong and the configuration can fail.
const CAUTION: f64 = 1.25;
const FITTING_ROUNDS: usize = 8;
/// Pulls the effect of a value that few rows have towards nothing, as this many neutral rows would.
const SHRINKAGE: f64 = 2.0;

pub(super) struct Profile<'a> {
    pub(super) setting: &'a Setting,
    /// By entry. Only the winner's is 1.
    pub(super) slowdowns: BTreeMap<usize, f64>,
    pub(super) failed: Vec<usize>,
    /// A rough slowdown for any configuration that was not measured.
    pub(super) typical: f64,
    model: OnceCell<Model>,
}

/// The logarithm of a slowdown as a sum of one effect for each parameter's value.
struct Model {
    mean: f64,
    effects: BTreeMap<usize, f64>,
    /// The standard deviation of what the effects leave unexplained.
    spread: f64,
}

impl<'a> Profile<'a> {
    pub(super) fn new(
        setting: &'a Setting,
        section: &Section,
        number: impl Fn(&Values) -> usize,
    ) -> Self {
        let (mut slowdowns, mut failed) = (BTreeMap::new(), Vec::new());
        let winner = section.winner();
        for (values, outcome) in &section.rows {
            match section.cost(outcome).zip(winner) {
                Some((cost, (best_values, best))) => {
                    let least = if values == best_values {
                        1.0
                    } else {
                        1.0 + 1e-9
                    };
                    slowdowns.insert(number(values), (cost / best).clamp(least, 1e9));
                }
                None => failed.push(number(values)),
            }
        }
        let median = slowdowns
            .values()
            .copied()
            .sorted_by(f64::total_cmp)
            .nth(slowdowns.len() / 2);
        Self {
            setting,
            typical: CAUTION * median.unwrap_or(1.0),
            slowdowns,
            failed,
            model: OnceCell::new(),
        }
    }

    /// The measured slowdown, or else a cautious estimate.
    pub(super) fn slowdown(&self, entry: usize, entries: &[Entry]) -> f64 {
        self.slowdowns.get(&entry).copied().unwrap_or_else(|| {
            let model = self.model.get_or_init(|| self.fit(entries));
            let effects: f64 = entries[entry]
                .levels
                .iter()
                .filter_map(|level| model.effects.get(level))
                .sum();
            CAUTION * libm::exp((model.mean + effects).max(0.0) + model.spread)
        })
    }

    /// Backfitting, in which a failure counts as the worst slowdown.
    fn fit(&self, entries: &[Entry]) -> Model {
        let worst = self.slowdowns.values().copied().fold(1.0, f64::max);
        let rows = self
            .slowdowns
            .iter()
            .chain(self.failed.iter().map(|entry| (entry, &worst)));
        let (rows, mut residuals): (Vec<&Entry>, Vec<f64>) = rows
            .map(|(&entry, &slowdown)| (&entries[entry], libm::log(slowdown)))
            .unzip();
        let count = rows.len().max(1) as f64;
        let mean = residuals.iter().sum::<f64>() / count;
        residuals.iter_mut().for_each(|residual| *residual -= mean);

        let mut rows_with = BTreeMap::<usize, Vec<usize>>::new();
        for (row, entry) in rows.iter().enumerate() {
            entry
                .levels
                .iter()
                .for_each(|&level| rows_with.entry(level).or_default().push(row));
        }
        let mut effects = BTreeMap::new();
        for (&level, rows) in std::iter::repeat_n(&rows_with, FITTING_ROUNDS).flatten() {
            let effect: &mut f64 = effects.entry(level).or_default();
            let unexplained: f64 = rows.iter().map(|&row| residuals[row]).sum();
            let change = (unexplained - SHRINKAGE * *effect) / (rows.len() as f64 + SHRINKAGE);
            rows.iter().for_each(|&row| residuals[row] -= change);
            *effect += change;
        }
        let variance = residuals
            .iter()
            .map(|residual| residual * residual)
            .sum::<f64>()
            / count;
        Model {
            mean,
            effects,
            spread: variance.sqrt(),
        }
    }
}
