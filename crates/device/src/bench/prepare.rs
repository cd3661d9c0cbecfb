//! Sets up a workload's buffers, and what is expected of them.

use std::cell::Cell;
use std::time::Duration;

use itertools::Itertools;
use tunelab_records::Status;

use super::buffers::{Slot, bind, changed, contents, reset_all};
use super::expectation::Expectation;
use super::worth;
use crate::backend::Backend;
use crate::element::Scalar;
use crate::energy::Energy;
use crate::fault::{Fault, Refusal};
use crate::timing::FirstLaunches;
use crate::wire::{Activity, Reporter};
use crate::workload::{BufferSpec, Expected, Launch, Reference, Workload};

/// The time for filling buffers and for the reference, which is often far slower than any variant.
const PREPARATION_TIMEOUT: Duration = Duration::from_secs(600);

/// A workload on the device.
pub(super) struct Prepared<B: Backend> {
    pub(super) workload: Workload,
    pub(super) slots: Vec<Slot<B>>,
    pub(super) expected: Expectations<B>,
    /// Of the first contents and the expectations, which no kernel should ever reach.
    checksum: u32,
    /// Two buffers larger than the cache; copying one to the other flushes it.
    pub(super) ballast: Option<[B::Memory; 2]>,
    pub(super) first_launches: Cell<FirstLaunches>,
    pub(super) upkeep: Cell<Option<Upkeep>>,
}

pub(super) struct Expectations<B: Backend> {
    outputs: Vec<Expectation<B>>,
    /// What makes the check weaker than it looks.
    pub(super) doubts: Vec<String>,
}

/// The energy of what a round has besides its timed stages, which is the same for many variants.
pub(super) struct Upkeep {
    pub(super) restored: Vec<String>,
    pub(super) energy: Energy,
}

impl<B: Backend> Prepared<B> {
    /// Takes over from the `last` workload only what would come out the same if it were made anew.
    pub(super) fn new(
        backend: &mut B,
        workload: &Workload,
        last: Option<Self>,
        reporter: &Reporter,
    ) -> Result<Self, Refusal> {
        reporter.begin(Activity::Preparing, PREPARATION_TIMEOUT);
        backend.connect()?;
        prepare_checks(backend, workload)?;
        let mut old_slots = Vec::new().into_iter();
        let mut expected = None;
        let mut ballast = None;
        if let Some(last) = last {
            old_slots = last.slots.into_iter();
            ballast = last.ballast;
            if Grounds::of(&last.workload) == Grounds::of(workload) {
                expected = Some(last.expected);
            }
        }
        let mut slots = Vec::new();
        for (number, spec) in workload.buffers.iter().enumerate() {
            match old_slots.next().filter(|slot| slot.spec == *spec) {
                Some(kept) => slots.push(kept),
                None => slots.push(Slot::new(backend, spec, number)?),
            }
        }
        let expected = match expected {
            Some(kept) => kept,
            None => expect(backend, workload, &slots)?,
        };
        let mut prepared = Self {
            workload: workload.clone(),
            slots,
            expected,
            checksum: 0,
            ballast,
            first_launches: Cell::default(),
            upkeep: Cell::default(),
        };
        prepared.checksum = prepared.current_checksum(backend)?;
        Ok(prepared)
    }

    /// Fails if an output is wrong.
    pub(super) fn check_outputs(&self, backend: &B) -> Result<(), Fault> {
        for expectation in &self.expected.outputs {
            if let Some(log) = expectation.mismatch(backend, &self.slots[expectation.slot])? {
                self.check_bounds(backend)?;
                return Err(Fault::new(Status::Incorrect, log));
            }
        }
        Ok(())
    }

    /// Fails after a write outside the buffers, when nothing in this process can be trusted any more.
    pub(super) fn check_bounds(&self, backend: &B) -> Result<(), Fault> {
        check_guards(backend, &self.slots)?;
        if self.current_checksum(backend)? != self.checksum {
            let log = "wrote far outside its buffers, into the copies kept for checking";
            return Err(Fault::spoiling(Status::Incorrect, log));
        }
        Ok(())
    }

