//! Kernel Tuner's cache files.

use serde_json::Value as Json;
use tunelab_records::{Measurement, Status};
use tunelab_space::{Assignment, Expression};

use super::cost::RecordedCost;
use super::fields::{self, JsonObject};
use crate::collector::Collector;
use crate::keys::{CACHE_ENTRY_KEYS, CONFIRMED, EXACT_STATUS, PROVENANCE, SIZE_IS_UNKNOWN};
use crate::statuses::{failure_named, status_named};

pub(super) fn add(
    collector: &mut Collector,
    names: &[String],
    entry: JsonObject,
) -> Result<(), String> {
    let mut measurement = Measurement {
        samples: fields::samples(entry.get("times")),
        ..Measurement::default()
    };
    let mut cost = RecordedCost::default();
    for (key, value) in entry.iter().filter(|(key, _)| !names.contains(key)) {
        if key == "time" {
            fields::refuse_quoted_number(key, value)?;
        }
        if let Some(part) = cost.part(key) {
            *part = value.as_f64();
        } else if key == CONFIRMED {
            measurement.confirmed = value.as_u64();
        } else if key == "__error__" {
            measurement.status = failure_named(value.as_str().unwrap_or_default());
        } else if let Some(number) = value.as_f64() {
            collector.set_result(&mut measurement, key, number);
        } else if let Some(word) = value.as_str() {
            measurement.status = status_after_word(measurement.status, key, word);
        }
    }
    if let Some(exact) = fields::field(&entry, EXACT_STATUS)? {
        measurement.status = exact;
    }
    measurement.cost = cost.with_samples(&measurement.samples);
    let mut values = Vec::new();
    for name in names {
        let value = entry
            .get(name)
            .ok_or_else(|| format!("this entry has no value for `{name}`"))?;
        if CACHE_ENTRY_KEYS.contains(&name.as_str()) {
            return Err(format!(
                "parameter `{name}` has the name of a result, which has overwritten its values"
            ));
        }
        values.push((name.as_str(), fields::parameter_value(value)));
    }
    collector.push(values, measurement)
}

/// The status of an entry that has `word` under `key`, in place of a number.
fn status_after_word(status: Status, key: &str, word: &str) -> Status {
    if key == "time" && status == Status::Ok {
        return failure_named(word);
    }
    // Older versions put the failure under the objective, whichever metric that is.
    if word.ends_with("Config") {
        return status_named(word).unwrap_or(status);
    }
    status
}

pub(super) fn describe(collector: &mut Collector, header: &JsonObject) -> Result<(), String> {
    let metadata: JsonObject = fields::field(header, "metadata")?.unwrap_or_default();
    collector.name_objectives(header.get("objective"))?;
    collector.adopt_objective(fields::field(&metadata, "tunelab_objective")?);
    collector.provenance = fields::field(&metadata, PROVENANCE)?.unwrap_or_default();
    let provenance = &mut collector.provenance;
    provenance.kernel = fields::text(header, "kernel_name");
    provenance.device.name = fields::text(header, "device_name");
    if fields::field(&metadata, SIZE_IS_UNKNOWN)? == Some(true) {
        return Ok(());
    }
    let Some(stated) = header.get("problem_size") else {
        return Ok(());
    };
    let extents = match stated {
        Json::Array(extents) => extents.as_slice(),
        single => std::slice::from_ref(single),
    };
    provenance.size = extents
        .iter()
        .map(extent)
        .collect::<Option<_>>()
        .unwrap_or_default();
    if !extents.iter().all(Json::is_u64) {
        provenance.stated_size = Some(stated.clone());
    }
    Ok(())
}

/// One side of a problem's size, unless it depends on the parameters.
fn extent(json: &Json) -> Option<u64> {
    let Some(text) = json.as_str() else {
        return json.as_u64();
    };
    let value = Expression::parse(text)
        .ok()?
        .evaluate(&Assignment::new())
        .ok()?;
    u64::try_from(value.as_whole()?).ok()
}
