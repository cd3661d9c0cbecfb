//! Turns the end of an evaluation into its result.

use tunelab_records::{Cost, Measurement};

use crate::error::Error;

pub(super) type Setback = tunelab_device::Setback<Error>;

/// The result of an evaluation that took `cost`.
pub(super) fn settle(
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

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}
