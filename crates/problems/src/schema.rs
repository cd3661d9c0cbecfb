//! How other crates' types look in a file's JSON schema. A strategy's crate then builds without `schemars`.
#![allow(dead_code, reason = "only their shapes are used")]

use schemars::JsonSchema;

use crate::place::Several;

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum Value {
    Bool(bool),
    Number(f64),
    Text(String),
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Objective {
    /// Results, or expressions of results, that are to be low.
    minimise: Option<Several<String>>,
    /// Those that are to be high.
    maximise: Option<Several<String>>,
    minimize: Option<Several<String>>,
    maximize: Option<Several<String>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Limits {
    /// Bytes.
    local_memory: Option<u64>,
    /// Work-items in a group.
    work_group_size: Option<u64>,
    /// The same along each dimension.
    work_item_sizes: Option<Vec<u64>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Timing {
    /// Untimed launches.
    warmup: Option<usize>,
    /// A fixed number of timed launches.
    launches: Option<usize>,
    min_launches: Option<usize>,
    max_launches: Option<usize>,
    /// Launching ends when the standard error is this share of the mean.
    precision: Option<f64>,
    /// Or when the launches have taken so long.
    max_seconds: Option<f64>,
    /// Whether the device's cache is overwritten before each timed launch.
    flush_cache: Option<bool>,
    /// Whether energy is measured even if no objective or metric reads it.
    energy: Option<bool>,
    /// For how long a variant is launched to measure it.
    energy_seconds: Option<f64>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Sampler {
    /// Whether coordinates go from 0 to 1.
    normalized: Option<bool>,
    addressing: Option<Addressing>,
    filter: Option<Filter>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "snake_case")]
enum Addressing {
    None,
    Clamp,
    ClampToEdge,
    Repeat,
    MirroredRepeat,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "snake_case")]
enum Filter {
    Nearest,
    Linear,
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::{Value, json};

    use super::*;

    fn assert_same_keys<T: JsonSchema>(real: Value) {
        let keys = |object: &Value| {
            object
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .sorted()
                .collect_vec()
        };
        assert_eq!(
            keys(&schemars::schema_for!(T).to_value()["properties"]),
            keys(&real)
        );
    }

    #[test]
    fn the_shapes_have_the_keys_of_the_real_types() {
        assert_same_keys::<Limits>(json!(tunelab_space::Limits::default()));
        assert_same_keys::<Sampler>(json!(tunelab_device::Sampler::default()));
        assert_same_keys::<Timing>(json!(tunelab_device::Timing::default()));
    }
}
