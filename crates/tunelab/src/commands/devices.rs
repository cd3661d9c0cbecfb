//! `tunelab devices`.

use std::io::Write;

use clap::Args;
use tunelab_device::Device;
use tunelab_eval::Environment;

use crate::error::CommandError;
use crate::output::{columns, write_json};

const HEADINGS: [&str; 7] = [
    "index",
    "name",
    "type",
    "units",
    "work-group",
    "local bytes",
    "driver",
];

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
        let mut rows = vec![HEADINGS.map(String::from)];
        rows.extend(devices.iter().map(cells));
        Ok(writeln!(output, "{}", columns(rows))?)
    }
}

fn cells(device: &Device) -> [String; HEADINGS.len()] {
    [
        device.index.to_string(),
        device.identity.name.clone(),
        device.identity.kind.clone(),
        device.compute_units.to_string(),
        device.limits.work_group_size.unwrap_or(0).to_string(),
        device.limits.local_memory.unwrap_or(0).to_string(),
        device.identity.driver.clone(),
    ]
}
