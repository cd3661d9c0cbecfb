//! The JSON files that CLBlast's tuners write.

use serde_json::Value as Json;
use tunelab_records::Measurement;

use super::cost::RecordedCost;
use super::fields::{self, JsonObject};
use crate::collector::Collector;

/// Older tuners put several entry points in one file; this parameter then tells them apart.
const ENTRY_POINT: &str = "kernel";

/// T4 has its results under the same key.
pub(super) fn is_result(entry: &JsonObject) -> bool {
    entry.contains_key("parameters") && !entry.contains_key("configuration")
}

pub(super) fn add(collector: &mut Collector, entry: &JsonObject) -> Result<(), String> {
    let parameters = entry
        .get("parameters")
        .and_then(Json::as_object)
        .ok_or("`parameters` is not an object")?;
    let time = entry
        .get("time")
        .and_then(Json::as_f64)
        .ok_or("this result has no number under `time`")?;
    let mut measurement = Measurement::default();
    collector.set_result(&mut measurement, "time", time);
    measurement.cost = RecordedCost::default().with_samples(measurement.time.as_slice());
    let values = parameters
        .iter()
        .map(|(name, value)| (name.as_str(), fields::parameter_value(value)));
    let entry_point = (ENTRY_POINT, fields::text(entry, "kernel").into());
    collector.push(values.chain([entry_point]), measurement)
}

pub(super) fn describe(collector: &mut Collector, header: &JsonObject) {
    collector.drop_parameter_if_constant(ENTRY_POINT);
    let text = |key: &str| fields::text(header, key);
    let either = |key: &str, older: &str| {
        if header.contains_key(key) {
            text(key)
        } else {
            text(older)
        }
    };
    let provenance = &mut collector.provenance;
    provenance.kernel = text("kernel_family");
    provenance.precision = text("precision");
    provenance.size = ["arg_m", "arg_n", "arg_k"]
        .iter()
        .filter_map(|key| text(key).parse().ok())
        .collect();
    provenance.device.name = either("clblast_device_name", "device");
    provenance.device.vendor = either("clblast_device_vendor", "device_vendor");
    provenance.device.kind = either("clblast_device_type", "device_type");
    provenance.device.architecture = text("clblast_device_architecture");
}
