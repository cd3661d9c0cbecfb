//! The JSON output of the Kernel Tuning Toolkit, KTT.

use serde::Deserialize;
use serde_json::Value as Json;
use tunelab_records::{Measurement, Status};

use super::cost::RecordedCost;
use super::fields::{self, JsonObject};
use crate::collector::Collector;
use crate::read_options::TimeUnit;
use crate::statuses::status_named;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct KernelResult {
    #[serde(default)]
    kernel_name: String,
    status: String,
    configuration: Vec<Pair>,
    total_duration: Option<f64>,
    total_overhead: Option<f64>,
    compilation_overhead: Option<f64>,
    validation_overhead: Option<f64>,
    searcher_overhead: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pair {
    name: String,
    value: Json,
}

/// Reads times as if they were milliseconds, since the file's unit may come after its results.
pub(super) fn add(collector: &mut Collector, entry: JsonObject) -> Result<(), String> {
    let result =
        KernelResult::deserialize(Json::Object(entry)).map_err(|error| error.to_string())?;
    let status = status_named(&result.status)
        .ok_or_else(|| format!("`{}` is not a status of KTT", result.status))?;
    note_kernel(&mut collector.provenance.kernel, &result.kernel_name)?;
    let mut measurement = Measurement {
        status,
        ..Measurement::default()
    };
    if status == Status::Ok {
        let duration = result
            .total_duration
            .ok_or("this result has no `TotalDuration`")?;
        collector.set_result(&mut measurement, "time", duration);
    }
    let itemised = [
        result.compilation_overhead,
        result.validation_overhead,
        result.searcher_overhead,
    ];
    let cost = RecordedCost {
        compile: result.compilation_overhead,
        verify: result.validation_overhead,
        benchmark: measurement.time,
        framework: result
            .total_overhead
            .map(|total| total - itemised.iter().flatten().sum::<f64>()),
        strategy: result.searcher_overhead,
    };
    measurement.cost = cost.with_samples(&[]);
    let values = result
        .configuration
        .iter()
        .map(|pair| (&*pair.name, fields::parameter_value(&pair.value)));
    collector.push(values, measurement)
}

/// Keeps the first name, and refuses any other.
fn note_kernel(kernel: &mut String, name: &str) -> Result<(), String> {
    if kernel.is_empty() {
        name.clone_into(kernel);
    } else if !name.is_empty() && kernel != name {
        return Err(format!(
            "the results are of two kernels, `{kernel}` and `{name}`; save each kernel's in a file of its own"
        ));
    }
    Ok(())
}

pub(super) fn describe(
    collector: &mut Collector,
    header: &JsonObject,
    given_unit: Option<TimeUnit>,
) -> Result<(), String> {
    let metadata: JsonObject = fields::field(header, "Metadata")?.unwrap_or_default();
    let unit = fields::time_unit(&metadata, "TimeUnit", given_unit)?
        .ok_or("`Metadata` has no `TimeUnit`; give --time-unit s, ms, us or ns")?;
    collector.scale_times(unit.milliseconds());
    collector.provenance.device.name = fields::text(&metadata, "Device");
    Ok(())
}
