//! What an output must hold, and how closely.

use super::buffers::Slot;
use super::tolerances::{self, Change};
use crate::backend::{Backend, Bounds, Comparison, Verdict};
use crate::fault::Fault;
use crate::workload::{BufferSpec, Tolerance};

/// The stretches of a buffer from which its typical magnitude is taken.
const PROBES: usize = 64;
/// The wrong numbers that a log lists.
const SHOWN: usize = 5;
/// The scalars that the host reads at a time.
const PIECE: usize = 1 << 20;

pub(super) struct Expectation<B: Backend> {
    /// The place of its buffer among the workload's.
    pub(super) slot: usize,
    pub(super) values: B::Memory,
    bounds: Bounds,
    /// What the distances of all numbers may add up to, in place of `bounds`.
    total: Option<f64>,
    pub(super) worth: Worth,
}

/// How much an expectation can show.
#[derive(Default)]
pub(super) struct Worth {
    /// Whether it differs from the first contents at all.
    pub(super) is_changed: bool,
    /// Whether the first contents fail it where it is finite, so that an empty kernel is caught.
    pub(super) catches_empty_kernel: bool,
    /// Its numbers that are NaN or infinite.
    pub(super) non_finite: u64,
    /// Why its default tolerances let wrong kernels through, if they are known to.
    pub(super) doubt: Option<String>,
}

impl<B: Backend> Expectation<B> {
    /// `slot`, the buffer with this `number`, must hold its first contents.
    pub(super) fn new(
        backend: &B,
        slot: &Slot<B>,
        number: usize,
        values: B::Memory,
    ) -> Result<Self, Fault> {
        let mut expectation = Self {
            slot: number,
            values,
            bounds: Bounds::default(),
            total: None,
            worth: Worth::default(),
        };
        let changes = expectation.compare(backend, slot)?;
        let mut doubt = None;
        match slot.spec.tolerance {
            Tolerance::Total(total) => expectation.total = Some(total),
            Tolerance::Either { relative, absolute } => {
                expectation.bounds = Bounds {
                    relative,
                    absolute: 0.0,
                    least: absolute,
                };
            }
            Tolerance::Combined {
                relative,
                absolute: Some(absolute),
            } => {
                expectation.bounds = Bounds {
                    relative: relative.unwrap_or(0.0),
                    absolute,
                    least: 0.0,
                };
            }
            Tolerance::Combined {
                relative,
                absolute: None,
            } => {
                let sample = expectation.sample_changes(backend, slot, changes)?;
                let derived = tolerances::derive(
                    &slot.spec.name,
                    slot.spec.element.scalar,
                    relative,
                    &sample,
                );
                expectation.bounds = derived.bounds;
                doubt = derived.doubt;
            }
        }
        let catches_empty_kernel = match expectation.total {
            Some(total) => {
                changes.wrong_where_finite > 0 && expectation.distance(backend, slot)? > total
            }
            None => expectation.compare(backend, slot)?.wrong_where_finite > 0,
        };
        expectation.worth = Worth {
            is_changed: changes.wrong > 0,
            catches_empty_kernel,
            non_finite: changes.non_finite,
            doubt,
        };
        Ok(expectation)
    }

    /// Describes what is wrong with the buffer's contents, if anything is.
    pub(super) fn mismatch(&self, backend: &B, slot: &Slot<B>) -> Result<Option<String>, Fault> {
        let verdict = self.compare(backend, slot)?;
        let Some(start) = verdict.near_first_wrong else {
            return Ok(None);
        };
        let name = &slot.spec.name;
        let summary = match self.total {
            Some(total) => {
                let distance = self.distance(backend, slot)?;
                if distance <= total {
                    return Ok(None);
                }
                format!(
                    "the numbers in `{name}` are off by {distance:.3e} in all, with a tolerance of {total:.3e}"
                )
            }
            None => format!(
                "{} of {} numbers in `{name}` are wrong, with a tolerance of {:.3e} + {:.3e} × |expected|",
                verdict.wrong,
                slot.spec.scalars(),
                self.bounds.absolute,
                self.bounds.relative,
            ),
        };
        Ok(Some(summary + &self.examples(backend, slot, start)?))
    }

