//! The parts of a T1 file.

use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Document {
    pub(super) configuration_space: ConfigurationSpace,
    #[serde(default)]
    pub(super) general: Json,
    #[serde(default)]
    pub(super) kernel_specification: Json,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct ConfigurationSpace {
    pub(super) tuning_parameters: Vec<TuningParameter>,
    #[serde(default, alias = "Constraints", alias = "constraints")]
    pub(super) conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct TuningParameter {
    pub(super) name: String,
    pub(super) values: Json,
    #[serde(default)]
    pub(super) default: Json,
}

/// A condition's own list of parameters is often wrong, so it is not read.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Condition {
    pub(super) expression: String,
}

/// A string without its quotes, or any other JSON as it is written.
pub(super) fn plain(json: &Json) -> String {
    json.as_str()
        .map_or_else(|| json.to_string(), str::to_owned)
}

/// The items of a list, for which one item or none can also stand.
pub(super) fn items(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}
