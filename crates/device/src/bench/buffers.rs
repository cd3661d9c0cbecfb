//! A buffer, with the copy and the guard zones that keep variants from affecting each other.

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

    /// Begins to copy the current contents.
    pub(super) fn copy_to(&self, backend: &B, target: &B::Memory) -> Result<(), Fault> {
        backend.copy(&self.guarded, GUARD, target, self.spec.bytes())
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

    /// Begins to put back the first contents. The guards keep the traces of earlier launches.
    pub(super) fn restore(&self, backend: &B) -> Result<(), Fault> {
        backend.copy(&self.pristine, GUARD, &self.data, self.spec.bytes())
    }

    /// Describes the first write into a guard zone, if there was one.
    pub(super) fn overrun(&self, backend: &B) -> Result<Option<String>, Fault> {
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
pub(super) fn reset_all<B: Backend>(backend: &B, slots: &[Slot<B>]) -> Result<(), Fault> {
    for slot in slots {
        slot.reset(backend)?;
    }
    backend.finish()
}

/// The buffers that no longer have their first contents.
pub(super) fn changed<'a, B: Backend>(
    backend: &B,
    slots: &'a [Slot<B>],
) -> Result<Vec<&'a Slot<B>>, Fault> {
    let mut pairs = Vec::new();
    for slot in slots {
        pairs.push(([&slot.guarded, &slot.pristine], slot.guarded_words()));
    }
    let mut changed = Vec::new();
    for (slot, differs) in slots.iter().zip(backend.differ(&pairs)?) {
        if differs {
            changed.push(slot);
        }
    }
    Ok(changed)
}

/// Finds the kernel of a launch, and gives it its arguments.
pub(super) fn bind<B: Backend>(
    backend: &B,
    slots: &[Slot<B>],
    module: &B::Module,
    launch: &Launch,
) -> Result<B::Function, Fault> {
    let mut arguments = Vec::new();
    for argument in &launch.arguments {
        arguments.push(bound(backend, slots, argument)?);
    }
    for (name, argument) in &launch.symbols {
        let contents = bound(backend, slots, argument)?;
        arguments.push(Bound::Symbol(name, contents.into()));
    }
    backend.bind(module, &launch.entry, &arguments)
}

fn bound<'a, B: Backend>(
    backend: &B,
    slots: &'a [Slot<B>],
    argument: &'a Argument,
) -> Result<Bound<'a, B::Memory>, Fault> {
    Ok(match argument {
        Argument::Bytes(bytes) => Bound::Bytes(bytes),
        Argument::Buffer(number) => Bound::Memory(&slots[*number].data),
        Argument::Local(bytes) => Bound::Local(*bytes),
        Argument::Image(number, shape) => Bound::Image(&slots[*number].data, shape),
        Argument::Sampler(sampler) => Bound::Sampler(*sampler),
        Argument::Struct(bytes, pointers) => {
            let mut bytes = bytes.clone();
            for pointer in pointers {
                let Some(address) = backend.address(&slots[pointer.buffer].data) else {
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
