//! Describes and chooses devices.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tunelab_records::DeviceIdentity;
use tunelab_space::Limits;

use crate::api::Api;
use crate::error::DeviceError;

/// A device, as one back end sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// The API that lists it.
    pub api: Api,
    /// Its place among the devices of its back end, from 0.
    pub index: usize,
    /// Its platform's name.
    pub platform: String,
    /// Its model, driver and back end.
    pub identity: DeviceIdentity,
    /// What it can launch.
    pub limits: Limits,
    /// The number of compute units.
    pub compute_units: u32,
    /// The bytes of cache in front of global memory.
    pub cache_bytes: u64,
    /// The most bytes that its last level of cache can have. OpenCL reports only the first level of a GPU's.
    #[serde(default)]
    pub(crate) last_cache_bytes: u64,
    /// A text that tells it from other devices of its model, where the driver has one.
    pub serial: Option<String>,
    /// Its place on the PCI bus, where the driver tells it.
    pub(crate) address: Option<String>,
    /// The library that compiles for it, unless the driver does.
    pub(crate) compiler: Option<PathBuf>,
}

impl Device {
    /// Whether kernels run on the host's own cores.
    pub fn is_cpu(&self) -> bool {
        self.identity.kind == "CPU"
    }

    pub(crate) fn is_gpu(&self) -> bool {
        self.identity.kind == "GPU"
    }
}

/// A place on the PCI bus, without the function, of which a GPU can have several.
pub(crate) fn pci_address(domain: u64, bus: u64, device: u64) -> String {
    format!("{domain:04x}:{bus:02x}:{device:02x}")
}

/// The devices that `choice` names, which are all of one model.
///
/// A choice is an index, a type such as `gpu` or part of a name; several of those with commas between them;
/// or `all`, for every device of the default one's model. The default is the first GPU, or else the first device.
pub fn select_devices(
    devices: &[Device],
    choice: Option<&str>,
) -> Result<Vec<Device>, DeviceError> {
    let first_gpu = devices.iter().find(|device| device.is_gpu());
    let default = first_gpu
        .or(devices.first())
        .ok_or(DeviceError::NoPlatform)?;
    let chosen: Vec<&Device> = match choice {
        None => vec![default],
        Some("all") => devices
            .iter()
            .filter(|device| device.identity == default.identity)
            .collect(),
        Some(words) => words
            .split(',')
            .map(|word| find(devices, word))
            .try_collect()?,
    };
    if let Err(Some((one, other))) = chosen
        .iter()
        .map(|device| &device.identity)
        .all_equal_value()
    {
        let cause = format!("devices that share a run must be of one model, not {one} and {other}");
        return Err(DeviceError::Selection(cause));
    }
    let distinct = chosen.into_iter().unique_by(|device| device.index);
    Ok(distinct.cloned().collect())
}

/// The first device that one word of a choice names.
fn find<'a>(devices: &'a [Device], word: &str) -> Result<&'a Device, DeviceError> {
    // A larger number is part of a name, such as 4090.
    const MAX_INDEX: usize = 99;
    let word = word.trim().to_lowercase();
    let matches = |device: &&Device| match word.parse() {
        Ok(index @ 0..=MAX_INDEX) => device.index == index,
        _ => {
            let DeviceIdentity { kind, name, .. } = &device.identity;
            kind.to_lowercase() == word || name.to_lowercase().contains(&word)
        }
    };
    devices.iter().find(matches).ok_or_else(|| {
        let listed = |device: &Device| format!("[{}] {}", device.index, device.identity.name);
        let known = devices.iter().map(listed).join(", ");
        DeviceError::Selection(format!(
            "no device matches `{word}`; the devices are {known}"
        ))
    })
}
