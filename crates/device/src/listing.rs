//! Asks a worker which devices there are.

use crate::api::Api;
use crate::device::Device;
use crate::error::DeviceError;
use crate::fault::Refusal;
use crate::process::WorkerCommand;
use crate::protocol::ListDevices;
use crate::stop::Stop;
use crate::worker::Worker;

/// Every OpenCL device of every platform. There is at least one.
pub fn devices(command: &WorkerCommand, stop: &Stop) -> Result<Vec<Device>, DeviceError> {
    devices_of(Api::OpenCl, command, stop)
}

/// Every device of an API. There is at least one.
pub fn devices_of(
    api: Api,
    command: &WorkerCommand,
    stop: &Stop,
) -> Result<Vec<Device>, DeviceError> {
    let mut worker = Worker::new(command).for_api(api);
    let listed = worker.call(ListDevices, stop);
    worker.dismiss();
    match listed {
        Ok(devices) if devices.is_empty() => Err(DeviceError::NoPlatform),
        Ok(devices) => Ok(devices),
        Err(Refusal::Run(error)) => Err(error),
        Err(Refusal::Variant(fault)) => Err(DeviceError::Worker(format!(
            "cannot list devices: {}",
            fault.log
        ))),
    }
}
