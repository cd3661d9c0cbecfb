//! A context and its queue, behind calls that are safe for the host's memory.
//!
//! Nothing can make a kernel itself safe. That is why all of this runs in a process of its own.
#![allow(unsafe_code)]

use std::ptr;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue, enqueue_copy_buffer};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::{self as codes, ClError};
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use tunelab_records::Status;

use crate::backend::Bound;
use crate::fault::Fault;
use crate::protocol::SourceCode;
use crate::workload::Binary;

/// The most bytes kept of a compiler's log. The first error is the one that matters.
const MAX_LOG: usize = 16 << 10;

pub(super) type Memory = Buffer<u8>;

pub(super) struct Session {
    queue: CommandQueue,
    pub(super) context: Context,
    pub(super) device: Device,
}

/// A driver's error while running a variant. Most leave the context unusable.
impl From<ClError> for Fault {
    fn from(error: ClError) -> Self {
        Self::spoiling(Status::Runtime, format!("the driver reported {error}"))
    }
}

impl Session {
    pub(super) fn open(device: Device) -> Result<Self, ClError> {
        let context = Context::from_device(&device)?;
        // The replacement of this call needs OpenCL 2.0, which some drivers lack.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        Ok(Self {
            queue,
            context,
            device,
        })
    }

    /// The program, and the compiler's log.
    pub(super) fn compile(&self, code: &SourceCode) -> Result<(Program, String), Fault> {
        self.build(
            Program::create_from_source(&self.context, &code.text)?,
            &code.options,
        )
    }

    pub(super) fn load(&self, binary: &Binary) -> Result<Program, Fault> {
        let devices = [self.device.id()];
        // SAFETY: the device is the context's own, and it has one binary.
        let program =
            unsafe { Program::create_from_binary(&self.context, &devices, &[&binary.bytes]) }?;
        let (program, _) = self.build(program, &binary.options)?;
        Ok(program)
    }

    fn build(&self, mut program: Program, options: &str) -> Result<(Program, String), Fault> {
        let outcome = program.build(&[self.device.id()], options);
        let mut log = program
            .get_build_log(self.device.id())
            .unwrap_or_default()
            .trim()
            .to_owned();
        log.truncate(log.floor_char_boundary(MAX_LOG));
        match outcome {
            Ok(()) => Ok((program, log)),
            // NVIDIA's assembler, not the launch, refuses a kernel with too much local memory.
            Err(_) if log.contains("uses too much") => Err(Fault::new(Status::Limit, log)),
            Err(error) if log.is_empty() => Err(Fault::new(Status::Compile, error.to_string())),
            Err(_) => Err(Fault::new(Status::Compile, log)),
        }
    }

    pub(super) fn allocate(&self, bytes: usize) -> Result<Memory, ClError> {
        // SAFETY: no host memory is handed over.
        unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, ptr::null_mut()) }
    }

    pub(super) fn part_of(
        &self,
        whole: &Memory,
        start: usize,
        bytes: usize,
    ) -> Result<Memory, ClError> {
        // SAFETY: the driver checks the region, and keeps the whole alive as long as the part.
        unsafe { whole.create_sub_buffer(CL_MEM_READ_WRITE, start, bytes) }
    }

    pub(super) fn write(
        &self,
        memory: &mut Memory,
        start: usize,
        bytes: &[u8],
    ) -> Result<(), ClError> {
        // SAFETY: the call blocks, so `bytes` outlives the transfer.
        unsafe {
            self.queue
                .enqueue_write_buffer(memory, CL_BLOCKING, start, bytes, &[])
        }
        .map(drop)
    }

    pub(super) fn read(
        &self,
        memory: &Memory,
        start: usize,
        length: usize,
    ) -> Result<Vec<u8>, ClError> {
        let mut bytes = vec![0; length];
        // SAFETY: the call blocks, so `bytes` outlives the transfer.
        unsafe {
            self.queue
                .enqueue_read_buffer(memory, CL_BLOCKING, start, &mut bytes, &[])
        }?;
        Ok(bytes)
    }

    /// Copies `bytes` from `start` in one buffer to the beginning of another.
    pub(super) fn copy(
        &self,
        from: &Memory,
        start: usize,
        to: &Memory,
        bytes: usize,
    ) -> Result<(), ClError> {
        // SAFETY: both handles are live, the driver checks the ranges, and the wait list is empty.
        let event = unsafe {
            enqueue_copy_buffer(
                self.queue.get(),
                from.get(),
                to.get(),
                start,
                0,
                bytes,
                0,
                ptr::null(),
            )
        };
        event.map(Event::new).map(drop).map_err(ClError)
    }

    pub(super) fn finish(&self) -> Result<(), ClError> {
        self.queue.finish()
    }

    /// Finds an entry point and gives it its arguments, whose buffers must outlive its launches.
    pub(super) fn kernel(
        &self,
        program: &Program,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
    ) -> Result<Kernel, Fault> {
        let kernel = Kernel::create(program, entry).map_err(|error| {
            Fault::new(
                Status::Compile,
                format!("there is no kernel `{entry}` ({error})"),
            )
        })?;
        for (argument, index) in arguments.iter().zip(0..) {
            // SAFETY: each pointer is valid for the size given, and the driver copies it before returning.
            let outcome = unsafe {
                match argument {
                    Bound::Bytes(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                            .map_err(ClError)
                    }
                    Bound::Memory(memory) => kernel.set_arg(index, &memory.get()),
                    Bound::Local(bytes) => kernel.set_arg_local_buffer(index, *bytes),
                }
            };
            outcome.map_err(|error| {
                Fault::new(
                    Status::Runtime,
                    format!(
                        "argument {} of `{entry}` has another type ({error})",
                        index + 1
                    ),
                )
            })?;
        }
        self.check_local_memory(&kernel, entry)?;
        Ok(kernel)
    }

    fn check_local_memory(&self, kernel: &Kernel, entry: &str) -> Result<(), Fault> {
        // NVIDIA's driver reports a few bytes of its own on top of a kernel that fits exactly.
        const DRIVER_BYTES: u64 = 64;
        let needed = kernel.get_local_mem_size(self.device.id())?;
        let available = self.device.local_mem_size()?;
        if needed > available + DRIVER_BYTES {
            let log = format!(
                "kernel `{entry}` needs {needed} bytes of local memory, and the device has {available}"
            );
            return Err(Fault::new(Status::Limit, log));
        }
        Ok(())
    }

    /// Starts a kernel. With an empty `local`, the driver chooses the work-group.
    pub(super) fn start(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: &[usize],
    ) -> Result<Event, Fault> {
        let shape = if local.len() == global.len() {
            local.as_ptr()
        } else {
            ptr::null()
        };
        // SAFETY: `global` has a size for each dimension, and so has `shape` unless it is null.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                global.len() as u32,
                ptr::null(),
                global.as_ptr(),
                shape,
                &[],
            )
        };
        let event = event.map_err(|error| refused_launch(error, global, local))?;
        self.queue.flush()?;
        Ok(event)
    }
}

fn refused_launch(error: ClError, global: &[usize], local: &[usize]) -> Fault {
    let log =
        format!("the launch of {global:?} work-items in groups of {local:?} was refused: {error}");
    if global
        .iter()
        .zip(local)
        .any(|(global, local)| global % local != 0)
    {
        return Fault::new(Status::Runtime, log + "; `local` does not divide `global`");
    }
    match error.0 {
        codes::CL_INVALID_WORK_GROUP_SIZE
        | codes::CL_INVALID_WORK_ITEM_SIZE
        | codes::CL_OUT_OF_RESOURCES => Fault::new(Status::Limit, log),
        _ => Fault::spoiling(Status::Runtime, log),
    }
}
