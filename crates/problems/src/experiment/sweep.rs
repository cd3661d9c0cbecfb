//! The strategies that one `[[strategy]]` table stands for.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;
use tunelab_records::RecordError;
use tunelab_search::OptionValues;

use super::keys::StrategyEntry;
use crate::place::Place;

/// The most strategies that one sweep or ablation may expand to.
const MAX_SWEEP: usize = 10_000;

/// What follows the label of an arm with these settings, such as `[steps=5]`.
pub fn arm_suffix(settings: &OptionValues) -> String {
    if settings.is_empty() {
        return String::new();
    }
    let mut parts = settings.iter().map(|(option, value)| match value.as_str() {
        Some(text) => format!("{option}={text}"),
        None => format!("{option}={value}"),
    });
    format!("[{}]", parts.join(","))
}

impl StrategyEntry {
    /// What each of its strategies sets beyond `options`. One of them sets nothing, unless there is a sweep.
    pub fn arms(&self, place: &Place) -> Result<Vec<OptionValues>, RecordError> {
        if self.sweep.is_empty() {
            return ablation(&self.ablate, &place.at("ablate"));
        }
        let at_sweep = place.at("sweep");
        at_sweep.require(
            self.ablate.is_empty() && self.tune.is_none(),
            "`sweep` cannot stand beside `ablate` or `tune`; give it a [[strategy]] of its own",
        )?;
        let size = self
            .sweep
            .values()
            .map(Vec::len)
            .fold(1, usize::saturating_mul);
        let cause = format!("a sweep needs 1 to {MAX_SWEEP} combinations, not {size}");
        at_sweep.require((1..=MAX_SWEEP).contains(&size), cause)?;
        for name in self.sweep.keys() {
            at_sweep.at(name).require(
                !self.options.contains_key(name),
                format!("`{name}` is both swept and fixed"),
            )?;
        }
        let mut arms = Vec::new();
        for values in self.sweep.values().multi_cartesian_product() {
            let names = self.sweep.keys().cloned();
            arms.push(names.zip(values.into_iter().cloned()).collect());
        }
        Ok(arms)
    }
}

/// The strategy as it is, and then with one change at a time.
fn ablation(
    changes: &IndexMap<String, Vec<Value>>,
    place: &Place,
) -> Result<Vec<OptionValues>, RecordError> {
    let mut arms = vec![OptionValues::new()];
    for (name, values) in changes {
        place.at(name).require(
            !values.is_empty(),
            format!("`{name}` needs at least one value"),
        )?;
        for value in values {
            arms.push(OptionValues::from_iter([(name.clone(), value.clone())]));
        }
    }
    let cause = format!("an ablation can have at most {MAX_SWEEP} arms");
    place.require(arms.len() <= MAX_SWEEP, cause)?;
    Ok(arms)
}
