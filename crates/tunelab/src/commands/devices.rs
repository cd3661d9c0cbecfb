//! `tunelab devices`.

use std::io::Write;

use clap::Args;
use tunelab_device::Device;
use tunelab_eval::Environment;

use crate::error::CommandError;
use crate::output::{columns, write_json};

/// Lists the OpenCL devices
#[derive(Args)]
pub(super) struct Devices {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

impl Devices {
    pub(super) fn execute(
        self,
        environment: &Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let devices = environment.devices()?;
        if self.json {
            return Ok(write_json(output, &devices)?);
        }
        let headings = [
            "index",
            "name",
            "type",
            "units",
            "work-group",
            "local bytes",
            "driver",
        ]
        .map(String::from);
        let rows = devices.iter().map(
            |Device {
                 index,
                 identity,
                 limits,
                 compute_units,
                 ..
             }| {
                let [group, local] = [limits.work_group_size, limits.local_memory]
                    .map(|limit| limit.unwrap_or(0).to_string());
                let (name, kind, driver) = (
                    identity.name.clone(),
                    identity.kind.clone(),
                    identity.driver.clone(),
                );
                [
                    index.to_string(),
                    name,
                    kind,
                    compute_units.to_string(),
                    group,
                    local,
                    driver,
                ]
            },
        );
        Ok(writeln!(
            output,
            "{}",
            columns([headings].into_iter().chain(rows))
        )?)
    }
}
