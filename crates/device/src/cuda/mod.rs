//! The CUDA back end. NVRTC compiles to machine code without the driver, so only a measuring worker has a context.

mod assembler;
mod calls;
mod checks;
mod compiler;
mod devices;
mod launch;
mod nvrtc;
mod signatures;
mod toolkit;

use std::rc::Rc;

use calls::{Context, Memory};
use checks::Runner;
pub use compiler::Nvrtc;
use launch::{Function, Module, Stopwatch};
use tunelab_records::Status;

use crate::backend::{Backend, Batch, Bound, Comparison, Work};
use crate::checks::Checks;
use crate::device::Device;
use crate::element::Scalar;
use crate::energy::{Sensor, nvml};
use crate::error::DeviceError;
use crate::fault::Fault;
use crate::outputs::Verdict;
use crate::protocol::{Compile, Compiled};
use crate::workload::{Binary, Launch};

/// The events around a single launch add about so many milliseconds to it.
const EVENT_OVERHEAD: f64 = 0.0025;

pub(crate) struct Cuda {
    device: Device,
    nvrtc: Rc<Nvrtc>,
    connection: Option<Connection>,
}

/// All that needs the driver.
struct Connection {
    runner: Runner,
    checks: Checks<Runner>,
    stopwatch: Stopwatch,
}

impl Cuda {
    fn connection(&self) -> Result<&Connection, Fault> {
        self.connection.as_ref().ok_or_else(unconnected)
    }

    fn context(&self) -> Result<&Context, Fault> {
        Ok(&self.connection()?.runner.context)
    }

    fn new_connection(&self) -> Result<Connection, Fault> {
        let runner = Runner {
            context: Context::open(self.device.index)?,
            nvrtc: self.nvrtc.clone(),
            architecture: self.device.identity.architecture.clone(),
        };
        Ok(Connection {
            stopwatch: Stopwatch::new(&runner.context, runner.delay()?)?,
            checks: Checks::new(&self.device),
            runner,
        })
    }
}

fn unconnected() -> Fault {
    Fault::spoiling(Status::Runtime, "the device is not connected")
}

impl Backend for Cuda {
    type Memory = Memory;
    type Module = Module;
    type Function = Function;

    fn devices() -> Result<Vec<Device>, DeviceError> {
        devices::list()
    }

    fn open(device: &Device) -> Result<Self, DeviceError> {
        Ok(Self {
            device: device.clone(),
            nvrtc: Nvrtc::of(device)?.into(),
            connection: None,
        })
    }

    fn connect(&mut self) -> Result<(), DeviceError> {
        if self.connection.is_none() {
            let connection = self.new_connection().map_err(|fault| {
                let index = self.device.index;
                DeviceError::Worker(format!("cannot open CUDA device {index}: {}", fault.log))
            })?;
            self.connection = Some(connection);
        }
        Ok(())
    }

    fn sensor(&self) -> Result<Box<dyn Sensor>, DeviceError> {
        nvml::open(self.device())
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn compile(&self, task: &Compile) -> Result<Compiled, Fault> {
        self.nvrtc.compile(task)
    }

    fn load(&self, binary: &Binary) -> Result<Module, Fault> {
        Module::load(self.context()?, binary)
    }

    fn bind(
        &self,
        module: &Module,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
    ) -> Result<Function, Fault> {
        module.bind(self.context()?, entry, arguments)
    }

    fn launch(
        &self,
        function: &Function,
        launch: &Launch,
        on_running: Option<&dyn Fn()>,
    ) -> Result<f64, Fault> {
        let shape = function.get_ready(launch, &self.device)?;
        if let Some(on_running) = on_running {
            on_running();
        }
        self.connection()?.stopwatch.time(|| function.start(shape))
    }

    fn feed(&self, function: &Function) -> Result<(), Fault> {
        function.fill_symbols()
    }

    fn blur(&self) -> f64 {
        EVENT_OVERHEAD
    }

    fn record<'a>(&'a self, work: Work<'a>) -> Option<Batch<'a>> {
        let Connection {
            runner, stopwatch, ..
        } = self.connection.as_ref()?;
        let graph = runner.context.capture(&work)?;
        // A graph's first launch also uploads it.
        graph.launch().ok()?;
        Some(Box::new(move || stopwatch.time(|| graph.launch())))
    }

    fn enqueue(&self, function: &Function, launch: &Launch) -> Result<(), Fault> {
        function.start(function.get_ready(launch, &self.device)?)
    }

    fn largest_buffer(&self) -> Result<u64, Fault> {
        Ok(self.context()?.total_memory()? as u64)
    }

    fn allocate(&self, bytes: usize) -> Result<Memory, Fault> {
        self.context()?.allocate(bytes)
    }

    fn part_of(&self, whole: &Memory, start: usize, bytes: usize) -> Result<Memory, Fault> {
        whole.part(start, bytes)
    }

    fn address(&self, memory: &Memory) -> Option<u64> {
        Some(memory.address())
    }

    fn write(&self, memory: &mut Memory, start: usize, bytes: &[u8]) -> Result<(), Fault> {
        memory.write(start, bytes)
    }

    fn read(&self, memory: &Memory, start: usize, length: usize) -> Result<Vec<u8>, Fault> {
        memory.read(start, length)
    }

    fn copy(&self, from: &Memory, start: usize, to: &Memory, bytes: usize) -> Result<(), Fault> {
        from.part(start, bytes)?.copy_to(to)
    }

    fn finish(&self) -> Result<(), Fault> {
        self.context()?.finish()
    }

    fn prepare_checks(&mut self, scalar: Scalar) -> Result<(), Fault> {
        let connection = self.connection.as_mut().ok_or_else(unconnected)?;
        connection.checks.prepare(&connection.runner, scalar)
    }

    fn compare(&self, comparison: &Comparison<'_, Memory>) -> Result<Verdict, Fault> {
        let Connection { runner, checks, .. } = self.connection()?;
        checks.compare(runner, comparison)
    }

    fn fill(&self, memory: &Memory, word: u32, words: usize) -> Result<(), Fault> {
        let Connection { runner, checks, .. } = self.connection()?;
        checks.fill(runner, memory, word, words)
    }

    fn touch(&self, memory: &Memory, words: usize) -> Result<(), Fault> {
        let Connection { runner, checks, .. } = self.connection()?;
        checks.touch(runner, memory, words)
    }

    fn differ(&self, pairs: &[([&Memory; 2], usize)]) -> Result<Vec<bool>, Fault> {
        let Connection { runner, checks, .. } = self.connection()?;
        checks.differ(runner, pairs)
    }

    fn checksum(&self, buffers: &[(&Memory, usize)]) -> Result<u32, Fault> {
        let Connection { runner, checks, .. } = self.connection()?;
        checks.checksum(runner, buffers)
    }
}
