//! Whether a workload's expectations prove anything, and what they leave unproved.

use itertools::Itertools;

use super::buffers::Slot;
use super::expectation::{Expectation, Worth};
use crate::backend::Backend;
use crate::fault::Refusal;
use crate::fill::Fill;
use crate::workload::{BufferSpec, Expected};

/// Refuses expectations with which wrong kernels would pass as verified.
pub(super) fn refuse_worthless<B: Backend>(
    expectations: &[Expectation<B>],
    slots: &[Slot<B>],
) -> Result<(), Refusal> {
    let spec_of = |expectation: &Expectation<B>| &slots[expectation.slot].spec;
    for expectation in expectations {
        let spec = spec_of(expectation);
        if expectation.worth.is_changed && expectation.worth.non_finite == numbers(spec) {
            return Err(Refusal::of_problem(format!(
                "the reference proves nothing: all that it expects in `{}` is NaN or infinite, which wrong \
                 kernels give too; check the inputs' `fill` and `range`, and whether {} can hold the results",
                spec.name, spec.element.scalar
            )));
        }
    }
    if expectations.is_empty()
        || expectations
            .iter()
            .any(|each| each.worth.catches_empty_kernel)
    {
        return Ok(());
    }
    let names = expectations
        .iter()
        .map(|each| format!("`{}`", spec_of(each).name))
        .join(", ");
    let cause = if expectations.iter().any(|each| each.worth.is_changed) {
        format!(
            "whatever it changes in {names} is within the tolerance, NaN or infinite, so a kernel that does \
             nothing useful would pass; tighten the tolerance, or change the arguments' `fill`"
        )
    } else {
        format!(
            "it leaves every output ({names}) as it was, so a kernel that does nothing would pass; check which \
             arguments have `output = true`, and their `fill` and `type`"
        )
    };
    Err(Refusal::of_problem(format!(
        "the reference proves nothing: {cause}"
    )))
}

/// The numbers in a buffer, without the padding of vectors.
fn numbers(spec: &BufferSpec) -> u64 {
    (spec.length * spec.element.lanes) as u64
}

/// What makes the check of one output weaker than it looks.
pub(super) fn doubt_of(worth: &Worth, spec: &BufferSpec) -> Option<String> {
    let name = &spec.name;
    if !worth.is_changed {
        // An input is often checked to be left alone, but seldom one that is the same everywhere.
        let is_blank =
            matches!(spec.fill, Fill::Pattern(_)) && spec.expected == Expected::AsReference;
        return is_blank.then(|| format!("the reference leaves the output `{name}` as it was, so a kernel that skips it passes"));
    }
    if 2 * worth.non_finite > numbers(spec) {
        return Some(format!(
            "{} of the {} numbers expected in `{name}` are NaN or infinite, and wrong kernels can match those; \
             check the inputs' `fill` and `range`",
            worth.non_finite,
            numbers(spec)
        ));
    }
    worth.doubt.clone()
}

/// A doubt for each buffer that the reference has `written` to, and that is not checked.
pub(super) fn of_unchecked_writes<B: Backend>(written: &[&Slot<B>]) -> Vec<String> {
    let unchecked = written
        .iter()
        .filter(|slot| slot.spec.expected == Expected::Anything);
    let doubt = |name| {
        format!(
            "the reference writes to `{name}`, which is not checked; if it is a result, set `output = true`"
        )
    };
    unchecked.map(|slot| doubt(&slot.spec.name)).collect()
}
