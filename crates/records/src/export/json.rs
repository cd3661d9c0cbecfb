//! Recordings as tunelab's own JSON and as T4.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use tunelab_space::{Assignment, Parameter};

use crate::formats::{EXACT_STATUS, RECORDING_FORMAT, RECORDING_VERSION};
use crate::journal::record::Row;
use crate::measurement::{Measurement, Status};
use crate::python;
use crate::recording::Recording;

/// Writes tunelab's own format, which keeps everything.
pub fn write_recording(recording: &Recording, output: impl Write) -> io::Result<()> {
    let space = recording.space();
    let header = json!({
        "format": RECORDING_FORMAT,
        "version": RECORDING_VERSION,
        "provenance": recording.provenance,
        "objective": recording.objective(),
        "parameter_names": space.parameters().iter().map(Parameter::name).collect_vec(),
    });
    let rows = recording
        .rows()
        .iter()
        .map(|(at, measured)| (None, Row::new(space.values(at).cloned(), measured.clone())));
    write_document(&header, "rows", ['[', ']'], rows, output)
}

/// Writes T4, with times in milliseconds.
pub fn write_t4(recording: &Recording, output: impl Write) -> io::Result<()> {
    let objective = recording.objective();
    let header = json!({
        "schema_version": "1.0.0",
        "metadata": { "timeunit": "milliseconds", "provenance": recording.provenance, "tunelab_objective": objective },
    });
    let results = recording.rows().iter().map(|(configuration, measured)| {
        let invalidity = match measured.status {
            Status::Ok => "correct",
            Status::Compile => "compile",
            Status::Runtime | Status::Crash => "runtime",
            Status::Timeout => "timeout",
            Status::Incorrect => "correctness",
            Status::Limit => "constraints",
        };
        let measurements = results_of(measured, objective.name()).into_iter().map(|(name, value)| {
            json!({ "name": name, "value": value, "unit": if name == "time" { "ms" } else { "" } })
        });
        let [compilation, validation, benchmark, framework] = costs(measured);
        let mut result = json!({
            "configuration": python_values(recording.space().assignment(configuration)),
            "times": {
                "compilation": compilation, "compilation_time": compilation, "validation": validation,
                "benchmark": benchmark, "framework": framework, "search_algorithm": 0, "runtimes": measured.samples,
            },
            "invalidity": invalidity,
            "correctness": u8::from(measured.status == Status::Ok),
            "measurements": measurements.collect_vec(),
            "objectives": [objective.name()],
        });
        if measured.status == Status::Crash {
            result[EXACT_STATUS] = json!(measured.status);
        }
        (None, result)
    });
    write_document(&header, "results", ['[', ']'], results, output)
}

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
    let word = match measured.status {
        Status::Ok => {
            let results = measured
                .time
                .map(|time| ("time", time))
                .into_iter()
                .chain(measured.metrics.iter());
            return results.map(|(name, value)| (name, value.into())).collect();
        }
        Status::Compile => "CompilationFailedConfig",
        Status::Limit => "InvalidConfig",
        _ => "RuntimeFailedConfig",
    };
    ["time", objective]
        .into_iter()
        .dedup()
        .map(|name| (name, word.into()))
        .collect()
}

/// Milliseconds for compiling, verifying, timed launches and the rest, which together keep the whole cost.
pub(super) fn costs(measured: &Measurement) -> [f64; 4] {
    let cost = measured.cost;
    let launches = measured
        .samples
        .iter()
        .copied()
        .reduce(|sum, sample| sum + sample)
        .unwrap_or(cost.measure * 1e3);
    let rest = (cost.load + cost.other) * 1e3 + (cost.measure * 1e3 - launches).max(0.0);
    [cost.compile * 1e3, cost.verify * 1e3, launches, rest]
}

/// Writes `header` with one more key, whose items each get a line.
pub(super) fn write_document(
    header: &Json,
    key: &str,
    [open, close]: [char; 2],
    items: impl Iterator<Item = (Option<String>, impl Serialize)>,
    mut output: impl Write,
) -> io::Result<()> {
    writeln!(output, "{{")?;
    for (name, value) in header.as_object().into_iter().flatten() {
        writeln!(output, "\"{name}\": {value},")?;
    }
    write!(output, "\"{key}\": {open}")?;
    for (number, (name, item)) in items.enumerate() {
        let name = name
            .map(|name| format!("{}: ", Json::from(name)))
            .unwrap_or_default();
        write!(output, "{}\n{name}", if number == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut output, &item)?;
    }
    // Kernel Tuner takes a cache that does not end in exactly this way for an unfinished one.
    write!(output, "{close}\n}}")?;
    output.flush()
}
