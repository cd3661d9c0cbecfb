//! The data that a variant works on, and how it is launched.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::element::Element;
use crate::fill::Fill;
use crate::image::{ImageShape, Sampler};
use crate::outputs::Tolerance;

/// The data that a variant works on, and what it must make of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    /// The buffers in global memory.
    pub buffers: Vec<BufferSpec>,
    /// What computes the outputs that are [`Expected::AsReference`].
    pub reference: Option<Reference>,
    /// What does so where there is no reference.
    pub baseline: Option<BaselineVariant>,
    /// The place of its size among its problem's other ones. A worker keeps the buffers of several sizes.
    pub size: Option<usize>,
}

/// A variant whose outputs the others must agree with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaselineVariant {
    /// Its code.
    pub binary: Arc<Binary>,
    /// Its stages.
    pub launches: Vec<Launch>,
    /// Its own buffers, one for each of the workload's.
    pub buffers: Vec<BufferSpec>,
    /// How long one launch may take.
    pub timeout: Duration,
    /// The same for the driver's own work on it.
    pub compile_timeout: Duration,
}

/// A program whose outputs are taken to be right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// Its code.
    pub binary: Arc<Binary>,
    /// Its stages.
    pub launches: Vec<Launch>,
    /// Whether it differs from one variant to the next. If it then fails, other variants can still be checked.
    pub follows_variant: bool,
    /// Whether it is known to leave part of an output as it was.
    pub is_partial: bool,
}

/// A compiled program, which another process can load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    /// The code, in the back end's own form.
    pub bytes: Vec<u8>,
    /// The options that it was compiled with.
    pub options: String,
    /// What the code calls each entry and symbol, where C++ mangles names.
    pub lowered_names: BTreeMap<String, String>,
}

/// A buffer in global memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferSpec {
    /// What messages call it.
    pub name: String,
    /// The type of its elements.
    pub element: Element,
    /// The number of its elements.
    pub length: usize,
    /// Its contents before a launch.
    pub fill: Fill,
    /// Its contents after a launch.
    pub expected: Expected,
    /// How far those may be off.
    pub tolerance: Tolerance,
    /// Whether it gets its first contents back before each timed launch.
    pub restore: bool,
}

impl BufferSpec {
    /// The scalars that it takes up, padding included.
    pub(crate) fn scalars(&self) -> usize {
        self.length * self.element.stored_lanes()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.length.saturating_mul(self.element.bytes())
    }
}

/// What a buffer must hold after a launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expected {
    /// It is not checked.
    Anything,
    /// What the reference, or the baseline, leaves in it.
    AsReference,
    /// These contents.
    Given(Fill),
}

/// One stage of a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The kernel function.
    pub entry: String,
    /// What it is given.
    pub arguments: Vec<Argument>,
    /// The work-items along each dimension.
    pub global: Vec<usize>,
    /// The same for a work-group. Empty if the driver chooses.
    pub local: Vec<usize>,
    /// The bytes of dynamic shared memory for each work-group, in CUDA.
    pub shared_bytes: usize,
    /// The program's variables that are filled before it, by name.
    pub symbols: Vec<(String, Argument)>,
    /// A launch that is not timed only prepares or gathers what is checked.
    pub timed: bool,
}

impl Launch {
    /// The work-groups along each dimension, if `local` is given and divides `global`.
    pub fn grid(&self) -> Option<Vec<usize>> {
        if self.local.len() != self.global.len() {
            return None;
        }
        let groups = |(global, local): (&usize, &usize)| {
            global.is_multiple_of(*local).then(|| global / local)
        };
        self.global.iter().zip(&self.local).map(groups).collect()
    }

    /// The numbers of the buffers that it can reach.
    pub(crate) fn buffers(&self) -> Vec<usize> {
        let of_symbols = self.symbols.iter().map(|(_, argument)| argument);
        let mut buffers = Vec::new();
        for argument in self.arguments.iter().chain(of_symbols) {
            match argument {
                Argument::Buffer(number) | Argument::Image(number, _) => buffers.push(*number),
                Argument::Struct(_, pointers) => {
                    buffers.extend(pointers.iter().map(|pointer| pointer.buffer))
                }
                Argument::Bytes(_) | Argument::Local(_) | Argument::Sampler(_) => {}
            }
        }
        buffers
    }
}

/// What a kernel is given for one of its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// A value.
    Bytes(Vec<u8>),
    /// One of the workload's buffers.
    Buffer(usize),
    /// So many bytes of local memory.
    Local(usize),
    /// A value, with the addresses of some buffers in it.
    Struct(Vec<u8>, Vec<Pointer>),
    /// One of the workload's buffers, as an image.
    Image(usize, ImageShape),
    /// A sampler.
    Sampler(Sampler),
}

/// A field of a struct that points to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pointer {
    /// Where it begins in the struct.
    pub offset: usize,
    /// The buffer's place among the workload's.
    pub buffer: usize,
}
