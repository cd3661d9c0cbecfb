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
    entry.get(key).map_or(Ok(None), |json| {
        Option::deserialize(json).map_err(|error| format!("`{key}`: {error}"))
    })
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
    match (stated.parse(), given) {
        (Ok(unit), Some(given)) if unit != given => Err(format!(
            "`{key}` is `{stated}`, which --time-unit contradicts"
        )),
        (Ok(unit), _) => Ok(Some(unit)),
        (Err(cause), None) if !stated.is_empty() => {
            Err(format!("`{key}`: {cause}; give --time-unit"))
        }
        (Err(_), _) => Ok(given),
    }
}

/// A parameter's value. A tuple or `None` is kept as its Python text.
pub(super) fn parameter_value(json: &Json) -> Value {
    Value::deserialize(json).unwrap_or_else(|_| python::literal(json).into())
}

/// Refuses a result such as `"2.5"`, which would otherwise pass for the word of a failure.
pub(super) fn refuse_quoted_number(name: &str, json: &Json) -> Result<(), String> {
    match json
        .as_str()
        .and_then(|text| text.trim().parse::<f64>().ok())
    {
        Some(number) if number.is_finite() => {
            Err(format!("`{name}` is the string {json}, not a number"))
        }
        _ => Ok(()),
    }
}

pub(super) fn samples(json: Option<&Json>) -> Vec<f64> {
    let items = json.and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
    let mut samples = Vec::with_capacity(items.len());
    samples.extend(items.iter().filter_map(Json::as_f64));
    samples
}
