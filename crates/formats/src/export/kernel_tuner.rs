//! Values, results and costs as Kernel Tuner writes them, both in its caches and in T4.

use serde_json::{Map, Value as Json};
use tunelab_records::{Measurement, Status};
use tunelab_space::Assignment;

use crate::python;

/// A configuration as Kernel Tuner writes it.
pub(super) fn python_values(values: Assignment) -> Map<String, Json> {
    values
        .into_iter()
        .map(|(name, value)| (name, python::to_json(&value)))
        .collect()
}

/// Each result by name, or for a failure Kernel Tuner's word for it under `time` and the objective.
pub(super) fn results_of<'a>(
    measured: &'a Measurement,
    objective: &'a str,
) -> Vec<(&'a str, Json)> {
    let mut results = Vec::new();
    if let Some(word) = failure_word(measured.status) {
        results.push(("time", word.into()));
        if objective != "time" {
            results.push((objective, word.into()));
        }
        return results;
    }
    if let Some(time) = measured.time {
        results.push(("time", time.into()));
    }
    for (name, value) in measured.metrics.iter() {
        results.push((name, value.into()));
    }
    results
}

fn failure_word(status: Status) -> Option<&'static str> {
    match status {
        Status::Ok => None,
        Status::Compile => Some("CompilationFailedConfig"),
        Status::Limit => Some("InvalidConfig"),
        _ => Some("RuntimeFailedConfig"),
    }
}

/// The parts that Kernel Tuner knows, which together keep the whole cost.
pub(super) struct CostInMilliseconds {
    pub(super) compile: f64,
    pub(super) verify: f64,
    pub(super) launches: f64,
    pub(super) rest: f64,
}

impl CostInMilliseconds {
    pub(super) fn of(measured: &Measurement) -> Self {
        let cost = measured.cost;
        let launches: f64 = if measured.samples.is_empty() {
            cost.measure * 1e3
        } else {
            measured.samples.iter().sum()
        };
        let between_launches = (cost.measure * 1e3 - launches).max(0.0);
        Self {
            compile: cost.compile * 1e3,
            verify: cost.verify * 1e3,
            launches,
            rest: (cost.load + cost.other) * 1e3 + between_launches,
        }
    }
}
