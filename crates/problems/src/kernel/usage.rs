//! What a variant uses of the device, as metrics, where its compiler tells that.

use tunelab_device::{Argument, Compiled, Launch, Resources};
use tunelab_records::{RecordError, STATIC_FACTS};
use tunelab_space::Assignment;

use crate::dialect::Dialect;
use crate::place::Place;

pub(super) fn metric_names(dialect: Dialect) -> &'static [&'static str] {
    if dialect.traits().reports_resources {
        &STATIC_FACTS
    } else {
        &[]
    }
}

/// Refuses a constant or a parameter that has a metric's name.
pub(super) fn check_names(
    dialect: Dialect,
    scope: &Assignment,
    place: &Place,
) -> Result<(), RecordError> {
    for name in metric_names(dialect) {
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
        let given = launch.arguments.iter().map(|argument| match argument {
            Argument::Local(bytes) => *bytes,
            _ => 0,
        });
        most.shared_bytes = most
            .shared_bytes
            .max(used.shared_bytes + launch.shared_bytes + given.sum::<usize>());
    }
    let Some(most) = most else {
        return Vec::new();
    };
    let numbers = [most.registers, most.spill_bytes, Some(most.shared_bytes)];
    let known = |(name, number): (_, Option<usize>)| Some((name, number? as f64));
    STATIC_FACTS
        .into_iter()
        .zip(numbers)
        .filter_map(known)
        .collect()
}
