//! What a user says about results that their files do not.

use itertools::Itertools;
use tunelab_records::{Provenance, Usage};

use crate::table::KernelKey;
use crate::{Device, Error, is_default};

/// What is known of some inputs beyond what they say themselves. What is empty has no effect.
///
/// A label fills in what an input lacks. If all inputs say the same, it replaces that.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Labels {
    /// The kernel's name.
    pub kernel: String,
    /// The precision.
    pub precision: String,
    /// The problem size.
    pub size: Vec<u64>,
    /// The device.
    pub device: Device,
    /// What a launch uses, for lookups under limits.
    pub usage: Option<Usage>,
}

impl Labels {
    pub(super) fn apply(&self, mut inputs: Vec<&mut Provenance>) -> Result<(), Error> {
        let inputs = &mut inputs[..];
        let device = &self.device;
        let usage = self.usage.clone().unwrap_or_default();
        label(inputs, "kernel", &self.kernel, |input| &mut input.kernel)?;
        label(inputs, "precision", &self.precision, |input| {
            &mut input.precision
        })?;
        label(inputs, "size", &self.size, |input| &mut input.size)?;
        label(inputs, "type", &device.kind, |input| &mut input.device.kind)?;
        label(inputs, "vendor", &device.vendor, |input| {
            &mut input.device.vendor
        })?;
        label(inputs, "architecture", &device.architecture, |input| {
            &mut input.device.architecture
        })?;
        label(inputs, "name", &device.name, |input| &mut input.device.name)?;
        label(inputs, "needs-work-group", &usage, |input| &mut input.usage)
    }

    pub(super) fn apply_to_kernels(&self, mut kernels: Vec<&mut KernelKey>) -> Result<(), Error> {
        label(&mut kernels, "kernel", &self.kernel, |kernel| {
            &mut kernel.name
        })?;
        label(&mut kernels, "precision", &self.precision, |kernel| {
            &mut kernel.precision
        })
    }
}

fn label<Input, T: Clone + Default + PartialEq>(
    inputs: &mut [&mut Input],
    flag: &str,
    label: &T,
    field: impl Fn(&mut Input) -> &mut T,
) -> Result<(), Error> {
    if is_default(label) {
        return Ok(());
    }
    let fields = inputs.iter_mut().map(|input| field(input)).collect_vec();
    let are_alike = fields.iter().all_equal();
    if !are_alike && !fields.iter().any(|field| is_default(*field)) {
        return Err(Error::Unfit(format!(
            "--{flag} would give one value to inputs that differ in it; add them one by one"
        )));
    }
    for field in fields {
        if are_alike || is_default(field) {
            field.clone_from(label);
        }
    }
    Ok(())
}
