//! Builds the variant that the others are compared with.

use parking_lot::Mutex;
use tunelab_device::{BaselineVariant, Fault};
use tunelab_problems::Unlaunchable;
use tunelab_space::Assignment;

use super::builds::Builds;
use super::compiler::{Build, Compiler, Errand, Hands, build_key};
use super::setback::Setback;
use crate::error::Error;
use crate::evaluator::Request;
use crate::warnings::Warnings;

#[derive(Default)]
pub(super) struct Baselines {
    latest: Mutex<Option<(Assignment, BaselineVariant)>>,
    /// Many requests can be waiting for one that hangs, and only the first is to find that out.
    failed: Mutex<Option<Assignment>>,
}

impl Baselines {
    /// The variant with these values, as a baseline.
    pub(super) fn get(
        &self,
        compiler: &Compiler,
        builds: &Builds<Build>,
        values: &Assignment,
        hands: Hands,
        errand: &Errand,
        warnings: &Warnings,
    ) -> Result<BaselineVariant, Error> {
        let mut latest = self.latest.lock();
        self.ensure_sound(values)?;
        if let Some((_, baseline)) = latest.as_ref().filter(|(known, _)| known == values) {
            return Ok(baseline.clone());
        }
        // No one variant is charged for it.
        let mut errand = Errand::new(errand.stop.clone());
        match build(compiler, builds, values, hands, &mut errand) {
            Ok(baseline) => {
                if let Some(crash) = &errand.forgiven {
                    warnings.give_of_second_try(values, crash);
                }
                Ok(latest.insert((values.clone(), baseline)).1.clone())
            }
            Err(Setback::Variant(_)) => Err(self.note_failure(values)),
            Err(Setback::Run(error)) => Err(error),
        }
    }

    pub(super) fn ensure_sound(&self, values: &Assignment) -> Result<(), Error> {
        match self.failed.lock().as_ref() == Some(values) {
            true => Err(Error::Baseline),
            false => Ok(()),
        }
    }

    pub(super) fn note_failure(&self, values: &Assignment) -> Error {
        *self.failed.lock() = Some(values.clone());
        Error::Baseline
    }
}

fn build(
    compiler: &Compiler,
    builds: &Builds<Build>,
    values: &Assignment,
    hands: Hands,
    errand: &mut Errand,
) -> Result<BaselineVariant, Setback> {
    let kernel = &compiler.kernel;
    let instance = kernel.variant(values).map_err(Unlaunchable::widen)?;
    let build = match builds.get(
        &build_key(&instance),
        &Request::new(values).to_be_repeated(),
    ) {
        Some(build) => build,
        None => compiler.build(&instance, hands, errand)?.into(),
    };
    let launches = compiler.launches(&instance, &build);
    Ok(BaselineVariant {
        binary: build.compiled.binary.clone(),
        launches: launches.map_err(|mismatch| Fault::new(mismatch.status, mismatch.message))?,
        buffers: kernel.buffers(values).map_err(Unlaunchable::widen)?,
        timeout: kernel.timeouts.run,
        compile_timeout: kernel.timeouts.compile,
    })
}
