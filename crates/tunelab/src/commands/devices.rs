//! `tunelab devices`.

use std::io::Write;

use clap::Args;
use tunelab_device::Device;
use tunelab_eval::Environment;

use crate::error::CommandError;
use crate::output::{columns, notify, write_json};

const HEADINGS: [&str; 8] = [
    "index",
    "name",
    "type",
    "units",
    "work-group",
    "local bytes",
    "driver",
    "API",
];

/// Lists the OpenCL and CUDA devices, and says what to install if there are none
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
        let mut devices = Vec::new();
        let mut lacking = Vec::new();
        for listed in [environment.devices(), environment.cuda_devices()] {
            match listed {
                Ok(listed) => devices.extend_from_slice(listed),
                Err(error) => lacking.push(error.to_string()),
            }
        }
        if devices.is_empty() {
            return Err(CommandError::Other(lacking.join("\n")));
        }
        for cause in lacking {
            notify(format!("note: {cause}"));
        }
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
        device.identity.backend.clone(),
    ]
}
