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

impl From<DeviceFields> for Device {
    fn from(fields: DeviceFields) -> Self {
        let mut device = Self::default();
        device.kind = fields.kind.unwrap_or_default();
        device.vendor = fields.vendor.unwrap_or_default();
        device.architecture = fields.architecture.unwrap_or_default();
        device.name = fields.name.unwrap_or_default();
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
