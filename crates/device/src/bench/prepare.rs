//! Sets up a workload's buffers, and what is expected of them.

use std::cell::{Cell, OnceCell};

use itertools::Itertools;
use tunelab_records::Status;

use super::buffers::{Slot, check_guards};
use super::expectation::Expectation;
use super::{baseline, reference};
use crate::backend::Backend;
use crate::element::Scalar;
use crate::energy::Energy;
use crate::fault::{Fault, Refusal};
use crate::protocol::Difference;
use crate::timing::FirstLaunches;
use crate::wire::Reporter;
use crate::workload::{BaselineVariant, BufferSpec, Expected, Launch, Reference, Workload};

/// A workload on the device.
pub(super) struct Prepared<B: Backend> {
    pub(super) workload: Workload,
    pub(super) slots: Vec<Slot<B>>,
    expectations: Vec<Expectation<B>>,
    /// What makes the check weaker than it looks.
    pub(super) doubts: Vec<String>,
    /// Of the first contents and the expectations, which no kernel should ever reach.
    checksum: u32,
    /// Two buffers larger than the cache; copying one to the other flushes it.
    pub(super) ballast: Option<[B::Memory; 2]>,
    /// More sets of all buffers, so that each launch of a batch can have one that is not in the cache.
    pub(super) spares: OnceCell<Vec<Vec<B::Memory>>>,
    pub(super) first_launches: Cell<FirstLaunches>,
    /// Whether any variant has been short enough for batches.
    pub(super) has_short_variant: Cell<bool>,
    pub(super) upkeep: Cell<Option<Upkeep>>,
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
        reporter.begin_preparing();
        backend.connect()?;
        prepare_checks(backend, workload)?;
        let mut old_slots = Vec::new().into_iter();
        let mut expected = None;
        let mut ballast = None;
        let has_short_variant = last
            .as_ref()
            .is_some_and(|last| last.has_short_variant.get())
            .into();
        if let Some(last) = last {
            old_slots = last.slots.into_iter();
            ballast = last.ballast;
            if Grounds::of(&last.workload) == Grounds::of(workload) {
                expected = Some((last.expectations, last.doubts));
            }
        }
        let mut slots = Vec::new();
        for (number, spec) in workload.buffers.iter().enumerate() {
            match old_slots.next().filter(|slot| slot.spec == *spec) {
                Some(kept) => slots.push(kept),
                None => slots.push(Slot::new(backend, spec, number)?),
            }
        }
        let (expectations, doubts) = match (expected, &workload.baseline) {
            (Some(kept), _) => kept,
            (None, Some(variant)) => baseline::expect(backend, variant, &slots, reporter)?,
            (None, None) => reference::expect(backend, workload, &slots)?,
        };
        let mut prepared = Self {
            workload: workload.clone(),
            slots,
            expectations,
            doubts,
            checksum: 0,
            ballast,
            spares: OnceCell::new(),
            has_short_variant,
            first_launches: Cell::default(),
            upkeep: Cell::default(),
        };
        prepared.checksum = prepared.current_checksum(backend)?;
        Ok(prepared)
    }

    /// Whether a variant that passes has been held against a baseline that does something.
    pub(super) fn shows_agreement(&self) -> bool {
        let mut expectations = self.expectations.iter();
        self.workload.baseline.is_some()
            && expectations.any(|each| each.criterion.catches_empty_kernel)
    }

    /// Fails if an output is wrong, and gives a difference that may be right.
    pub(super) fn check_outputs(
        &self,
        backend: &B,
        is_default: bool,
        reporter: &Reporter,
    ) -> Result<Option<Difference>, Refusal> {
        let mut difference: Option<Difference> = None;
        for expectation in &self.expectations {
            let slot = &self.slots[expectation.slot];
            let Some(mismatch) = expectation.mismatch(backend, slot)? else {
                continue;
            };
            self.check_bounds(backend)?;
            if self.workload.baseline.is_none() && !mismatch.is_in_small_numbers {
                if let Some(reference) = &self.workload.reference {
                    reference::refuse_partial(
                        backend,
                        reference,
                        &self.slots,
                        expectation,
                        is_default,
                        reporter,
                    )?;
                }
                return Err(Fault::new(Status::Incorrect, mismatch.log).into());
            }
            let first = Difference {
                buffers: Vec::new(),
                log: mismatch.log,
                first: mismatch.first.map(|pair| (expectation.slot, pair.index)),
                skips_work: false,
            };
            difference
                .get_or_insert(first)
                .buffers
                .push(slot.spec.name.clone());
        }
        Ok(difference)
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
        for Expectation { slot, contents, .. } in &self.expectations {
            let bytes = contents.scalars * self.slots[*slot].spec.element.scalar.bytes();
            copies.push((&contents.memory, bytes / 4));
        }
        backend.checksum(&copies)
    }
}

/// All that a workload's expectations follow from.
#[derive(PartialEq)]
struct Grounds<'a> {
    reference: Option<&'a Reference>,
    baseline: Option<&'a BaselineVariant>,
    /// Each buffer that is checked or given to the reference, with its place.
    buffers: Vec<(usize, &'a BufferSpec)>,
    /// Between variants, the coarsest of them decides the tolerance.
    types: Vec<Scalar>,
}

impl<'a> Grounds<'a> {
    fn of(workload: &'a Workload) -> Self {
        let reference = workload.reference.as_ref();
        let baseline = workload.baseline.as_ref();
        let launches = reference.iter().flat_map(|reference| &reference.launches);
        let given = launches.flat_map(Launch::buffers).collect_vec();
        let mut buffers = Vec::new();
        for (number, spec) in workload.buffers.iter().enumerate() {
            if spec.expected != Expected::Anything || given.contains(&number) {
                buffers.push((number, spec));
            }
        }
        let types = baseline.iter().flat_map(|_| &workload.buffers);
        let types = types.map(|spec| spec.element.scalar).collect();
        Self {
            reference,
            baseline,
            buffers,
            types,
        }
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
