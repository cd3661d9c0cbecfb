//! What an output must hold, on the device.

use super::buffers::Slot;
use crate::backend::{Backend, Comparison};
use crate::fault::Fault;
use crate::outputs::{
    Against, Bounds, Criterion, Mismatch, Output, Pair, Pairing, Precision, Verdict,
};

/// The scalars that the host reads at a time.
const PIECE: usize = 1 << 20;

pub(super) struct Expectation<B: Backend> {
    /// The place of its buffer among the workload's.
    pub(super) slot: usize,
    pub(super) contents: Contents<B>,
    pub(super) criterion: Criterion,
}

/// The numbers that a buffer is to begin with, in its own type.
pub(super) struct Contents<B: Backend> {
    pub(super) memory: B::Memory,
    /// A baseline's buffer can be shorter than the variant's.
    pub(super) scalars: usize,
    /// That of the type in which they were computed.
    pub(super) precision: Option<Precision>,
}

impl<B: Backend> Contents<B> {
    /// As many numbers as the buffer has.
    pub(super) fn of_whole(slot: &Slot<B>, memory: B::Memory) -> Self {
        Self {
            memory,
            scalars: slot.spec.scalars(),
            precision: slot.spec.element.scalar.precision(),
        }
    }

    fn beside<'a>(&'a self, backend: &'a B, slot: &'a Slot<B>) -> OnDevice<'a, B> {
        OnDevice {
            backend,
            slot,
            expected: &self.memory,
            scalars: self.scalars,
        }
    }
}

/// The numbers that a variant changes and the reference does not.
pub(super) struct Surplus {
    pub(super) count: u64,
    pub(super) first: Pair,
}

impl<B: Backend> Expectation<B> {
    /// `slot`, the buffer with this `number`, must hold its first contents.
    pub(super) fn new(
        backend: &B,
        slot: &Slot<B>,
        number: usize,
        contents: Contents<B>,
        against: Against,
    ) -> Result<Self, Fault> {
        let element = slot.spec.element;
        let own = element.scalar.precision();
        let output = Output {
            name: slot.spec.name.clone(),
            numbers: (contents.scalars * element.lanes / element.stored_lanes()) as u64,
            precision: own
                .and_then(|own| Precision::coarsest(contents.precision.into_iter().chain([own]))),
            tolerance: slot.spec.tolerance,
            against,
        };
        Ok(Self {
            slot: number,
            criterion: Criterion::new(output, &contents.beside(backend, slot))?,
            contents,
        })
    }

    /// Describes what is wrong with the buffer's contents, if anything is.
    pub(super) fn mismatch(&self, backend: &B, slot: &Slot<B>) -> Result<Option<Mismatch>, Fault> {
        self.criterion.judge(&self.contents.beside(backend, slot))
    }

    /// What the buffer holds at an index.
    pub(super) fn pair_at(
        &self,
        backend: &B,
        slot: &Slot<B>,
        index: usize,
    ) -> Result<Option<Pair>, Fault> {
        Ok(self.contents.beside(backend, slot).pairs(index, 1)?.pop())
    }

    /// The wrong numbers, if each is in a place that is expected to keep its first contents.
    pub(super) fn surplus(&self, backend: &B, slot: &Slot<B>) -> Result<Option<Surplus>, Fault> {
        let bounds = self.criterion.bounds;
        let pairing = self.contents.beside(backend, slot);
        let initial = Contents::of_whole(slot, slot.initial(backend)?);
        let verdict = pairing.compare(bounds)?;
        let mut first = None;
        let mut start = verdict.near_first_wrong.unwrap_or(pairing.scalars);
        // Most wrong variants show in their first stretch that there is no surplus.
        let mut length = Verdict::STRETCH;
        while start < pairing.scalars {
            let before = initial.beside(backend, slot).pairs(start, length)?;
            for (pair, before) in pairing.pairs(start, length)?.into_iter().zip(before) {
                if !pair.passes(bounds) {
                    let is_kept = Pair {
                        found: before.expected,
                        ..pair
                    }
                    .passes(Bounds::default());
                    if !is_kept {
                        return Ok(None);
                    }
                    first.get_or_insert(pair);
                }
            }
            (start, length) = (start + length, PIECE);
        }
        Ok(first.map(|first| Surplus {
            count: verdict.wrong,
            first,
        }))
    }
}

struct OnDevice<'a, B: Backend> {
    backend: &'a B,
    slot: &'a Slot<B>,
    expected: &'a B::Memory,
    scalars: usize,
}

impl<B: Backend> Pairing for OnDevice<'_, B> {
    type Error = Fault;

    fn scalars(&self) -> usize {
        self.scalars
    }

    fn compare(&self, bounds: Bounds) -> Result<Verdict, Fault> {
        self.backend.compare(&Comparison {
            found: &self.slot.data,
            expected: self.expected,
            element: self.slot.spec.element,
            scalars: self.scalars,
            bounds,
        })
    }

    fn pairs(&self, start: usize, most: usize) -> Result<Vec<Pair>, Fault> {
        let element = self.slot.spec.element;
        let size = element.scalar.bytes();
        let length = most.min(self.scalars - start) * size;
        let found = self.slot.read(self.backend, start * size, length)?;
        let expected = self.backend.read(self.expected, start * size, length)?;
        let numbers = itertools::izip!(
            start..,
            element.scalar.numbers(&found),
            element.scalar.numbers(&expected)
        );
        let pairs = numbers.map(|(index, found, expected)| Pair {
            index,
            found,
            expected,
        });
        Ok(pairs
            .filter(|pair| pair.index % element.stored_lanes() < element.lanes)
            .collect())
    }
}
