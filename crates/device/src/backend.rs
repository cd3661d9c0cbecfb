//! What an API for accelerators must offer. Workers, timing, verification and the lock know no more of it.

use crate::device::Device;
use crate::element::{Element, Scalar};
use crate::energy::Sensor;
use crate::error::DeviceError;
use crate::fault::Fault;
use crate::image::{ImageShape, Sampler};
use crate::outputs::{Bounds, Verdict};
use crate::protocol::{Compile, Compiled, ResolveTypes, TypeMeaning};
use crate::workload::{Binary, Launch};

/// Begins some copies and kernels, without waiting for them.
pub type Work<'a> = Box<dyn Fn() -> Result<(), Fault> + 'a>;

/// Does some [`Work`] without a pause on the device, and gives its milliseconds, with a constant overhead.
pub type Batch<'a> = Box<dyn Fn() -> Result<f64, Fault> + 'a>;

/// One open device of one API. It lives in a worker process, so it may hang or crash.
///
/// Calls take effect in order, and all but those that only begin something have done so when they return.
pub trait Backend: Sized {
    /// A buffer on the device.
    type Memory;
    /// A loaded program.
    type Module;
    /// A kernel with its arguments.
    type Function;

    /// Every device of this API.
    fn devices() -> Result<Vec<Device>, DeviceError>;

    /// Gets ready to compile for one of the [`devices`](Self::devices).
    fn open(device: &Device) -> Result<Self, DeviceError>;

    /// Gets ready for more than compiling. It is called at least once before anything else is done.
    fn connect(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }

    /// What the open device is.
    fn device(&self) -> &Device;

    /// Compiles a program, and describes those of the task's entries that it has.
    fn compile(&self, task: &Compile) -> Result<Compiled, Fault>;

    /// What each name of a type stands for in a program. Only signatures that leave types open need it.
    fn resolve_types(&self, task: &ResolveTypes) -> Vec<TypeMeaning> {
        vec![TypeMeaning::default(); task.names.len()]
    }

    /// Loads what [`compile`](Self::compile) made, perhaps in another process.
    fn load(&self, binary: &Binary) -> Result<Self::Module, Fault>;

    /// Finds a kernel and gives it its arguments, whose buffers outlive its launches.
    fn bind(
        &self,
        module: &Self::Module,
        entry: &str,
        arguments: &[Bound<'_, Self::Memory>],
    ) -> Result<Self::Function, Fault>;

    /// Begins to give a kernel's images and symbols the contents of their buffers.
    fn feed(&self, _function: &Self::Function) -> Result<(), Fault> {
        Ok(())
    }

    /// Begins to give the buffers what a kernel has left in their images.
    fn collect(&self, _function: &Self::Function) -> Result<(), Fault> {
        Ok(())
    }

    /// Runs a kernel to its end, and returns its milliseconds on the device's clock.
    ///
    /// Some drivers generate code at a kernel's first launch. So for that one there is `on_running`, to be
    /// called once the kernel's own time begins.
    fn launch(
        &self,
        function: &Self::Function,
        launch: &Launch,
        on_running: Option<&dyn Fn()>,
    ) -> Result<f64, Fault>;

    /// Begins a kernel that has been launched before, without timing it.
    fn enqueue(&self, function: &Self::Function, launch: &Launch) -> Result<(), Fault> {
        self.launch(function, launch, None).map(drop)
    }

    /// The milliseconds by which the time of one [`launch`](Self::launch) can be off.
    fn blur(&self) -> f64 {
        0.0
    }

    /// Makes `work` ready to be timed as a whole, if this device can do that.
    fn record<'a>(&'a self, _work: Work<'a>) -> Option<Batch<'a>> {
        None
    }

    /// What tells the device's energy.
    fn sensor(&self) -> Result<Box<dyn Sensor>, DeviceError> {
        Err(DeviceError::NoSensor(format!(
            "{} has no sensor that tunelab reads",
            self.device().identity.name
        )))
    }

    /// The most bytes in one buffer.
    fn largest_buffer(&self) -> Result<u64, Fault>;

    /// A buffer with any contents.
    fn allocate(&self, bytes: usize) -> Result<Self::Memory, Fault>;

    /// A buffer that is a stretch of another.
    fn part_of(
        &self,
        whole: &Self::Memory,
        start: usize,
        bytes: usize,
    ) -> Result<Self::Memory, Fault>;

    /// A buffer's address on the device, if kernels can be given one inside a struct.
    fn address(&self, _memory: &Self::Memory) -> Option<u64> {
        None
    }

    /// Writes to a buffer, from `start` bytes in.
    fn write(&self, memory: &mut Self::Memory, start: usize, bytes: &[u8]) -> Result<(), Fault>;

    /// Reads from a buffer, from `start` bytes in.
    fn read(&self, memory: &Self::Memory, start: usize, length: usize) -> Result<Vec<u8>, Fault>;

    /// Begins to copy `bytes` from `start` in one buffer to the beginning of another.
    fn copy(
        &self,
        from: &Self::Memory,
        start: usize,
        to: &Self::Memory,
        bytes: usize,
    ) -> Result<(), Fault>;

    /// Waits for all copies and kernels.
    fn finish(&self) -> Result<(), Fault>;

    /// Gets ready to [`compare`](Self::compare) numbers of a type. It is called at least once before any of the
    /// calls below.
    fn prepare_checks(&mut self, scalar: Scalar) -> Result<(), Fault>;

    /// Holds one buffer's numbers against another's.
    fn compare(&self, comparison: &Comparison<'_, Self::Memory>) -> Result<Verdict, Fault>;

    /// Begins to set so many 32-bit words of a buffer to `word`.
    fn fill(&self, memory: &Self::Memory, word: u32, words: usize) -> Result<(), Fault>;

    /// Begins to read so many 32-bit words of a buffer into the cache.
    fn touch(&self, _memory: &Self::Memory, _words: usize) -> Result<(), Fault> {
        Ok(())
    }

    /// For each two buffers, whether they differ in so many of their first 32-bit words.
    fn differ(&self, pairs: &[([&Self::Memory; 2], usize)]) -> Result<Vec<bool>, Fault>;

    /// One checksum of so many 32-bit words of each buffer.
    fn checksum(&self, buffers: &[(&Self::Memory, usize)]) -> Result<u32, Fault>;

    /// A number that grows with the live objects on the device, if the driver has one.
    fn live_objects(&self) -> u32 {
        0
    }
}

/// What a kernel is given.
pub enum Bound<'a, Memory> {
    /// A value.
    Bytes(&'a [u8]),
    /// A value that was put together for this binding.
    Owned(Vec<u8>),
    /// A buffer.
    Memory(&'a Memory),
    /// So many bytes of local memory.
    Local(usize),
    /// An image that has the contents of a [part](Backend::part_of) of a buffer once it is [fed](Backend::feed).
    Image(&'a Memory, &'a ImageShape),
    /// A sampler.
    Sampler(Sampler),
    /// No parameter: the program's variable of this name has these contents once it is [fed](Backend::feed).
    Symbol(&'a str, Box<Self>),
}

/// Two buffers to hold against each other.
pub struct Comparison<'a, Memory> {
    /// What is checked.
    pub found: &'a Memory,
    /// What it should be.
    pub expected: &'a Memory,
    /// The type of both. The padding of a vector is not looked at.
    pub element: Element,
    /// Their scalars, padding included.
    pub scalars: usize,
    /// How far each number may be off.
    pub bounds: Bounds,
}
