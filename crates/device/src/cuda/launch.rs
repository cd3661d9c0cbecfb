//! Gives a kernel its arguments, holds a launch against the device's limits, and times it.

use std::collections::BTreeMap;

use tunelab_records::Status;

use super::calls::{Context, Event, FunctionAttribute, Kernel, Library, Memory, Shape};
use crate::backend::Bound;
use crate::device::Device;
use crate::fault::Fault;
use crate::workload::{Binary, Launch};

/// The most blocks along each dimension, on every device since compute capability 3.0.
const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
/// A kernel must ask for more shared memory than this.
const USUAL_SHARED_BYTES: usize = 48 << 10;
const ONE_THREAD: Shape = Shape {
    grid: [1; 3],
    block: [1; 3],
    shared_bytes: 0,
};

/// A loaded program.
pub(crate) struct Module {
    library: Library,
    lowered_names: BTreeMap<String, String>,
}

/// A kernel with its arguments.
pub(crate) struct Function {
    kernel: Kernel,
    arguments: Vec<Vec<u8>>,
    /// Each variable of the program that is filled before a launch, and with what.
    symbols: Vec<(Memory, Memory)>,
}

enum Contents {
    Bytes(Vec<u8>),
    Memory(Memory),
}

impl Module {
    pub(super) fn load(context: &Context, binary: &Binary) -> Result<Self, Fault> {
        Ok(Self {
            library: context.load(&binary.bytes)?,
            lowered_names: binary.lowered_names.clone(),
        })
    }

    pub(super) fn bind(
        &self,
        context: &Context,
        entry: &str,
        bound: &[Bound<'_, Memory>],
    ) -> Result<Function, Fault> {
        let mut arguments = Vec::new();
        let mut symbols = Vec::new();
        for argument in bound {
            if let Bound::Symbol(name, value) = argument {
                let variable = self.library.variable(self.lowered(name))?;
                symbols.push((variable, Contents::of(value)?.on_device(context)?));
                continue;
            }
            arguments.push(match Contents::of(argument)? {
                Contents::Bytes(bytes) => bytes,
                Contents::Memory(memory) => memory.address().to_ne_bytes().into(),
            });
        }
        Ok(Function {
            kernel: self.library.kernel(self.lowered(entry))?,
            arguments,
            symbols,
        })
    }

    /// What has C's linkage is called the same in the machine code.
    fn lowered<'a>(&'a self, name: &'a str) -> &'a str {
        self.lowered_names.get(name).map_or(name, String::as_str)
    }
}

impl Contents {
    /// A graph cannot copy from the host's ordinary memory.
    fn on_device(self, context: &Context) -> Result<Memory, Fault> {
        match self {
            Self::Memory(memory) => Ok(memory),
            Self::Bytes(bytes) => context.upload(&bytes),
        }
    }
    fn of(bound: &Bound<'_, Memory>) -> Result<Self, Fault> {
        match bound {
            Bound::Bytes(bytes) => Ok(Self::Bytes(bytes.to_vec())),
            Bound::Owned(bytes) => Ok(Self::Bytes(bytes.clone())),
            Bound::Memory(memory) => Ok(Self::Memory((*memory).clone())),
            _ => Err(Fault::new(
                Status::Runtime,
                "CUDA takes only values and buffers",
            )),
        }
    }
}

impl Function {
    pub(super) fn fill_symbols(&self) -> Result<(), Fault> {
        self.symbols
            .iter()
            .try_for_each(|(variable, contents)| contents.copy_to(variable))
    }

    /// The sizes of a launch that the device can take.
    pub(super) fn get_ready(&self, launch: &Launch, device: &Device) -> Result<Shape, Fault> {
        let mut shape = self.shape(launch)?;
        shape.shared_bytes = self.reserve_shared_memory(launch, device)?;
        Ok(shape)
    }

    pub(super) fn start(&self, shape: Shape) -> Result<(), Fault> {
        self.kernel.start(shape, &self.arguments)
    }

    fn shape(&self, launch: &Launch) -> Result<Shape, Fault> {
        let Launch {
            entry,
            global,
            local,
            ..
        } = launch;
        let Some(grid) = launch.grid() else {
            let log =
                format!("blocks of {local:?} threads do not divide the {global:?} of `global`");
            return Err(Fault::new(Status::Runtime, log));
        };
        if grid
            .iter()
            .zip(MAX_GRID)
            .any(|(&blocks, most)| blocks > most)
        {
            let log = format!("a grid of {grid:?} blocks is beyond the device's {MAX_GRID:?}");
            return Err(Fault::new(Status::Limit, log));
        }
        let threads = local.iter().copied().fold(1, usize::saturating_mul);
        let most = self
            .kernel
            .attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        if threads > most {
            let registers = self
                .kernel
                .attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?;
            let log = format!(
                "with its {registers} registers and its launch bounds, kernel `{entry}` can have {most} threads in \
                 a block, not {threads}"
            );
            return Err(Fault::new(Status::Limit, log));
        }
        let padded =
            |sizes: &[usize]| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32));
        Ok(Shape {
            grid: padded(&grid),
            block: padded(local),
            shared_bytes: 0,
        })
    }

    /// Gives the bytes of dynamic shared memory.
    fn reserve_shared_memory(&self, launch: &Launch, device: &Device) -> Result<u32, Fault> {
        let fixed = self
            .kernel
            .attribute(FunctionAttribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let dynamic = launch.shared_bytes;
        let needed = fixed.saturating_add(dynamic);
        let available = device.limits.local_memory.unwrap_or(0);
        if needed as u64 > available {
            let log = format!(
                "kernel `{}` needs {fixed} + {dynamic} bytes of shared memory, and the device has {available}",
                launch.entry
            );
            return Err(Fault::new(Status::Limit, log));
        }
        if needed > USUAL_SHARED_BYTES {
            let attribute = FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            self.kernel.set(attribute, dynamic as i32)?;
        }
        Ok(dynamic as u32)
    }
}

/// Times kernels between two events.
pub(super) struct Stopwatch {
    /// It keeps the device busy while the rest is queued, so that the host's delays stay out of the time.
    delay: Function,
    start: Event,
    end: Event,
}

impl Stopwatch {
    pub(super) fn new(context: &Context, delay: Function) -> Result<Self, Fault> {
        Ok(Self {
            delay,
            start: context.event()?,
            end: context.event()?,
        })
    }

    /// Waits for what `start` begins, and gives its milliseconds.
    pub(super) fn time(&self, start: impl FnOnce() -> Result<(), Fault>) -> Result<f64, Fault> {
        self.delay.start(ONE_THREAD)?;
        self.start.record()?;
        start()?;
        self.end.record()?;
        self.end.wait_since(&self.start)
    }
}
