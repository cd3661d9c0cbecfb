//! A buffer, with the copy and the guard zones that keep variants from affecting each other.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tunelab_records::Status;

use crate::backend::{Backend, Bound};
use crate::fault::{Fault, Refusal};
use crate::fill::Fill;
use crate::workload::{Argument, BufferSpec, Launch};

/// The bytes on each side of a buffer; a multiple of any device's alignment for sub-buffers.
const GUARD: usize = 4096;

pub(super) struct Slot<B: Backend> {
    pub(super) spec: BufferSpec,
    /// What kernels get: the part of `guarded` between its guards.
    pub(super) data: B::Memory,
    guarded: B::Memory,
    /// The first contents of `guarded`.
    pub(super) pristine: B::Memory,
    guard: Vec<u8>,
}

/// The bytes with which `fill` fills a buffer.
pub(super) fn contents(spec: &BufferSpec, fill: &Fill) -> Result<Vec<u8>, Refusal> {
    let bytes = fill.generate(spec.element.scalar, spec.scalars());
    bytes.map_err(|cause| Refusal::of_problem(format!("argument `{}`: {cause}", spec.name)))
}

impl<B: Backend> Slot<B> {
    /// `number` is its place among the workload's buffers.
    pub(super) fn new(backend: &B, spec: &BufferSpec, number: usize) -> Result<Self, Refusal> {
        let bytes = spec.bytes();
        let most = backend.largest_buffer()?;
        if bytes.saturating_add(2 * GUARD) as u64 > most {
            let name = &spec.name;
            let log = format!(
                "argument `{name}` needs {bytes} bytes, and the device allows {most} in a buffer"
            );
            return Err(Fault::new(Status::Limit, log).into());
        }
        let guard = guard_zone(number);
        let mut pristine = backend.allocate(bytes + 2 * GUARD)?;
        backend.write(&mut pristine, 0, &guard)?;
        backend.write(&mut pristine, GUARD, &contents(spec, &spec.fill)?)?;
        backend.write(&mut pristine, GUARD + bytes, &guard)?;
        let guarded = backend.allocate(bytes + 2 * GUARD)?;
        let data = backend.part_of(&guarded, GUARD, bytes)?;
        Ok(Self {
            spec: spec.clone(),
            data,
            guarded,
            pristine,
            guard,
        })
    }

    /// The whole 32-bit words of the buffer and its guards, which cover all of the buffer itself.
    pub(super) fn guarded_words(&self) -> usize {
        (self.spec.bytes() + 2 * GUARD) / 4
    }

    /// Some of the current contents, starting `start` bytes in.
    pub(super) fn read(&self, backend: &B, start: usize, length: usize) -> Result<Vec<u8>, Fault> {
        backend.read(&self.guarded, GUARD + start, length)
    }

    pub(super) fn write(&self, backend: &B, start: usize, bytes: &[u8]) -> Result<(), Fault> {
        let mut data = backend.part_of(&self.guarded, GUARD, self.spec.bytes())?;
        backend.write(&mut data, start, bytes)
    }

    /// Begins to copy the first bytes of the current contents.
    pub(super) fn copy_to(
        &self,
        backend: &B,
        target: &B::Memory,
        bytes: usize,
    ) -> Result<(), Fault> {
        backend.copy(&self.guarded, GUARD, target, bytes)
    }

    /// Begins to put back the first contents, and the guards.
    pub(super) fn reset(&self, backend: &B) -> Result<(), Fault> {
        backend.copy(
            &self.pristine,
            0,
            &self.guarded,
            self.spec.bytes() + 2 * GUARD,
        )
    }

    /// The first contents.
    pub(super) fn initial(&self, backend: &B) -> Result<B::Memory, Fault> {
        backend.part_of(&self.pristine, GUARD, self.spec.bytes())
    }

    /// The 32-bit word of which the first contents consist, if they can be written without reading any.
    pub(super) fn fill_word(&self, backend: &B) -> Option<u32> {
        let Fill::Pattern(pattern) = &self.spec.fill else {
            return None;
        };
        let repeated = pattern.repeat(4);
        let word = repeated.as_chunks::<4>().0.iter().all_equal_value().ok()?;
        let is_of_use = self.spec.bytes().is_multiple_of(4) && backend.device().is_gpu();
        is_of_use.then(|| u32::from_ne_bytes(*word))
    }

    /// Begins to give `data`, or a spare copy of it, the first contents. The guards keep the traces of earlier launches.
    pub(super) fn restore(&self, backend: &B, data: &B::Memory) -> Result<(), Fault> {
        match self.fill_word(backend) {
            // Reading the first contents would push other buffers out of the cache.
            Some(word) => backend.fill(data, word, self.spec.bytes() / 4),
            None => backend.copy(&self.pristine, GUARD, data, self.spec.bytes()),
        }
    }

