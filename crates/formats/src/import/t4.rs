//! T4, the field's format for results.

use indexmap::IndexMap;
use serde_json::Value as Json;
use tunelab_records::{Measurement, Status};

use super::cost::RecordedCost;
use super::fields::{self, JsonObject};
use crate::collector::Collector;
use crate::keys::{CONFIRMED, EXACT_STATUS};
use crate::read_options::TimeUnit;
use crate::statuses::{failure_named, status_named};

/// Holds a time that has its own unit, until the file's unit has been applied to all the others.
const TIME_IN_MILLISECONDS: &str = "\0time";

/// What the results say about units.
#[derive(Default)]
pub(super) struct Units {
    /// The unit that each metric first had.
    of_metrics: IndexMap<String, String>,
    /// The milliseconds in the unit of `times`, as far as an objective with a unit shows it.
    implied: Option<f64>,
}

impl Units {
    /// A metric's value in the unit that the metric first had.
    fn convert(&mut self, name: &str, value: f64, unit: &str) -> Result<f64, String> {
        if unit.is_empty() {
            return Ok(value);
        }
        let first = self
            .of_metrics
            .entry(name.to_owned())
            .or_insert_with(|| unit.to_owned());
        if first == unit {
            return Ok(value);
        }
        match (unit.parse::<TimeUnit>(), first.parse::<TimeUnit>()) {
            (Ok(unit), Ok(first)) => Ok(value * unit.milliseconds() / first.milliseconds()),
            _ => Err(format!(
                "`{name}` is in `{unit}` here and in `{first}` before"
            )),
        }
    }

    /// The runtimes have the unit of a time that sums them up, unless they differ from it by thousands.
    fn learn(&mut self, time: f64, unit: TimeUnit, runtimes: &[f64]) {
        let ratio = mean(runtimes).map_or(1.0, |runtime| time / runtime);
        let is_telling = time > 0.0 && ratio.is_normal() && ratio > 0.0;
        if self.implied.is_none() && is_telling {
            let thousands = ratio.log(1e3).round() as i32;
            self.implied = Some(unit.milliseconds() * 1e3_f64.powi(thousands));
        }
    }
}

/// Reads times as if they were milliseconds, since the file's unit may come after its results.
pub(super) fn add(
    collector: &mut Collector,
    units: &mut Units,
    entry: &JsonObject,
) -> Result<(), String> {
    let configuration = entry.get("configuration").and_then(Json::as_object);
    let configuration = configuration.ok_or("this result has no `configuration` object")?;
    let times = entry.get("times").unwrap_or(&Json::Null);
    let mut measurement = Measurement {
        status: status(entry)?,
        samples: fields::samples(times.get("runtimes")),
        confirmed: fields::field(entry, CONFIRMED)?,
        ..Measurement::default()
    };
    collector.name_objectives(entry.get("objectives"))?;
    let results = entry
        .get("measurements")
        .and_then(Json::as_array)
        .into_iter()
        .flatten();
    let mut has_time = false;
    for result in results.filter_map(Json::as_object) {
        has_time |= fields::text(result, "name") == "time";
        add_result(collector, units, &mut measurement, result)?;
    }
    if !has_time && measurement.status == Status::Ok {
        measurement.time = mean(&measurement.samples);
    }
    measurement.cost = recorded_cost(times).with_samples(&measurement.samples);
    let values = configuration
        .iter()
        .map(|(name, value)| (name.as_str(), fields::parameter_value(value)));
    collector.push(values, measurement)
}

fn recorded_cost(times: &Json) -> RecordedCost {
    let part = |key: &str| times.get(key).and_then(Json::as_f64);
    RecordedCost {
        compile: part("compilation").or(part("compilation_time")),
        verify: part("validation"),
        benchmark: part("benchmark"),
        framework: part("framework"),
        strategy: part("search_algorithm"),
    }
}

fn status(entry: &JsonObject) -> Result<Status, String> {
    if let Some(exact) = fields::field(entry, EXACT_STATUS)? {
        return Ok(exact);
    }
    let word = entry
        .get("invalidity")
        .and_then(Json::as_str)
        .unwrap_or("correct");
    let status = status_named(word).ok_or_else(|| format!("`{word}` is not a T4 invalidity"))?;
    let is_wrong = entry
        .get("correctness")
        .is_some_and(|mark| mark == false || mark.as_f64() == Some(0.0));
    if status == Status::Ok && is_wrong {
        return Ok(Status::Incorrect);
    }
    Ok(status)
}

fn add_result(
    collector: &mut Collector,
    units: &mut Units,
    measurement: &mut Measurement,
    result: &JsonObject,
) -> Result<(), String> {
    let name = fields::text(result, "name");
    let unit = fields::text(result, "unit");
    let value = result.get("value").unwrap_or(&Json::Null);
    let number = value
        .as_f64()
        .or_else(|| mean(&fields::samples(Some(value))));
    let Some(number) = number else {
        if name == "time" && measurement.status == Status::Ok {
            fields::refuse_quoted_number(&name, value)?;
            measurement.status = failure_named(value.as_str().unwrap_or_default());
        }
        return Ok(());
    };
    let sums_up_runtimes = name == "time" || collector.objective_names.contains(&name);
    if sums_up_runtimes
        && measurement.status == Status::Ok
        && let Ok(unit) = unit.parse()
    {
        units.learn(number, unit, &measurement.samples);
    }
    if name != "time" {
        collector.set_result(measurement, &name, units.convert(&name, number, &unit)?);
        return Ok(());
    }
    collector.set_result(measurement, "time", number);
    if !unit.is_empty() && measurement.time.is_some() {
        measurement.time = None;
        let milliseconds = number * unit.parse::<TimeUnit>()?.milliseconds();
        collector.set_result(measurement, TIME_IN_MILLISECONDS, milliseconds);
    }
    Ok(())
}

fn mean(samples: &[f64]) -> Option<f64> {
    if samples.is_empty() {
        return None;
    }
    Some(samples.iter().sum::<f64>() / samples.len() as f64)
}

pub(super) fn describe(
    collector: &mut Collector,
    units: &Units,
    header: &JsonObject,
    given_unit: Option<TimeUnit>,
) -> Result<(), String> {
    let metadata: JsonObject = fields::field(header, "metadata")?.unwrap_or_default();
    let stated = fields::time_unit(&metadata, "timeunit", given_unit)?.map(TimeUnit::milliseconds);
    // The format's own tools take a missing unit as seconds.
    let factor = stated
        .or(units.implied)
        .unwrap_or(TimeUnit::Seconds.milliseconds());
    collector.scale_times(factor);
    for measurement in &mut collector.measurements {
        if let Some(time) = measurement.metrics.remove(TIME_IN_MILLISECONDS) {
            measurement.time = Some(time);
        }
    }
    collector.provenance = fields::field(&metadata, "provenance")?.unwrap_or_default();
    collector.adopt_objective(fields::field(&metadata, "tunelab_objective")?);
    if fields::text(&metadata, "autotuner") == "KTT" {
        collector.provenance.device.name = fields::text(&metadata, "device");
        // KTT writes every value as a string.
        collector.parse_text_values();
    }
    Ok(())
}
