//! The sensor of an NVIDIA GPU, through NVML, which is loaded at run time.

use nvml_wrapper::Nvml;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::error::NvmlError;

use super::Sensor;
use crate::device::Device;
use crate::error::DeviceError;

struct Gpu {
    nvml: Nvml,
    /// In NVML's own order, which is neither CUDA's nor OpenCL's.
    index: u32,
}

pub(crate) fn open(device: &Device) -> Result<Box<dyn Sensor>, DeviceError> {
    let name = &device.identity.name;
    if !device.identity.vendor.contains("NVIDIA") {
        let cause = format!("{name} has no sensor that tunelab reads; NVIDIA's GPUs have one");
        return Err(DeviceError::NoSensor(cause));
    }
    let nvml = Nvml::init().map_err(unreadable)?;
    let mut matching = Vec::new();
    for index in 0..nvml.device_count().map_err(unreadable)? {
        // A GPU that this process may not open is not the one in use.
        if is_same(device, &nvml, index).unwrap_or(false) {
            matching.push(index);
        }
    }
    let [index] = matching[..] else {
        let cause = format!("NVML cannot tell which GPU {name} is; a part of one has no counter");
        return Err(DeviceError::NoSensor(cause));
    };
    let gpu = Gpu { nvml, index };
    gpu.millijoules()?;
    Ok(Box::new(gpu))
}

fn is_same(device: &Device, nvml: &Nvml, index: u32) -> Result<bool, NvmlError> {
    let gpu = nvml.device_by_index(index)?;
    Ok(match &device.serial {
        Some(serial) => gpu.uuid()?.replace('-', "").ends_with(serial),
        None => gpu.name()? == device.identity.name,
    })
}

fn unreadable(error: NvmlError) -> DeviceError {
    DeviceError::NoSensor(match error {
        NvmlError::NotSupported => {
            "this GPU has no energy counter; Volta and later ones do".to_owned()
        }
        NvmlError::LibloadingError(_) => {
            "NVML (libnvidia-ml.so.1) was not found; it comes with NVIDIA's driver".to_owned()
        }
        other => format!("NVML says: {other}"),
    })
}

impl Gpu {
    fn handle(&self) -> Result<nvml_wrapper::Device<'_>, NvmlError> {
        self.nvml.device_by_index(self.index)
    }
}

impl Sensor for Gpu {
    fn millijoules(&self) -> Result<u64, DeviceError> {
        let read = || self.handle()?.total_energy_consumption();
        read().map_err(unreadable)
    }

    fn clock(&self) -> Option<f64> {
        let megahertz = self.handle().ok()?.clock_info(Clock::SM);
        megahertz.ok().map(f64::from)
    }

    fn temperature(&self) -> Option<f64> {
        let celsius = self.handle().ok()?.temperature(TemperatureSensor::Gpu);
        celsius.ok().map(f64::from)
    }
}
