//! The OpenCL back end.

mod checks;
mod formats;
mod platforms;
mod session;
mod signatures;
mod stopwatch;
mod turn;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::time::Duration;

use opencl3::error_codes::ClError;
use opencl3::event::{CL_RUNNING, Event};
use opencl3::program::Program;
use session::{Function, Memory, Session};
use stopwatch::{Stopwatch, milliseconds};

use crate::backend::{Backend, Batch, Bound, Comparison, Work};
use crate::checks::Checks;
use crate::device::Device;
use crate::element::Scalar;
use crate::energy::{Sensor, nvml};
use crate::error::DeviceError;
use crate::fault::Fault;
use crate::outputs::Verdict;
use crate::pocl;
use crate::protocol::{Compile, Compiled, ResolveTypes, TypeMeaning};
use crate::workload::{Binary, Launch};

/// On a GPU, the events of a single launch add about so many milliseconds to it.
const EVENT_OVERHEAD: f64 = 0.008;

pub(crate) struct OpenCl {
    session: Session,
    device: Device,
    checks: Checks<Session>,
    /// The milliseconds between two ticks of the device's clock.
    tick: f64,
    stopwatch: OnceCell<Option<Stopwatch>>,
}

impl Backend for OpenCl {
    type Memory = Memory;
    type Module = Program;
    type Function = Function;

    fn devices() -> Result<Vec<Device>, DeviceError> {
        platforms::list_devices()
    }

    fn open(device: &Device) -> Result<Self, DeviceError> {
        let index = device.index;
        let Some((platform, handle)) = platforms::handles().into_iter().nth(index) else {
            return Err(DeviceError::Worker(format!(
                "cannot open device {index}: it is gone"
            )));
        };
        let cause = |error: ClError| format!("cannot open device {index}: {error}");
        let unanswered = |error| DeviceError::Worker(cause(error));
        let device = platforms::describe(index, &platform, &handle).map_err(unanswered)?;
        Ok(Self {
            checks: Checks::new(&device),
            tick: handle.profiling_timer_resolution().map_err(unanswered)? as f64 / 1e6,
            stopwatch: OnceCell::new(),
            session: Session::open(handle, pocl::cache_folder(&device))
                .map_err(|error| DeviceError::Occupied(cause(error)))?,
            device,
        })
    }

