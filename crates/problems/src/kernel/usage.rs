//! What a CUDA variant uses of the device, as metrics.

use tunelab_device::{Api, Compiled, Launch, Resources};
use tunelab_records::RecordError;
use tunelab_space::Assignment;

use crate::place::Place;

const METRICS: [&str; 3] = ["registers", "spill_bytes", "shared_bytes"];

pub(super) fn metric_names(api: Api) -> &'static [&'static str] {
    match api {
        Api::OpenCl => &[],
        Api::Cuda => &METRICS,
    }
}

/// Refuses a constant or a parameter that has a metric's name.
pub(super) fn check_names(api: Api, scope: &Assignment, place: &Place) -> Result<(), RecordError> {
    for name in metric_names(api) {
        place.at("space").at("parameters").at(name).require(
            !scope.contains_key(*name),
            format!("the name `{name}` is taken by a metric of every CUDA kernel"),
        )?;
    }
    Ok(())
}

/// The most that any timed launch uses, by the metrics' names, if the compiler has said.
pub fn resource_metrics(compiled: &Compiled, launches: &[Launch]) -> Vec<(&'static str, f64)> {
    let mut most: Option<Resources> = None;
    for launch in launches.iter().filter(|launch| launch.timed) {
        let signature = compiled
            .signatures
            .iter()
            .find(|signature| signature.entry == launch.entry);
        let Some(used) = signature.and_then(|signature| signature.resources) else {
            continue;
        };
        let most = most.get_or_insert_default();
        most.registers = most.registers.max(used.registers);
        most.spill_bytes = most.spill_bytes.max(used.spill_bytes);
        most.shared_bytes = most
            .shared_bytes
            .max(used.shared_bytes + launch.shared_bytes);
    }
    let Some(most) = most else {
        return Vec::new();
    };
    let numbers = [most.registers, most.spill_bytes, most.shared_bytes];
    METRICS
        .into_iter()
        .zip(numbers.map(|number| number as f64))
        .collect()
}