    fn current_checksum(&self, backend: &B) -> Result<u32, Fault> {
        let mut copies = self
            .slots
            .iter()
            .map(|slot| (&slot.pristine, slot.guarded_words()))
            .collect_vec();
        for expectation in &self.expected.outputs {
            copies.push((
                &expectation.values,
                self.slots[expectation.slot].spec.bytes() / 4,
            ));
        }
        backend.checksum(&copies)
    }
}

/// All that a workload's expectations follow from.
#[derive(PartialEq)]
struct Grounds<'a> {
    reference: Option<&'a Reference>,
    /// Each buffer that is checked or given to the reference, with its place.
    buffers: Vec<(usize, &'a BufferSpec)>,
}

impl<'a> Grounds<'a> {
    fn of(workload: &'a Workload) -> Self {
        let reference = workload.reference.as_ref();
        let launches = reference.iter().flat_map(|reference| &reference.launches);
        let given = launches.flat_map(Launch::buffers).collect_vec();
        let mut buffers = Vec::new();
        for (number, spec) in workload.buffers.iter().enumerate() {
            if spec.expected != Expected::Anything || given.contains(&number) {
                buffers.push((number, spec));
            }
        }
        Self { reference, buffers }
    }
}

fn prepare_checks<B: Backend>(backend: &mut B, workload: &Workload) -> Result<(), Refusal> {
    let outputs = workload
        .buffers
        .iter()
        .filter(|spec| spec.expected != Expected::Anything);
    let mut scalars = outputs.map(|spec| spec.element.scalar).collect_vec();
    if scalars.is_empty() {
        scalars.push(Scalar::U32);
    }
    for scalar in scalars {
        backend.prepare_checks(scalar).map_err(|fault| {
            Refusal::of_problem(format!("the device cannot check {scalar}: {}", fault.log))
        })?;
    }
    Ok(())
}

fn expect<B: Backend>(
    backend: &B,
    workload: &Workload,
    slots: &[Slot<B>],
) -> Result<Expectations<B>, Refusal> {
    let mut doubts = Vec::new();
    if let Some(reference) = &workload.reference {
        run_reference(backend, reference, slots)
            .map_err(|fault| reference_failure(reference, fault))?;
        // Several stages can pass data through a buffer that is no result.
        if reference.launches.len() == 1 {
            doubts = worth::of_unchecked_writes(&changed(backend, slots)?);
        }
    }
    let mut expectations = Vec::new();
    for (number, slot) in slots.iter().enumerate() {
        if slot.spec.expected == Expected::Anything {
            continue;
        }
        let mut values = backend.allocate(slot.spec.bytes())?;
        match &slot.spec.expected {
            Expected::Given(fill) => backend.write(&mut values, 0, &contents(&slot.spec, fill)?)?,
            _ => slot.copy_to(backend, &values)?,
        }
        slot.reset(backend)?;
        expectations.push(Expectation::new(backend, slot, number, values)?);
    }
    worth::refuse_worthless(&expectations, slots)?;
    for expectation in &expectations {
        doubts.extend(worth::doubt_of(
            &expectation.worth,
            &slots[expectation.slot].spec,
        ));
    }
    Ok(Expectations {
        outputs: expectations,
        doubts,
    })
}

fn run_reference<B: Backend>(
    backend: &B,
    reference: &Reference,
    slots: &[Slot<B>],
) -> Result<(), Fault> {
    reset_all(backend, slots)?;
    let module = backend.load(&reference.binary)?;
    for launch in &reference.launches {
        let function = bind(backend, slots, &module, launch)?;
        backend.launch(&function, launch, None)?;
    }
    check_guards(backend, slots)
}

fn reference_failure(reference: &Reference, fault: Fault) -> Refusal {
    if reference.follows_variant {
        fault.leaving_unchecked().into()
    } else {
        fault.ending_the_run().into()
    }
}

fn check_guards<B: Backend>(backend: &B, slots: &[Slot<B>]) -> Result<(), Fault> {
    for slot in slots {
        if let Some(log) = slot.overrun(backend)? {
            return Err(Fault::spoiling(Status::Incorrect, log));
        }
    }
    Ok(())
}
