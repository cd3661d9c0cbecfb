//! Why an evaluation ends without a time.

use tunelab_device::DeviceError;
use tunelab_device::internal::{Fault, Refusal};
use tunelab_records::{Cost, Measurement};

use crate::error::Error;

/// What keeps a configuration from being measured.
#[derive(Debug)]
pub(crate) enum Setback {
    /// The variant is at fault. That is its result, and the search goes on.
    Variant(Fault),
    /// The problem or the machine is at fault, and the run ends.
    Run(Error),
}

/// The result of an evaluation that took `cost`.
pub(crate) fn settle(
    outcome: Result<Measurement, Setback>,
    cost: Cost,
) -> Result<Measurement, Error> {
    let mut measurement = match outcome {
        Ok(measurement) => measurement,
        Err(Setback::Variant(fault)) => fault.into(),
        Err(Setback::Run(error)) => return Err(error),
    };
    measurement.cost = cost;
    Ok(measurement)
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Variant(fault)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}

impl From<DeviceError> for Setback {
    fn from(error: DeviceError) -> Self {
        Self::Run(error.into())
    }
}

impl From<std::io::Error> for Setback {
    fn from(error: std::io::Error) -> Self {
        Self::Run(error.into())
    }
}

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Variant(fault) => fault.into(),
            Refusal::Device(error) => error.into(),
        }
    }
}
