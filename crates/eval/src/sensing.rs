//! Decides whether a problem needs its devices' energy sensors, and finds out that they have them.

use tunelab_device::{Api, Device, DeviceError, FindSensor, Refusal, Worker};
use tunelab_records::Objective;

use crate::environment::Environment;
use crate::error::Error;

#[derive(Clone, Default)]
pub(crate) struct Sensing {
    /// The results that come from a sensor.
    pub(crate) results: Vec<String>,
    pub(crate) is_always_needed: bool,
    pub(crate) api: Api,
    pub(crate) devices: Vec<Device>,
}

impl Sensing {
    pub(crate) fn is_needed(&self, objective: &Objective) -> bool {
        if self.is_always_needed || self.results.is_empty() {
            return self.is_always_needed;
        }
        let inputs = objective.inputs(|_| false);
        inputs.iter().any(|name| self.results.contains(name))
    }

    /// Refuses a run that would need a sensor which a device lacks.
    pub(crate) fn check(
        &self,
        objective: &Objective,
        environment: &Environment,
    ) -> Result<(), Error> {
        if !self.is_needed(objective) {
            return Ok(());
        }
        for device in self.devices.iter().cloned() {
            let mut worker = Worker::new(&environment.worker).for_api(self.api);
            let found = worker.call(FindSensor { device }, &environment.stop);
            worker.dismiss();
            found.map_err(|refusal| match refusal {
                Refusal::Run(error) => error,
                Refusal::Variant(fault) => DeviceError::NoSensor(fault.log),
            })?;
        }
        Ok(())
    }
}
