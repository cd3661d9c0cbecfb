//! Tells a mistake that no variant can survive from the failure of one variant.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use parking_lot::Mutex;
use tunelab_problems::Unlaunchable;
use tunelab_records::Status;

use super::compiler::{Compiler, Errand, Hands};
use super::setback::Setback;
use crate::error::Error;

/// What is known of whether any variant of a kernel can be launched.
#[derive(Default)]
pub(super) struct Viability {
    has_survivor: AtomicBool,
    finding: Mutex<Finding>,
}

#[derive(Default)]
enum Finding {
    #[default]
    NotProbed,
    WorthSearching,
    /// Every probe fails for this reason.
    Hopeless(String),
}

impl Viability {
    /// Notes that a variant has compiled and takes its arguments.
    pub(super) fn note_survivor(&self) {
        self.has_survivor.store(true, Ordering::Relaxed);
    }

    /// After a variant has failed to build, fails if configurations from all over the space do too.
    pub(super) fn ensure_hope(&self, compiler: &Compiler, errand: &Errand) -> Result<(), Error> {
        let mut finding = self.finding.lock();
        if let Finding::NotProbed = *finding {
            // The probes are not this variant's cost.
            *finding = self.probe(compiler, &mut Errand::new(errand.stop.clone()))?;
        }
        match &*finding {
            Finding::Hopeless(cause) if !self.has_survivor.load(Ordering::Relaxed) => {
                Err(Error::Invalid(cause.clone()))
            }
            _ => Ok(()),
        }
    }

    fn probe(&self, compiler: &Compiler, errand: &mut Errand) -> Result<Finding, Error> {
        let mut mismatches = Vec::new();
        let mut logs = Vec::new();
        for values in compiler.kernel.probes() {
            if self.has_survivor.load(Ordering::Relaxed) {
                return Ok(Finding::WorthSearching);
            }
            let instance = match compiler
                .kernel
                .variant(&values)
                .map_err(Unlaunchable::widen)
            {
                Ok(instance) => instance,
                Err(Setback::Variant(_)) => continue,
                Err(Setback::Run(error)) => return Err(error),
            };
            match compiler
                .build(&instance, Hands::Compilers, errand)
                .map(|build| compiler.launches(&instance, &build).err())
            {
                Ok(Some(mismatch)) => mismatches.push(mismatch.message),
                Err(Setback::Variant(fault)) if fault.status == Status::Compile => {
                    logs.push(fault.log)
                }
                Ok(None) | Err(Setback::Variant(_)) => return Ok(Finding::WorthSearching),
                Err(Setback::Run(error)) => return Err(error),
            }
        }
        if let Some(message) = mismatches.into_iter().next() {
            return Ok(Finding::Hopeless(message));
        }
        match logs.iter().map(|log| first_error(log)).all_equal_value() {
            Ok(error) if !compiler.kernel.is_own_error(error) => Ok(Finding::Hopeless(format!(
                "no variant compiles: the {} tried from all over the space fail with the same error. If one does \
                 compile, make it the `default`\n{}",
                logs.len(),
                logs[0]
            ))),
            _ => Ok(Finding::WorthSearching),
        }
    }
}

fn first_error(log: &str) -> &str {
    log.lines()
        .find(|line| line.contains("error"))
        .unwrap_or(log)
}