    fn compare(&self, backend: &B, slot: &Slot<B>) -> Result<Verdict, Fault> {
        backend.compare(&Comparison {
            found: &slot.data,
            expected: &self.values,
            element: slot.spec.element,
            scalars: slot.spec.scalars(),
            bounds: self.bounds,
        })
    }

    /// Some of the numbers that a launch changes, from all over the buffer.
    fn sample_changes(
        &self,
        backend: &B,
        slot: &Slot<B>,
        changes: Verdict,
    ) -> Result<Vec<Change>, Fault> {
        let scalars = slot.spec.scalars();
        let evenly = (0..scalars).step_by(scalars.div_ceil(PROBES).max(Verdict::STRETCH));
        let mut sample = Vec::new();
        for start in evenly.chain(changes.near_first_wrong) {
            let stretch = self.stretch(backend, slot, start, Verdict::STRETCH)?;
            for pair in stretch.pairs().filter(|pair| pair.expected != pair.found) {
                sample.push(Change {
                    before: pair.found,
                    after: pair.expected,
                });
            }
        }
        Ok(sample)
    }

    /// The sum of the distances of all numbers.
    fn distance(&self, backend: &B, slot: &Slot<B>) -> Result<f64, Fault> {
        let mut sum = 0.0;
        for start in (0..slot.spec.scalars()).step_by(PIECE) {
            for pair in self.stretch(backend, slot, start, PIECE)?.pairs() {
                if !Bounds::default().admit(pair.found, pair.expected) {
                    sum += (pair.found - pair.expected).abs();
                }
            }
        }
        Ok(if sum.is_nan() { f64::INFINITY } else { sum })
    }

    /// A line for each of the first wrong numbers from `start` on.
    fn examples(&self, backend: &B, slot: &Slot<B>, start: usize) -> Result<String, Fault> {
        let stretch = self.stretch(backend, slot, start, Verdict::STRETCH)?;
        let scalar = slot.spec.element.scalar;
        let is_exact =
            !scalar.is_float() && self.bounds.relative == 0.0 && self.bounds.absolute == 0.0;
        let mut lines = Vec::new();
        for pair in stretch.pairs() {
            let found = scalar.display(&stretch.found, pair.offset);
            let expected = scalar.display(&stretch.expected, pair.offset);
            // Two large integers can be one float.
            let is_wrong = if is_exact {
                found != expected
            } else {
                !self.bounds.admit(pair.found, pair.expected)
            };
            if is_wrong && lines.len() < SHOWN {
                lines.push(format!(
                    "\n{}[{}] is {found}, not {expected}",
                    slot.spec.name,
                    start + pair.offset
                ));
            }
        }
        Ok(lines.concat())
    }

    /// At most `most` scalars from `start` on, as they are and as they should be.
    fn stretch<'a>(
        &self,
        backend: &B,
        slot: &'a Slot<B>,
        start: usize,
        most: usize,
    ) -> Result<Stretch<'a>, Fault> {
        let size = slot.spec.element.scalar.bytes();
        let length = most.min(slot.spec.scalars() - start) * size;
        let found = slot.read(backend, start * size, length)?;
        let expected = backend.read(&self.values, start * size, length)?;
        Ok(Stretch {
            spec: &slot.spec,
            start,
            found,
            expected,
        })
    }
}

struct Stretch<'a> {
    spec: &'a BufferSpec,
    start: usize,
    found: Vec<u8>,
    expected: Vec<u8>,
}

struct Pair {
    /// Its place in its stretch.
    offset: usize,
    found: f64,
    expected: f64,
}

impl Stretch<'_> {
    /// Its numbers, without the padding of vectors.
    fn pairs(&self) -> impl Iterator<Item = Pair> {
        let element = self.spec.element;
        let numbers = element
            .scalar
            .decode(&self.found)
            .zip(element.scalar.decode(&self.expected));
        let pairs = numbers.enumerate().map(|(offset, (found, expected))| Pair {
            offset,
            found,
            expected,
        });
        pairs
            .filter(move |pair| (self.start + pair.offset) % element.stored_lanes() < element.lanes)
    }
}
