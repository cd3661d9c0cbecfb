//! One section's slowdowns, and what they suggest for configurations that it lacks.

use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap as HashMap;

use super::entry::TableEntry;
use crate::section::{Section, Setting};

/// An estimate is raised by this factor, since it can be wrong and the configuration can fail.
const CAUTION: f64 = 1.25;
const FITTING_ROUNDS: usize = 8;
/// Pulls the effect of a value that few rows have towards nothing, as this many neutral rows would.
const SHRINKAGE: f64 = 2.0;

#[derive(Clone, Debug)]
pub(super) struct Profile {
    pub(super) setting: Setting,
    /// Entries in ascending order, as are those that failed. Only the winner's slowdown is 1.
    pub(super) slowdowns: Vec<(usize, f64)>,
    pub(super) failed: Vec<usize>,
    /// A rough slowdown for any configuration that was not measured.
    pub(super) typical: f64,
    model: OnceLock<EffectModel>,
}

/// The logarithm of a slowdown as a sum of one effect for each parameter's value.
#[derive(Clone, Debug)]
struct EffectModel {
    mean: f64,
    /// By level.
    effects: HashMap<usize, f64>,
    /// The standard deviation of what the effects leave unexplained.
    spread: f64,
}

impl Profile {
    /// `numbers` are the entries of the section's rows.
    pub(super) fn new(setting: &Setting, section: &Section, numbers: &[usize]) -> Self {
        let mut slowdowns = Vec::new();
        let mut failed = Vec::new();
        let winner = section.winner();
        for ((values, outcome), &entry) in section.rows.iter().zip(numbers) {
            match section.cost(outcome).zip(winner) {
                Some((cost, (best_values, best))) => {
                    // Another row can have a luckier number than the winner, and must still rank behind it.
                    let least = if values == best_values {
                        1.0
                    } else {
                        1.0 + 1e-9
                    };
                    slowdowns.push((entry, (cost / best).clamp(least, 1e9)));
                }
                None => failed.push(entry),
            }
        }
        let median = slowdowns
            .iter()
            .map(|(_, slowdown)| *slowdown)
            .sorted_unstable_by(f64::total_cmp)
            .nth(slowdowns.len() / 2);
        Self {
            setting: setting.clone(),
            typical: CAUTION * median.unwrap_or(1.0),
            slowdowns,
            failed,
            model: OnceLock::new(),
        }
    }

    pub(super) fn measured(&self, entry: usize) -> Option<f64> {
        let place = self
            .slowdowns
            .binary_search_by_key(&entry, |(own, _)| *own)
            .ok()?;
        Some(self.slowdowns[place].1)
    }

    /// The measured slowdown, or else a cautious estimate.
    pub(super) fn slowdown(&self, entry: usize, entries: &[TableEntry]) -> f64 {
        if let Some(measured) = self.measured(entry) {
            return measured;
        }
        let model = self.model.get_or_init(|| self.fit(entries));
        let levels = entries[entry].levels.iter();
        let effects: f64 = levels.filter_map(|level| model.effects.get(level)).sum();
        CAUTION * libm::exp((model.mean + effects).max(0.0) + model.spread)
    }

    /// Backfitting, in which a failure counts as the worst slowdown.
    fn fit(&self, entries: &[TableEntry]) -> EffectModel {
        let worst = self
            .slowdowns
            .iter()
            .map(|(_, slowdown)| *slowdown)
            .fold(1.0, f64::max);
        let failures = self.failed.iter().map(|&entry| (entry, worst));
        let mut residuals = Vec::new();
        let mut rows_by_level = HashMap::<usize, Vec<usize>>::default();
        for (row, (entry, slowdown)) in self.slowdowns.iter().copied().chain(failures).enumerate() {
            residuals.push(libm::log(slowdown));
            for &level in &entries[entry].levels {
                rows_by_level.entry(level).or_default().push(row);
            }
        }
        let count = residuals.len().max(1) as f64;
        let mean = residuals.iter().sum::<f64>() / count;
        for residual in &mut residuals {
            *residual -= mean;
        }

        let rows_by_level = rows_by_level
            .into_iter()
            .sorted_unstable_by_key(|(level, _)| *level)
            .collect_vec();
        let mut effects = HashMap::default();
        for _ in 0..FITTING_ROUNDS {
            for &(level, ref rows) in &rows_by_level {
                let effect: &mut f64 = effects.entry(level).or_default();
                let unexplained: f64 = rows.iter().map(|&row| residuals[row]).sum();
                let change = (unexplained - SHRINKAGE * *effect) / (rows.len() as f64 + SHRINKAGE);
                for &row in rows {
                    residuals[row] -= change;
                }
                *effect += change;
            }
        }
        let variance = residuals
            .iter()
            .map(|residual| residual * residual)
            .sum::<f64>()
            / count;
        EffectModel {
            mean,
            effects,
            spread: variance.sqrt(),
        }
    }
}