    fn sensor(&self) -> Result<Box<dyn Sensor>, DeviceError> {
        nvml::open(self.device())
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn compile(&self, task: &Compile) -> Result<Compiled, Fault> {
        let mut code = task.code.clone();
        code.options += " -cl-kernel-arg-info";
        let (program, log) = self.session.compile(&code)?;
        let kernels = signatures::kernel_names(&program);
        let mut described = Vec::new();
        for entry in task.entries.iter().filter(|entry| kernels.contains(entry)) {
            described.push(signatures::describe(&program, entry, &self.session)?);
        }
        let binary = Binary {
            bytes: program.get_binaries()?.concat(),
            options: code.options,
            lowered_names: BTreeMap::new(),
        };
        Ok(Compiled {
            binary: binary.into(),
            log,
            kernels,
            signatures: described,
            symbols: Vec::new(),
        })
    }

    fn resolve_types(&self, task: &ResolveTypes) -> Vec<TypeMeaning> {
        signatures::resolve_types(&self.session, &task.code, &task.names)
            .unwrap_or_else(|_| vec![TypeMeaning::default(); task.names.len()])
    }

    fn load(&self, binary: &Binary) -> Result<Program, Fault> {
        self.session.load(binary)
    }

    fn bind(
        &self,
        module: &Program,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
    ) -> Result<Function, Fault> {
        self.session.function(module, entry, arguments)
    }

    fn launch(
        &self,
        function: &Function,
        launch: &Launch,
        on_running: Option<&dyn Fn()>,
    ) -> Result<f64, Fault> {
        // PoCL generates code for a work-group's shape at its first launch. Other drivers need not show that a
        // kernel is running, and can run it within the call that starts it.
        let (at_once, once_running) = match pocl::drives(&self.device) {
            true => (None, on_running),
            false => (on_running, None),
        };
        at_once.inspect(|on_running| on_running());
        let event = self
            .session
            .start(&function.kernel, &launch.global, &launch.local)?;
        if let Some(on_running) = once_running {
            wait_until_running(&event)?;
            on_running();
        }
        event.wait()?;
        Ok(milliseconds(
            event.profiling_command_start()?,
            event.profiling_command_end()?,
        ))
    }

    fn feed(&self, function: &Function) -> Result<(), Fault> {
        Ok(self.session.fill_images(function)?)
    }

    fn collect(&self, function: &Function) -> Result<(), Fault> {
        Ok(self.session.keep_images(function)?)
    }

    fn enqueue(&self, function: &Function, launch: &Launch) -> Result<(), Fault> {
        self.session
            .enqueue(&function.kernel, &launch.global, &launch.local)
    }

    fn blur(&self) -> f64 {
        if self.device.is_gpu() {
            self.tick.max(EVENT_OVERHEAD)
        } else {
            self.tick
        }
    }

    /// On a CPU, the host's own work would disturb a batch.
    fn record<'a>(&'a self, work: Work<'a>) -> Option<Batch<'a>> {
        let make = || {
            self.device
                .is_gpu()
                .then(|| Stopwatch::new(&self.session).ok())?
        };
        let stopwatch = self.stopwatch.get_or_init(make).as_ref()?;
        let delay = Cell::default();
        Some(Box::new(move || {
            stopwatch.time(&self.session, &work, &delay)
        }))
    }

    fn largest_buffer(&self) -> Result<u64, Fault> {
        Ok(self.session.device.max_mem_alloc_size()?)
    }

    fn allocate(&self, bytes: usize) -> Result<Memory, Fault> {
        Ok(self.session.allocate(bytes)?)
    }

    fn part_of(&self, whole: &Memory, start: usize, bytes: usize) -> Result<Memory, Fault> {
        Ok(self.session.part_of(whole, start, bytes)?)
    }

    fn write(&self, memory: &mut Memory, start: usize, bytes: &[u8]) -> Result<(), Fault> {
        Ok(self.session.write(memory, start, bytes)?)
    }

    fn read(&self, memory: &Memory, start: usize, length: usize) -> Result<Vec<u8>, Fault> {
        Ok(self.session.read(memory, start, length)?)
    }

    fn copy(&self, from: &Memory, start: usize, to: &Memory, bytes: usize) -> Result<(), Fault> {
        Ok(self.session.copy(from, start, to, bytes)?)
    }

    fn finish(&self) -> Result<(), Fault> {
        Ok(self.session.finish()?)
    }

    fn prepare_checks(&mut self, scalar: Scalar) -> Result<(), Fault> {
        self.checks.prepare(&self.session, scalar)
    }

    fn compare(&self, comparison: &Comparison<'_, Memory>) -> Result<Verdict, Fault> {
        self.checks.compare(&self.session, comparison)
    }

    fn fill(&self, memory: &Memory, word: u32, words: usize) -> Result<(), Fault> {
        self.checks.fill(&self.session, memory, word, words)
    }

    fn touch(&self, memory: &Memory, words: usize) -> Result<(), Fault> {
        self.checks.touch(&self.session, memory, words)
    }

    fn differ(&self, pairs: &[([&Memory; 2], usize)]) -> Result<Vec<bool>, Fault> {
        self.checks.differ(&self.session, pairs)
    }

    fn checksum(&self, buffers: &[(&Memory, usize)]) -> Result<u32, Fault> {
        self.checks.checksum(&self.session, buffers)
    }

    fn live_objects(&self) -> u32 {
        self.session.context.reference_count().unwrap_or(0)
    }
}

fn wait_until_running(event: &Event) -> Result<(), ClError> {
    while event.command_execution_status()?.0 > CL_RUNNING {
        std::thread::sleep(Duration::from_micros(500));
    }
    Ok(())
}
