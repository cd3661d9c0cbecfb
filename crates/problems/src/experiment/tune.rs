//! A strategy's `tune` table, and the space of options that it describes.

use std::ops::Bound;

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tunelab_records::RecordError;
use tunelab_search::{Factory, OptionInfo, OptionValues};
use tunelab_space::{Space, Value, suggestion};

use crate::place::{Place, Several};
use crate::schema;

/// An option is tried from its default halved so often to its default doubled so often.
const DOUBLINGS: i32 = 4;
/// A range that doubling would cover badly is cut into so many equal steps instead.
const STEPS: u32 = 10;

/// How a strategy's options are searched.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TuneSpec {
    /// Options to search within their declared ranges. Without `values`, the default is all that are not fixed.
    #[serde(default)]
    options: Several<String>,
    /// Options to search, each with the values to choose from.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Vec<schema::Value>>")]
    values: IndexMap<String, Vec<Value>>,
    /// The strategy that searches. The default is `auto`.
    pub with: Option<String>,
    /// How many sets of options are tried. The default is 30.
    pub candidates: Option<usize>,
    /// The runs of each on each training problem. The default is the experiment's.
    pub repeats: Option<usize>,
    /// The tag of the training problems. The default is `train`.
    pub tag: Option<String>,
    /// Whether each family of problems gets the options that all other families choose. No problem is then only for training.
    #[serde(default)]
    pub leave_one_out: bool,
}

impl TuneSpec {
    /// The options of `factory` to choose from, beside those that are `fixed`.
    pub fn space(
        &self,
        factory: &Factory,
        fixed: &OptionValues,
        place: &Place,
    ) -> Result<Space, RecordError> {
        let check = |name: &str, value: &Value| {
            let mut options = fixed.clone();
            options.insert(name.to_owned(), json!(value));
            factory.resolve(&options)
        };
        let mut lists = IndexMap::new();
        for option in self.declared(factory, fixed, &place.at("options"))? {
            let mut values = values_around_default(&option);
            values.retain(|value| check(option.name, value).is_ok());
            lists.insert(option.name, values);
        }
        for (name, values) in &self.values {
            let place = place.at("values").at(name);
            place.require(
                !values.is_empty(),
                format!("`{name}` needs at least one value"),
            )?;
            for value in values {
                check(name, value)
                    .map_err(|error| place.error(format!("{}: {error}", factory.name())))?;
            }
            lists.insert(name, values.clone());
        }
        place.require(
            !lists.is_empty(),
            "this strategy declares no option to search; list options with their `values`",
        )?;
        let mut builder = Space::builder();
        for (name, values) in lists {
            place.require(
                !fixed.contains_key(name),
                format!("`{name}` is both tuned and fixed"),
            )?;
            builder = builder.parameter(name, values);
        }
        builder.build().map_err(|error| place.error(error))
    }

    /// The options that are searched within what their strategy declares.
    fn declared(
        &self,
        factory: &Factory,
        fixed: &OptionValues,
        place: &Place,
    ) -> Result<Vec<OptionInfo>, RecordError> {
        let mut all = factory.options();
        if self.options.is_empty() && self.values.is_empty() {
            all.retain(|option| is_searchable(option) && !fixed.contains_key(option.name));
            return Ok(all);
        }
        let mut named = Vec::new();
        for name in self.options.iter() {
            let Some(option) = all.iter().find(|option| option.name == name) else {
                let hint = suggestion(name, all.iter().map(|option| option.name));
                let cause = format!(
                    "this strategy declares no option `{name}`, so it needs `values`{hint}"
                );
                return Err(place.error(cause));
            };
            let cause = format!("`{name}` is neither a number nor a bool, so it needs `values`");
            place.require(is_searchable(option), cause)?;
            named.push(option.clone());
        }
        Ok(named)
    }
}

fn is_searchable(option: &OptionInfo) -> bool {
    option.default.is_number() || option.default.is_boolean()
}

/// Ascending. Some can lie outside the option's range.
fn values_around_default(option: &OptionInfo) -> Vec<Value> {
    let Some(default) = option.default.as_f64() else {
        return vec![false.into(), true.into()];
    };
    let mut numbers = vec![default];
    match (end(&option.range.0), end(&option.range.1)) {
        (Some(low), Some(high)) if suits_equal_steps(default, low, high) => {
            let step = |number| low + (high - low) * f64::from(number) / f64::from(STEPS);
            numbers.extend((0..=STEPS).map(step).map(rounded));
        }
        (low, _) => {
            let middle = if default == 0.0 { 1.0 } else { default };
            numbers.extend((-DOUBLINGS..=DOUBLINGS).map(|power| middle * 2_f64.powi(power)));
            // Zero often switches something off, and halving never gets there.
            if low == Some(0.0) {
                numbers.push(0.0);
            }
        }
    }
    let value = |number: f64| {
        if option.default.is_f64() {
            Value::Float(number)
        } else {
            Value::Int(number.round() as i64)
        }
    };
    numbers.into_iter().map(value).sorted().dedup().collect()
}

/// Whether a range is like that of a chance, and not like that of a count.
fn suits_equal_steps(default: f64, low: f64, high: f64) -> bool {
    let reach = 2_f64.powi(DOUBLINGS);
    if low > 0.0 {
        high < reach * low
    } else {
        default == 0.0 || high - low <= reach * default.abs()
    }
}

fn end(bound: &Bound<serde_json::Value>) -> Option<f64> {
    match bound {
        Bound::Included(value) | Bound::Excluded(value) => value.as_f64(),
        Bound::Unbounded => None,
    }
}

/// Without the error that arithmetic leaves in the last digits, which would end up in labels.
fn rounded(number: f64) -> f64 {
    format!("{number:.10e}").parse().unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chances_and_narrow_ranges_get_equal_steps_and_counts_are_doubled() {
        assert!(suits_equal_steps(0.2, 0.0, 1.0));
        assert!(suits_equal_steps(0.9, 0.5, 1.0));
        assert!(suits_equal_steps(0.0, -5.0, 5.0));
        assert!(!suits_equal_steps(4.0, 1.0, 32.0));
        assert!(!suits_equal_steps(0.5, 0.0, 1000.0));
    }
}
