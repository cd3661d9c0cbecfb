//! What an API for accelerators must offer. Workers, timing, verification and the lock know no more of it.

use crate::device::Device;
use crate::element::{Element, Scalar};
use crate::energy::{Sensor, open_nvml};
use crate::error::DeviceError;
use crate::fault::Fault;
use crate::image::{ImageShape, Sampler};
use crate::protocol::{Compile, Compiled, ResolveTypes, TypeMeaning};
use crate::workload::{Binary, Launch};

/// One open device of one API. It lives in a worker process, so it may hang or crash.
///
/// Calls take effect in order, and all but [`copy`](Self::copy) and [`enqueue`](Self::enqueue) have done so when they return.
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

    /// What tells the device's energy.
    fn sensor(&self) -> Result<Box<dyn Sensor>, DeviceError> {
        open_nvml(self.device())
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
    /// An image that has the contents of a [part](Backend::part_of) of a buffer when a launch begins, and leaves its own there.
    Image(&'a Memory, &'a ImageShape),
    /// A sampler.
    Sampler(Sampler),
    /// No parameter: the program's variable of this name has these contents when a launch begins.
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

/// How far a number may be off. The default is not at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    /// A share of the expected magnitude.
    pub relative: f64,
    /// A distance on top of that.
    pub absolute: f64,
    /// A distance that is allowed in any case.
    pub least: f64,
}

impl Bounds {
    /// Whether `found` passes for `expected`. What is not finite passes only for itself.
    pub fn admit(self, found: f64, expected: f64) -> bool {
        if found == expected || (found.is_nan() && expected.is_nan()) {
            return true;
        }
        let allowed = self
            .least
            .max(self.absolute + self.relative * expected.abs());
        expected.is_finite() && (found - expected).abs() <= allowed
    }
}

/// What a [`Comparison`] found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The numbers that do not pass.
    pub wrong: u64,
    /// Those of them for which a finite number is expected.
    pub wrong_where_finite: u64,
    /// The expected numbers that are NaN or infinite.
    pub non_finite: u64,
    /// If any is wrong, the index of a scalar less than [`Verdict::STRETCH`] before the first such one.
    pub near_first_wrong: Option<usize>,
}

impl Verdict {
    /// How closely the first wrong number is located, in scalars.
    pub const STRETCH: usize = 1024;
}
