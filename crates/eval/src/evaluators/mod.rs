//! The evaluators of what problem files describe.

mod baselines;
mod builds;
mod command;
mod compiler;
mod kernel;
mod printed;
mod references;
mod setback;
mod variant_folder;
mod viability;
mod workshop;

use command::CommandEvaluator;
use kernel::KernelEvaluator;
use tunelab_device::Device;
use tunelab_problems::{Metrics, Subject};
use tunelab_records::{Measurement, Status};
pub(crate) use workshop::Workshop;

use crate::environment::Environment;
use crate::error::Error;
use crate::evaluator::{Evaluator, Request};

/// Measures a problem file's kernel or command, and adds its metrics.
pub(crate) struct FileEvaluator {
    measurer: Box<dyn Evaluator>,
    metrics: Metrics,
}

impl FileEvaluator {
    pub(crate) fn new(
        subject: Subject,
        metrics: Metrics,
        devices: &[Device],
        environment: &Environment,
        workshop: &Workshop,
        size: Option<usize>,
    ) -> Self {
        let measurer: Box<dyn Evaluator> = match subject {
            Subject::Kernel(kernel) => Box::new(KernelEvaluator::new(
                kernel,
                devices,
                environment,
                workshop,
                size,
            )),
            Subject::Command(command) => Box::new(CommandEvaluator::new(
                *command,
                devices,
                environment,
                workshop,
                size,
            )),
        };
        Self { measurer, metrics }
    }
}

impl Evaluator for FileEvaluator {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let mut measurement = self.measurer.evaluate(request)?;
        if request.demand.compile_only {
            return Ok(measurement);
        }
        // One that is set aside is listed by how good it would be.
        let is_set_aside = measurement.status == Status::Differs;
        if is_set_aside {
            measurement.status = Status::Ok;
        }
        self.metrics.add_to(&mut measurement, request.values);
        if is_set_aside && measurement.status == Status::Ok {
            measurement.status = Status::Differs;
        }
        Ok(measurement)
    }

    fn prepare(&self) -> Result<(), Error> {
        self.measurer.prepare()
    }

    fn release(&self) {
        self.measurer.release();
    }
}
