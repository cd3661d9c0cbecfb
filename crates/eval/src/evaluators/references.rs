//! Builds the reference kernel that each variant is checked against.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_device::Reference;
use tunelab_problems::{Instance, Unlaunchable};
use tunelab_records::Status;
use tunelab_space::{Assignment, describe};

use super::compiler::{Build, Compiler, Errand, Hands};
use super::setback::Setback;
use crate::error::Error;
use crate::warnings::Warnings;

/// The most builds that are kept of a reference that follows the variant.
const KEPT: usize = 64;

pub(super) struct References {
    /// The configuration that the reference is compiled for, once one has been found.
    base: Mutex<Option<Assignment>>,
    /// By their text, options and entries.
    builds: Mutex<HashMap<Vec<String>, Arc<Build>>>,
    warnings: Warnings,
}

impl References {
    pub(super) fn new(warnings: Warnings) -> Self {
        Self {
            base: Mutex::default(),
            builds: Mutex::default(),
            warnings,
        }
    }

    /// The reference for the variant with these values, if the problem has a reference kernel.
    pub(super) fn get(
        &self,
        compiler: &Compiler,
        values: &Assignment,
        errand: &Errand,
    ) -> Result<Option<Reference>, Setback> {
        if !compiler.kernel.has_reference_kernel() {
            return Ok(None);
        }
        // No one variant is charged for the reference.
        let errand = &mut Errand::new(errand.stop.clone());
        let base = self.base(compiler, values, errand)?;
        let Some(instance) = compiler
            .kernel
            .reference(&base, values)
            .map_err(Unlaunchable::widen)?
        else {
            return Ok(None);
        };
        match self.reference(compiler, &instance, Hands::Compilers, errand) {
            Err(Setback::Variant(fault)) => Err(fault.leaving_unchecked().into()),
            outcome => outcome.map(Some),
        }
    }

    /// A reference often shares its file with the kernel, and so compiles only where the kernel does.
    fn base(
        &self,
        compiler: &Compiler,
        values: &Assignment,
        errand: &mut Errand,
    ) -> Result<Assignment, Error> {
        let mut base = self.base.lock();
        if let Some(base) = &*base {
            return Ok(base.clone());
        }
        let example = compiler.kernel.example();
        let fault = match self.build_for(compiler, &example, errand) {
            Ok(()) => return Ok(base.insert(example).clone()),
            Err(Setback::Variant(fault)) => fault,
            Err(Setback::Run(error)) => return Err(error),
        };
        let mut candidates = compiler.kernel.probes();
        candidates.push(values.clone());
        candidates.retain(|candidate| *candidate != example);
        for candidate in candidates {
            match self.build_for(compiler, &candidate, errand) {
                Ok(()) => {
                    self.warnings.give(format!(
                        "the reference does not compile for {}, so it is built for {}",
                        describe(&example),
                        describe(&candidate)
                    ));
                    return Ok(base.insert(candidate).clone());
                }
                Err(Setback::Variant(again)) if again.status == Status::Timeout => break,
                Err(Setback::Variant(_)) => {}
                Err(Setback::Run(error)) => return Err(error),
            }
        }
        Err(fault.ending_the_run().into())
    }

    fn build_for(
        &self,
        compiler: &Compiler,
        base: &Assignment,
        errand: &mut Errand,
    ) -> Result<(), Setback> {
        if let Some(instance) = compiler
            .kernel
            .reference(base, base)
            .map_err(Unlaunchable::widen)?
        {
            self.reference(compiler, &instance, Hands::Measurer, errand)?;
        }
        Ok(())
    }

    fn reference(
        &self,
        compiler: &Compiler,
        instance: &Instance<'_>,
        hands: Hands,
        errand: &mut Errand,
    ) -> Result<Reference, Setback> {
        let build = self.build(compiler, instance, hands, errand)?;
        let launches = compiler.launches(instance, &build);
        Ok(Reference {
            binary: build.compiled.binary.clone(),
            launches: launches.map_err(|mismatch| Error::Invalid(mismatch.message))?,
            follows_variant: compiler.kernel.reference_follows_variant(),
            is_partial: compiler.kernel.has_partial_reference,
        })
    }

    fn build(
        &self,
        compiler: &Compiler,
        instance: &Instance<'_>,
        hands: Hands,
        errand: &mut Errand,
    ) -> Result<Arc<Build>, Setback> {
        let mut key = vec![instance.text.clone(), instance.options.clone()];
        key.extend(instance.launches.iter().map(|launch| launch.entry.clone()));
        if let Some(build) = self.builds.lock().get(&key) {
            return Ok(build.clone());
        }
        let build = compiler.build(instance, hands, errand)?;
        let mut builds = self.builds.lock();
        if builds.len() >= KEPT {
            builds.clear();
        }
        Ok(builds.entry(key).or_insert(build.into()).clone())
    }
}
