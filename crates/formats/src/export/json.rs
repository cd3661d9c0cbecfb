//! Recordings as tunelab's own JSON and as T4.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tunelab_records::journal::Row;
use tunelab_records::{Measurement, Objective, Recording, Status};
use tunelab_space::{Configuration, Parameter};

use super::document::write_with_array;
use super::kernel_tuner::{CostInMilliseconds, python_values, results_of};
use crate::keys::{CONFIRMED, EXACT_STATUS, RECORDING_FORMAT, RECORDING_VERSION};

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
    let rows = recording.rows().iter().map(|(configuration, measured)| {
        Row::new(space.values(configuration).cloned(), measured.clone())
    });
    write_with_array(&header, "rows", rows, output)
}

/// Writes T4, with times in milliseconds.
pub fn write_t4(recording: &Recording, output: impl Write) -> io::Result<()> {
    let objective = recording.objective();
    let header = json!({
        "schema_version": "1.0.0",
        "metadata": {
            "timeunit": "milliseconds",
            "provenance": recording.provenance,
            "tunelab_objective": objective,
        },
    });
    let results = recording
        .rows()
        .iter()
        .map(|(configuration, measured)| t4_result(recording, configuration, measured));
    write_with_array(&header, "results", results, output)
}

fn t4_result(recording: &Recording, configuration: &Configuration, measured: &Measurement) -> Json {
    let objective = recording.objective().name();
    let mut measurements = Vec::new();
    for (name, value) in results_of(measured, objective) {
        let unit = if name == "time" { "ms" } else { "" };
        measurements.push(json!({ "name": name, "value": value, "unit": unit }));
    }
    let cost = CostInMilliseconds::of(measured);
    let mut result = json!({
        "configuration": python_values(recording.space().assignment(configuration)),
        "times": {
            "compilation": cost.compile,
            "compilation_time": cost.compile,
            "validation": cost.verify,
            "benchmark": cost.launches,
            "framework": cost.rest,
            "search_algorithm": 0,
            "runtimes": measured.samples,
        },
        "invalidity": t4_invalidity(measured.status),
        "correctness": u8::from(measured.status == Status::Ok),
        "measurements": measurements,
        "objectives": recording.objective().goals().iter().map(Objective::name).collect_vec(),
    });
    if let Some(time) = measured.confirmed {
        result[CONFIRMED] = json!(time);
    }
    if matches!(measured.status, Status::Crash | Status::Differs) {
        result[EXACT_STATUS] = json!(measured.status);
    }
    result
}

fn t4_invalidity(status: Status) -> &'static str {
    match status {
        Status::Ok => "correct",
        Status::Compile => "compile",
        Status::Timeout => "timeout",
        Status::Incorrect | Status::Differs => "correctness",
        Status::Limit => "constraints",
        _ => "runtime",
    }
}