    /// Describes the first write into a guard zone, if there was one.
    fn overrun(&self, backend: &B) -> Result<Option<String>, Fault> {
        let BufferSpec {
            name,
            length,
            element,
            ..
        } = &self.spec;
        for start in [GUARD + self.spec.bytes(), 0] {
            let found = backend.read(&self.guarded, start, GUARD)?;
            if let Some(offset) = found
                .iter()
                .zip(&self.guard)
                .position(|(found, guard)| found != guard)
            {
                let byte = (start + offset) as isize - GUARD as isize;
                let index = byte.div_euclid(element.bytes() as isize);
                return Ok(Some(format!(
                    "wrote outside `{name}`: at index {index}, of {length}"
                )));
            }
        }
        Ok(None)
    }
}

/// As floats these words are near 1, so that adding to one changes it; and no two buffers share them.
fn guard_zone(number: usize) -> Vec<u8> {
    let mut generator = ChaCha8Rng::seed_from_u64(number as u64);
    let words = (0..GUARD / 4).map(|_| 0x3f00_0000 | generator.random::<u32>() >> 8);
    words.flat_map(u32::to_ne_bytes).collect()
}

/// Gives every buffer its first contents and whole guards.
pub(super) fn reset_all<'a, B: Backend + 'a>(
    backend: &B,
    slots: impl IntoIterator<Item = &'a Slot<B>>,
) -> Result<(), Fault> {
    for slot in slots {
        slot.reset(backend)?;
    }
    backend.finish()
}

/// Fails after a write next to a buffer.
pub(super) fn check_guards<'a, B: Backend + 'a>(
    backend: &B,
    slots: impl IntoIterator<Item = &'a Slot<B>>,
) -> Result<(), Fault> {
    for slot in slots {
        if let Some(log) = slot.overrun(backend)? {
            return Err(Fault::spoiling(Status::Incorrect, log));
        }
    }
    Ok(())
}

/// What kernels get of each buffer.
pub(super) fn data_of<'a, B: Backend + 'a>(
    slots: impl IntoIterator<Item = &'a Slot<B>>,
) -> Vec<&'a B::Memory> {
    slots.into_iter().map(|slot| &slot.data).collect()
}

/// The numbers of the buffers that no longer have their first contents.
pub(super) fn changed<'a, B: Backend + 'a>(
    backend: &B,
    slots: impl IntoIterator<Item = &'a Slot<B>>,
) -> Result<Vec<usize>, Fault> {
    let pair = |slot: &'a Slot<B>| ([&slot.guarded, &slot.pristine], slot.guarded_words());
    let differences = backend.differ(&slots.into_iter().map(pair).collect_vec())?;
    Ok(differences
        .into_iter()
        .positions(|differs| differs)
        .collect())
}

/// Finds the kernel of a launch, and gives it its arguments.
pub(super) fn bind<B: Backend>(
    backend: &B,
    buffers: &[&B::Memory],
    module: &B::Module,
    launch: &Launch,
) -> Result<B::Function, Fault> {
    let mut arguments = Vec::new();
    for argument in &launch.arguments {
        arguments.push(bound(backend, buffers, argument)?);
    }
    for (name, argument) in &launch.symbols {
        let contents = bound(backend, buffers, argument)?;
        arguments.push(Bound::Symbol(name, contents.into()));
    }
    backend.bind(module, &launch.entry, &arguments)
}

fn bound<'a, B: Backend>(
    backend: &B,
    buffers: &[&'a B::Memory],
    argument: &'a Argument,
) -> Result<Bound<'a, B::Memory>, Fault> {
    Ok(match argument {
        Argument::Bytes(bytes) => Bound::Bytes(bytes),
        Argument::Buffer(number) => Bound::Memory(buffers[*number]),
        Argument::Local(bytes) => Bound::Local(*bytes),
        Argument::Image(number, shape) => Bound::Image(buffers[*number], shape),
        Argument::Sampler(sampler) => Bound::Sampler(*sampler),
        Argument::Struct(bytes, pointers) => {
            let mut bytes = bytes.clone();
            for pointer in pointers {
                let Some(address) = backend.address(buffers[pointer.buffer]) else {
                    return Err(Fault::new(
                        Status::Runtime,
                        "a struct cannot point to a buffer here",
                    ));
                };
                let address = address.to_ne_bytes();
                bytes[pointer.offset..][..address.len()].copy_from_slice(&address);
            }
            Bound::Owned(bytes)
        }
    })
}
