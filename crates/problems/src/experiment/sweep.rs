//! The strategies that one `[[strategy]]` table stands for.

use itertools::Itertools;
use tunelab_records::RecordError;
use tunelab_strategies::OptionValues;

use super::keys::StrategyEntry;
use crate::place::Place;

/// The most strategies that one sweep may expand to.
const MAX_SWEEP: usize = 10_000;

/// One combination of a sweep's values.
pub struct SweepPoint {
    /// Such as `annealing[steps=5]`.
    pub label: String,
    /// The fixed options and the swept ones.
    pub options: OptionValues,
}

impl StrategyEntry {
    /// Each combination of the sweep, or without one, the strategy itself. `name` is its label by default.
    pub fn points(&self, name: &str, place: &Place) -> Result<Vec<SweepPoint>, RecordError> {
        let at_sweep = place.at("sweep");
        let size = self
            .sweep
            .values()
            .map(Vec::len)
            .fold(1, usize::saturating_mul);
        let cause = format!("a sweep needs 1 to {MAX_SWEEP} combinations, not {size}");
        at_sweep.require((1..=MAX_SWEEP).contains(&size), cause)?;
        if let Some(name) = self
            .sweep
            .keys()
            .find(|name| self.options.contains_key(*name))
        {
            return Err(at_sweep
                .at(name)
                .error(format!("`{name}` is both swept and fixed")));
        }
        let mut points = Vec::new();
        for values in self.sweep.values().multi_cartesian_product() {
            let mut options = self.options.clone();
            let mut settings = Vec::new();
            for (option, value) in self.sweep.keys().zip(values) {
                options.insert(option.clone(), value.clone());
                settings.push(match value.as_str() {
                    Some(text) => format!("{option}={text}"),
                    None => format!("{option}={value}"),
                });
            }
            let mut label = self.label.as_deref().unwrap_or(name).to_owned();
            if !settings.is_empty() {
                label += &format!("[{}]", settings.join(","));
            }
            points.push(SweepPoint { label, options });
        }
        Ok(points)
    }
}
