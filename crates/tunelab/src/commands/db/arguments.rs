//! Arguments that several of the database's commands take.

use clap::Args;
use tunelab_database::Device;

#[derive(Args)]
pub(super) struct DeviceFields {
    /// The device's type: GPU, CPU or accelerator
    #[arg(long = "type", value_name = "T")]
    kind: Option<String>,
    /// The device's vendor
    #[arg(long, value_name = "V")]
    vendor: Option<String>,
    /// The device's architecture, such as SM9.0 or gfx90a
    #[arg(long, value_name = "A")]
    architecture: Option<String>,
    /// The device's name
    #[arg(long, value_name = "N")]
    name: Option<String>,
}

impl DeviceFields {
    /// The device, with the fields that were given in place of its own.
    pub(super) fn over(self, mut device: Device) -> Device {
        device.kind = self.kind.unwrap_or(device.kind);
        device.vendor = self.vendor.unwrap_or(device.vendor);
        device.architecture = self.architecture.unwrap_or(device.architecture);
        device.name = self.name.unwrap_or(device.name);
        device
    }
}

/// Whole numbers, one for each dimension.
#[derive(Clone, Default)]
pub(super) struct Extents(pub(super) Vec<u64>);

impl std::str::FromStr for Extents {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let extents: Result<_, _> = text
            .split(['x', 'X', '×', ','])
            .map(|extent| extent.trim().parse())
            .collect();
        extents
            .map(Self)
            .map_err(|_| "expected whole numbers with x or commas between them, such as 1024x512")
    }
}
