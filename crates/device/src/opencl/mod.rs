//! The OpenCL back end.

mod checks;
mod formats;
mod platforms;
mod session;
mod signatures;

use std::collections::BTreeMap;
use std::time::Duration;

use opencl3::error_codes::ClError;
use opencl3::event::{CL_RUNNING, Event};
use opencl3::program::Program;

use crate::backend::{Backend, Bound, Comparison, Verdict};
use crate::checks::Checks;
use crate::device::Device;
use crate::element::Scalar;
use crate::error::DeviceError;
use crate::fault::Fault;
use crate::protocol::{Compile, Compiled, ResolveTypes, TypeMeaning};
use crate::workload::{Binary, Launch};
use session::{Function, Memory, Session};

pub(crate) struct OpenCl {
    session: Session,
    device: Device,
    checks: Checks<Session>,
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
        let cannot_open =
            |error: ClError| DeviceError::Worker(format!("cannot open device {index}: {error}"));
        let device = platforms::describe(index, &platform, &handle).map_err(cannot_open)?;
        let session = Session::open(handle).map_err(cannot_open)?;
        Ok(Self {
            checks: Checks::new(&device),
            session,
            device,
        })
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
            described.push(signatures::describe(&program, entry)?);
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
        self.session.fill_images(function)?;
        let event = self
            .session
            .start(&function.kernel, &launch.global, &launch.local)?;
        if let Some(on_running) = on_running {
            // PoCL generates code for a work-group's shape at its first launch.
            if self.device.is_cpu() {
                wait_until_running(&event)?;
            }
            on_running();
        }
        event.wait()?;
        self.session.keep_images(function)?;
        let start = i128::from(event.profiling_command_start()?);
        let end = i128::from(event.profiling_command_end()?);
        Ok((end - start) as f64 / 1e6)
    }

    fn enqueue(&self, function: &Function, launch: &Launch) -> Result<(), Fault> {
        self.session.fill_images(function)?;
        self.session
            .start(&function.kernel, &launch.global, &launch.local)?;
        Ok(self.session.keep_images(function)?)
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
