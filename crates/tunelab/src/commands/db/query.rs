//! `tunelab db query`.

use std::io::{self, Write};

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use tunelab_database::{Answer, Device, Limits, Query};
use tunelab_eval::Environment;

use super::arguments::{DeviceFields, Extents};
use super::file::{Location, not_held};
use crate::error::CommandError;
use crate::output::{columns, notify, write_json};

/// Looks a configuration up: by device, else by architecture, else by vendor and type, else for any device
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab db query --db tuned.jsonl --kernel gemm --precision 32 --device gpu --size 512x512x64
  tunelab db query --db tuned.jsonl --kernel gemm --type GPU --vendor AMD --work-group-size 256 --json")]
pub(super) struct Lookup {
    #[command(flatten)]
    location: Location,
    /// The kernel's name
    #[arg(long, value_name = "K")]
    kernel: String,
    /// The precision [default: the kernel's only one]
    #[arg(long, value_name = "P")]
    precision: Option<String>,
    /// The problem size, such as 1024x512 [default: all sizes together]
    #[arg(long, value_name = "SIZE")]
    size: Option<Extents>,
    /// Takes the fields and limits from a device of this machine: an index, a type or part of a name
    #[arg(long, value_name = "D")]
    device: Option<String>,
    #[command(flatten)]
    fields: DeviceFields,
    /// The most local memory that the answer may need
    #[arg(long, value_name = "BYTES")]
    local_memory: Option<u64>,
    /// The most work-items that its work-group may have
    #[arg(long, value_name = "N")]
    work_group_size: Option<u64>,
    /// The most along each dimension, such as 1024x1024x64
    #[arg(long, value_name = "SIZES")]
    work_item_sizes: Option<Extents>,
    /// Prints the answer as JSON
    #[arg(long)]
    json: bool,
}

impl Lookup {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let database = self.location.read()?;
        environment.device = self.device;
        let present = environment
            .device
            .as_ref()
            .map(|_| environment.chosen_devices())
            .transpose()?;
        let present = present.iter().flatten().next();
        let mut query = Query::new(&self.kernel, &self.precision.unwrap_or_default());
        query.size = self.size.unwrap_or_default().0;
        query.device = self.fields.over(
            present
                .map(|device| Device::from(&device.identity))
                .unwrap_or_default(),
        );
        let find = |query: &Query| {
            let cause = |miss| format!("there is no answer for `{}`: {miss}", query.kernel);
            database
                .lookup(query)
                .map_err(|miss| not_held(&cause(miss), &database, &self.location.db))
        };
        let mut limits = tunelab_space::Limits::default();
        (limits.local_memory, limits.work_group_size) = (self.local_memory, self.work_group_size);
        limits.work_item_sizes = self.work_item_sizes.unwrap_or_default().0;
        match present {
            Some(_) if find(&query)?.needs.is_none() => {
                notify(
                    "warning: the device's limits are not checked, since the kernel's needs are not known",
                );
            }
            Some(device) => limits = limits.intersect(&device.limits),
            None => {}
        }
        query.limits = Limits::from(limits);
        let answer = find(&query)?;
        Ok(if self.json {
            write_json(output, &as_json(&answer))
        } else {
            as_text(&answer, output)
        }?)
    }
}

fn as_json(answer: &Answer<'_>) -> serde_json::Value {
    json!({
        "configuration": answer.iter().map(|(name, value)| (name, json!(value))).collect::<serde_json::Value>(),
        "objectives": answer.objectives,
        "matched": answer.matched,
        "nearest_size": answer.nearest_size,
        "evidence": answer.evidence,
        "needs": answer.needs,
    })
}

fn as_text(answer: &Answer<'_>, output: &mut dyn Write) -> io::Result<()> {
    let evidence = answer
        .evidence
        .map_or("none; this row was imported".to_owned(), |evidence| {
            let worst = evidence
                .worst_slowdown
                .map_or("unknown".to_owned(), |worst| format!("{worst:.2}×"));
            let devices = if evidence.devices == 1 {
                "device"
            } else {
                "devices"
            };
            let at = if answer.nearest_size.is_some() {
                " at that size"
            } else {
                ""
            };
            let coverage = 100.0 * evidence.coverage;
            format!(
                "coverage {coverage:.0}% of {} {devices}{at}, worst slowdown {worst}",
                evidence.devices
            )
        });
    let objective = match answer.objectives {
        [] => "not known; this row was imported".to_owned(),
        known => known.join(", "),
    };
    let lines = [
        ("configuration", Some(answer.to_string())),
        ("objective", Some(objective)),
        ("matched", Some(answer.matched.to_string())),
        (
            "nearest size",
            answer.nearest_size.map(|size| size.iter().join("x")),
        ),
        ("evidence", Some(evidence)),
    ];
    writeln!(
        output,
        "{}",
        columns(
            lines
                .into_iter()
                .filter_map(|(heading, text)| Some([heading.to_owned(), text?]))
        )
    )
}
