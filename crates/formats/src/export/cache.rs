//! Recordings as Kernel Tuner's caches.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};
use tunelab_records::{Measurement, Provenance, Recording, Status};
use tunelab_space::{Configuration, Space};

use super::document::write_with_object;
use super::kernel_tuner::{CostInMilliseconds, python_values, results_of};
use crate::keys::{CACHE_ENTRY_KEYS, CONFIRMED, EXACT_STATUS, PROVENANCE, SIZE_IS_UNKNOWN};
use crate::python;

/// Kernel Tuner takes an entry with one of these under any key for a failure.
const FAILURE_WORDS: [&str; 4] = [
    "ErrorConfig",
    "InvalidConfig",
    "CompilationFailedConfig",
    "RuntimeFailedConfig",
];

/// Writes a cache that Kernel Tuner can replay in its simulation mode.
///
/// A recording that a cache cannot hold whole is refused with [`io::ErrorKind::InvalidData`], before any output.
pub fn write_cache(recording: &Recording, output: impl Write) -> io::Result<()> {
    if let Err(cause) = check_names(recording).and_then(|()| check_values(recording)) {
        let cause =
            format!("a Kernel Tuner cache cannot hold this: {cause}; use --format t4 or recording");
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    let space = recording.space();
    let entries = recording.rows().iter().map(|(configuration, measured)| {
        (
            key(space, configuration),
            entry(recording, configuration, measured),
        )
    });
    write_with_object(&header(recording), "cache", entries, output)
}

fn header(recording: &Recording) -> Json {
    let provenance = &recording.provenance;
    let mut declared = Map::new();
    for parameter in recording.space().parameters() {
        declared.insert(
            parameter.name().to_owned(),
            parameter.values().iter().map(python::to_json).collect(),
        );
    }
    let size = problem_size(provenance);
    json!({
        "device_name": provenance.device.name,
        "kernel_name": provenance.kernel,
        "problem_size": size.clone().unwrap_or(json!([1])),
        "tune_params_keys": declared.keys().collect_vec(),
        "tune_params": declared,
        "objective": recording.objective().name(),
        "metadata": {
            "credit": provenance.credit,
            "synthetic": provenance.synthetic,
            "partial": provenance.partial,
            "tunelab_objective": recording.objective(),
            SIZE_IS_UNKNOWN: size.is_none(),
            PROVENANCE: provenance,
        },
    })
}

fn problem_size(provenance: &Provenance) -> Option<Json> {
    if let Some(stated) = &provenance.stated_size {
        return Some(stated.clone());
    }
    if provenance.size.is_empty() {
        return None;
    }
    Some(json!(provenance.size))
}

fn key(space: &Space, configuration: &Configuration) -> String {
    space.values(configuration).map(python::text_of).join(",")
}

fn entry(
    recording: &Recording,
    configuration: &Configuration,
    measured: &Measurement,
) -> Map<String, Json> {
    let mut entry = python_values(recording.space().assignment(configuration));
    for (name, value) in results_of(measured, recording.objective().name()) {
        entry.insert(name.to_owned(), value);
    }
    if measured.status == Status::Ok {
        entry.insert("times".to_owned(), json!(measured.samples));
    }
    if matches!(
        measured.status,
        Status::Incorrect | Status::Timeout | Status::Crash | Status::Differs
    ) {
        entry.insert(EXACT_STATUS.to_owned(), json!(measured.status));
    }
    if let Some(time) = measured.confirmed {
        entry.insert(CONFIRMED.to_owned(), json!(time));
    }
    let cost = CostInMilliseconds::of(measured);
    entry.insert("compile_time".to_owned(), json!(cost.compile));
    entry.insert("verification_time".to_owned(), json!(cost.verify));
    entry.insert("benchmark_time".to_owned(), json!(cost.launches));
    entry.insert("framework_time".to_owned(), json!(cost.rest));
    entry.insert("strategy_time".to_owned(), json!(0));
    entry
}

/// An entry has parameters, metrics and Kernel Tuner's own results side by side.
fn check_names(recording: &Recording) -> Result<(), String> {
    let parameters = recording
        .space()
        .parameters()
        .iter()
        .map(|parameter| parameter.name());
    let metrics = recording
        .rows()
        .iter()
        .flat_map(|(_, measured)| measured.metrics.iter());
    let metrics = metrics.map(|(name, _)| name).unique();
    let names = CACHE_ENTRY_KEYS
        .into_iter()
        .chain(parameters)
        .chain(metrics);
    match names.duplicates().next() {
        Some(name) => Err(format!(
            "`{name}` would be two things in each entry, so rename it"
        )),
        None => Ok(()),
    }
}

fn check_values(recording: &Recording) -> Result<(), String> {
    let space = recording.space();
    for parameter in space.parameters() {
        for value in parameter.values() {
            if let Some(word) = value.as_str()
                && FAILURE_WORDS.contains(&word)
            {
                return Err(format!("the value `{word}` would mark a failure"));
            }
        }
    }
    let keys = recording
        .rows()
        .iter()
        .map(|(configuration, _)| key(space, configuration));
    match keys.duplicates().next() {
        Some(key) => Err(format!(
            "two configurations would have the key `{key}`, their values with commas between"
        )),
        None => Ok(()),
    }
}
