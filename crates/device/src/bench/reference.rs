//! Runs a reference, and keeps what it leaves in the outputs.

use super::buffers::{Slot, bind, changed, check_guards, contents, data_of, reset_all};
use super::expectation::{Contents, Expectation};
use crate::backend::Backend;
use crate::fault::{Fault, Refusal};
use crate::fill::Fill;
use crate::outputs::{Against, doubt_of, refusal_of};
use crate::wire::Reporter;
use crate::workload::{Expected, Reference, Workload};

/// A variant that writes so much more of an output than the reference has not just overrun an edge.
const LARGE_SURPLUS: f64 = 0.1;

/// What a workload's outputs must hold, with all that makes their check weaker than it looks.
pub(super) fn expect<B: Backend>(
    backend: &B,
    workload: &Workload,
    slots: &[Slot<B>],
) -> Result<(Vec<Expectation<B>>, Vec<String>), Refusal> {
    let mut doubts = Vec::new();
    if let Some(reference) = &workload.reference {
        reset_all(backend, slots)?;
        run(backend, reference, slots).map_err(|fault| failure(reference, fault))?;
        // Several stages can pass data through a buffer that is no result.
        if reference.launches.len() == 1 {
            let written = changed(backend, slots)?
                .into_iter()
                .map(|number| &slots[number]);
            doubts.extend(written.filter(|slot| slot.spec.expected == Expected::Anything).map(|slot| {
                let name = &slot.spec.name;
                format!("the reference writes to `{name}`, which is not checked; if it is a result, set `output = true`")
            }));
        }
    }
    let mut expectations = Vec::new();
    for (number, slot) in slots.iter().enumerate() {
        let spec = &slot.spec;
        if spec.expected == Expected::Anything {
            continue;
        }
        let mut values = backend.allocate(spec.bytes())?;
        match &spec.expected {
            Expected::Given(fill) => backend.write(&mut values, 0, &contents(spec, fill)?)?,
            _ => slot.copy_to(backend, &values, spec.bytes())?,
        }
        slot.reset(backend)?;
        let expectation = Expectation::new(
            backend,
            slot,
            number,
            Contents::of_whole(slot, values),
            Against::Reference,
        )?;
        // An input is often checked to be left alone, but seldom one that is the same everywhere.
        let is_blank =
            matches!(spec.fill, Fill::Pattern(_)) && spec.expected == Expected::AsReference;
        if is_blank && !expectation.criterion.is_changed {
            let name = &spec.name;
            doubts.push(format!("the reference leaves the output `{name}` as it was, so a kernel that skips it passes"));
        }
        doubts.extend(doubt_of(&expectation.criterion));
        expectations.push(expectation);
    }
    let criteria: Vec<_> = expectations.iter().map(|each| &each.criterion).collect();
    match refusal_of(&criteria) {
        Some(cause) => Err(Refusal::of_problem(cause)),
        None => Ok((expectations, doubts)),
    }
}

/// Refuses a reference that may cover only part of an output, given a variant whose output has just failed.
///
/// That is one which is right wherever the reference writes, and writes more: much more, unless it is the default.
pub(super) fn refuse_partial<B: Backend>(
    backend: &B,
    reference: &Reference,
    slots: &[Slot<B>],
    expectation: &Expectation<B>,
    is_default: bool,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    let slot = &slots[expectation.slot];
    let criterion = &expectation.criterion;
    if reference.is_partial || !criterion.is_changed || slot.spec.expected != Expected::AsReference
    {
        return Ok(());
    }
    let numbers = criterion.output.numbers;
    let Some(surplus) = expectation.surplus(backend, slot)? else {
        return Ok(());
    };
    if !is_default && (surplus.count as f64) < LARGE_SURPLUS * numbers as f64 {
        return Ok(());
    }
    // The reference may write what was there anyway, as zeros over zeros. Then it overwrites the variant's number.
    for other in slots.iter().filter(|other| !std::ptr::eq(*other, slot)) {
        other.reset(backend)?;
    }
    reporter.begin_preparing();
    let has_run = run(backend, reference, slots).is_ok();
    let afterwards = expectation.pair_at(backend, slot, surplus.first.index)?;
    if !has_run || afterwards.is_none_or(|pair| pair.found != surplus.first.found) {
        return Ok(());
    }
    Err(Refusal::of_problem(format!(
        "the reference may write only a part of `{}`: a variant matches all that it writes, and writes {} more of the \
         {numbers} numbers, from index {} on. Check the reference's sizes. If the rest is meant to stay as it was, \
         set `partial = true` in [reference], and such variants are `incorrect`",
        slot.spec.name, surplus.count, surplus.first.index
    )))
}

fn run<B: Backend>(backend: &B, reference: &Reference, slots: &[Slot<B>]) -> Result<(), Fault> {
    let module = backend.load(&reference.binary)?;
    for launch in &reference.launches {
        let function = bind(backend, &data_of(slots), &module, launch)?;
        backend.feed(&function)?;
        backend.launch(&function, launch, None)?;
        backend.collect(&function)?;
    }
    check_guards(backend, slots)
}

fn failure(reference: &Reference, fault: Fault) -> Refusal {
    if reference.follows_variant {
        fault.leaving_unchecked().into()
    } else {
        fault.ending_the_run().into()
    }
}
