//! Reads the fields of a JSON object, in any of the formats.

use serde::{Deserialize, de};
use serde_json::{Map, Value as Json};
use tunelab_space::Value;

use crate::python;
use crate::read_options::TimeUnit;

pub(super) type JsonObject = Map<String, Json>;

pub(super) fn field<T: de::DeserializeOwned>(
    entry: &JsonObject,
    key: &str,
) -> Result<Option<T>, String> {
    let Some(json) = entry.get(key) else {
        return Ok(None);
    };
    Option::deserialize(json).map_err(|error| format!("`{key}`: {error}"))
}

pub(super) fn text(entry: &JsonObject, key: &str) -> String {
    entry
        .get(key)
        .and_then(Json::as_str)
        .unwrap_or_default()
        .to_owned()
}

/// The unit that a file states under `key`, or else the one that the user gave.
pub(super) fn time_unit(
    metadata: &JsonObject,
    key: &str,
    given: Option<TimeUnit>,
) -> Result<Option<TimeUnit>, String> {
    let stated = text(metadata, key);
    match stated.parse() {
        Ok(unit) => {
            if given.is_some_and(|given| given != unit) {
                return Err(format!(
                    "`{key}` is `{stated}`, which --time-unit contradicts"
                ));
            }
            Ok(Some(unit))
        }
        Err(cause) => {
            if given.is_none() && !stated.is_empty() {
                return Err(format!("`{key}`: {cause}; give --time-unit"));
            }
            Ok(given)
        }
    }
}

/// A parameter's value. A tuple or `None` is kept as its Python text.
pub(super) fn parameter_value(json: &Json) -> Value {
    match Value::deserialize(json) {
        Ok(value) if !value.is_none() => value,
        _ => python::literal(json).into(),
    }
}

/// Refuses a result such as `"2.5"`, which would otherwise pass for the word of a failure.
pub(super) fn refuse_quoted_number(name: &str, json: &Json) -> Result<(), String> {
    if let Some(text) = json.as_str()
        && text.trim().parse().is_ok_and(f64::is_finite)
    {
        return Err(format!("`{name}` is the string {json}, not a number"));
    }
    Ok(())
}

pub(super) fn samples(json: Option<&Json>) -> Vec<f64> {
    let Some(Json::Array(items)) = json else {
        return Vec::new();
    };
    let mut samples = Vec::with_capacity(items.len());
    samples.extend(items.iter().filter_map(Json::as_f64));
    samples
}
