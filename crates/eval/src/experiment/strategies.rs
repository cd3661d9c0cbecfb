//! The `[[strategy]]` tables of an experiment file.

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;
use tunelab_strategies::OptionValues;

use super::Experiment;
use crate::place::{Place, Several};
use crate::{Environment, Error, external};

/// The most strategies that one sweep may expand to.
const MAX_SWEEP: usize = 10_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StrategyEntry {
    /// One of `tunelab strategies`, `kernel_tuner:NAME` or `optuna:NAME`.
    #[serde(rename = "use")]
    name: Option<String>,
    /// The words of a strategy's own program.
    command: Option<Several<String>>,
    /// Its name in results.
    label: Option<String>,
    #[serde(default)]
    options: OptionValues,
    /// Lists of values for options; each combination is a strategy.
    #[serde(default)]
    sweep: IndexMap<String, Vec<Json>>,
}

impl StrategyEntry {
    /// Adds the strategy, or with a sweep one for each combination, labelled like `annealing[steps=5]`.
    pub(super) fn add_to(
        &self,
        experiment: &mut Experiment,
        place: &Place,
        environment: &Environment,
    ) -> Result<(), Error> {
        let (factory, name) = match (&self.name, &self.command) {
            (Some(name), None) => (
                environment
                    .strategy(name)
                    .map_err(|error| place.at("use").error(error))?,
                name,
            ),
            (None, Some(words)) => {
                let factory = external::program(words, place.folder(), environment);
                (
                    factory.map_err(|error| place.at("command").error(error))?,
                    &words[words.len() - 1],
                )
            }
            _ => return Err(place.error("a strategy needs either `use` or `command`")),
        };
        let size = self
            .sweep
            .values()
            .fold(1usize, |size, values| size.saturating_mul(values.len()));
        place.at("sweep").require(
            (1..=MAX_SWEEP).contains(&size),
            format!("a sweep needs 1 to {MAX_SWEEP} combinations, not {size}"),
        )?;
        if let Some(name) = self
            .sweep
            .keys()
            .find(|name| self.options.contains_key(*name))
        {
            return Err(place
                .at("sweep")
                .at(name)
                .error(format!("`{name}` is both swept and fixed")));
        }
        for values in self.sweep.values().multi_cartesian_product() {
            let swept = || self.sweep.keys().zip(&values);
            let mut options = self.options.clone();
            options.extend(swept().map(|(name, &value)| (name.clone(), value.clone())));
            factory.resolve(&options).map_err(|error| {
                let table = if self.sweep.contains_key(&error.name) {
                    "sweep"
                } else {
                    "options"
                };
                place
                    .at(table)
                    .at(&error.name)
                    .error(format!("{name}: {error}"))
            })?;
            let mut label = self.label.clone().unwrap_or(name.clone());
            if !values.is_empty() {
                let plain = |value: &Json| {
                    value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned)
                };
                label = format!(
                    "{label}[{}]",
                    swept()
                        .map(|(name, value)| format!("{name}={}", plain(value)))
                        .join(",")
                );
            }
            experiment
                .add_strategy(&label, &factory, &options)
                .map_err(|error| {
                    place
                        .at(if values.is_empty() { "label" } else { "sweep" })
                        .error(error)
                })?;
        }
        Ok(())
    }
}
