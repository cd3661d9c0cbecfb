//! Asks the drivers which devices there are.

use itertools::Itertools;
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL};
use opencl3::error_codes::ClError;
use opencl3::platform::{Platform, get_platforms};
use tunelab_records::DeviceIdentity;
use tunelab_space::Limits;

use crate::api::Api;
use crate::device::{Device, pci_address};
use crate::error::DeviceError;

/// Drivers report only the first level of a GPU's cache. These bytes stand in for the last.
const LAST_CACHE_OF_AMD: u64 = 256 << 20;
const LAST_CACHE_OF_OTHERS: u64 = 64 << 20;

/// Without a library or a platform, and for a platform without devices, the calls fail: that is an empty list.
pub(super) fn handles() -> Vec<(Platform, cl::Device)> {
    let mut handles = Vec::new();
    for platform in get_platforms().unwrap_or_default() {
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            handles.push((platform, cl::Device::new(id)));
        }
    }
    handles
}

pub(super) fn list_devices() -> Result<Vec<Device>, DeviceError> {
    let unanswered = |error| DeviceError::Worker(format!("a device cannot be queried: {error}"));
    let mut devices = Vec::new();
    for (index, (platform, device)) in handles().iter().enumerate() {
        devices.push(describe(index, platform, device).map_err(unanswered)?);
    }
    Ok(devices)
}

/// Its place on the PCI bus, by whichever extension the driver has.
fn address(device: &cl::Device) -> Option<String> {
    if let Ok(place) = device.pcibusinfokhr_intel() {
        return Some(pci_address(
            place.pci_domain.into(),
            place.pci_bus.into(),
            place.pci_device.into(),
        ));
    }
    if let Ok(place) = device.topology_amd() {
        return Some(pci_address(0, place.bus.into(), place.device.into()));
    }
    let (bus, slot) = (device.pci_bus_id_nv().ok()?, device.pci_slot_id_nv().ok()?);
    Some(pci_address(0, bus.into(), (slot >> 3).into()))
}

pub(super) fn describe(
    index: usize,
    platform: &Platform,
    device: &cl::Device,
) -> Result<Device, ClError> {
    let extensions = device.extensions()?;
    let is_amd = extensions.contains("cl_amd_device_attribute_query");
    let mut identity = DeviceIdentity {
        name: device.name()?.trim().to_owned(),
        vendor: device.vendor()?.trim().to_owned(),
        driver: device.driver_version()?,
        backend: Api::OpenCl.name().to_owned(),
        kind: match device.dev_type()? & !cl::CL_DEVICE_TYPE_DEFAULT {
            cl::CL_DEVICE_TYPE_GPU => "GPU",
            cl::CL_DEVICE_TYPE_CPU => "CPU",
            cl::CL_DEVICE_TYPE_ACCELERATOR => "accelerator",
            _ => "default",
        }
        .to_owned(),
        ..Default::default()
    };
    if extensions.contains("cl_nv_device_attribute_query") {
        let major = device.compute_capability_major_nv()?;
        let minor = device.compute_capability_minor_nv()?;
        identity.architecture = format!("SM{major}.{minor}");
    } else if is_amd {
        // AMD's drivers give the architecture as the name.
        identity.architecture = identity.name;
        identity.name = device.board_name_amd()?.trim().to_owned();
    }
    let mut limits = Limits {
        local_memory: Some(device.local_mem_size()?),
        ..Default::default()
    };
    // AMD's standard answer is the size that it prefers.
    let of_amd = is_amd
        .then(|| device.max_work_group_size_amd().ok())
        .flatten();
    limits.work_group_size = Some(device.max_work_group_size()?.max(of_amd.unwrap_or(0)) as u64);
    limits.work_item_sizes = device
        .max_work_item_sizes()?
        .into_iter()
        .map(|size| size as u64)
        .collect();
    let has_uuid = extensions.contains("cl_khr_device_uuid");
    let uuid = if has_uuid {
        device.uuid_khr().ok()
    } else {
        None
    };
    let cache_bytes = device.global_mem_cache_size()?;
    let last_cache_bytes = match (identity.kind.as_str(), is_amd) {
        ("GPU", true) => cache_bytes.max(LAST_CACHE_OF_AMD),
        ("GPU", false) => cache_bytes.max(LAST_CACHE_OF_OTHERS),
        _ => cache_bytes,
    };
    Ok(Device {
        api: Api::OpenCl,
        index,
        platform: platform.name()?,
        identity,
        limits,
        compute_units: device.max_compute_units()?,
        cache_bytes,
        last_cache_bytes,
        address: address(device),
        compiler: None,
        serial: uuid.map(|uuid| format!("{:02x}", uuid.iter().format(""))),
    })
}
