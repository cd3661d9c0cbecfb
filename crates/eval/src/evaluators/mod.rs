//! The evaluators of what problem files describe.

mod builds;
mod command;
mod compiler;
mod kernel;
mod references;
mod setback;
mod viability;

use tunelab_device::Device;
use tunelab_problems::{Metrics, Subject};
use tunelab_records::Measurement;

use crate::environment::Environment;
use crate::error::Error;
use crate::evaluator::{Evaluator, Request};
use crate::warnings::Warnings;
use command::CommandEvaluator;
use kernel::KernelEvaluator;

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
        warnings: Warnings,
    ) -> Self {
        let measurer: Box<dyn Evaluator> = match subject {
            Subject::Kernel(kernel) => {
                Box::new(KernelEvaluator::new(kernel, devices, environment, warnings))
            }
            Subject::Command(command) => {
                Box::new(CommandEvaluator::new(*command, environment, warnings))
            }
        };
        Self { measurer, metrics }
    }
}

impl Evaluator for FileEvaluator {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let mut measurement = self.measurer.evaluate(request)?;
        self.metrics.add_to(&mut measurement, request.values);
        Ok(measurement)
    }

    fn prepare(&self) -> Result<(), Error> {
        self.measurer.prepare()
    }

    fn release(&self) {
        self.measurer.release();
    }
}
