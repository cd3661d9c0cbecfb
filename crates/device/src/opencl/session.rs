//! A context and its queue, behind calls that are safe for the host's memory.
//!
//! Nothing can make a kernel itself safe. That is why all of this runs in a process of its own.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::PathBuf;
use std::ptr;

use opencl3::command_queue::{
    CL_QUEUE_PROFILING_ENABLE, CommandQueue, enqueue_copy_buffer, enqueue_copy_buffer_to_image,
    enqueue_copy_image_to_buffer,
};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::{self as codes, ClError};
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{self, Buffer, CL_MEM_READ_WRITE, ClMem, Image, cl_mem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_event};
use tunelab_records::Status;
use tunelab_space::Limits;

use super::formats;
use super::turn::Turn;
use crate::backend::Bound;
use crate::fault::Fault;
use crate::image::{ImageShape, Sampler};
use crate::protocol::{MAX_LOG, SourceCode};
use crate::workload::Binary;

pub(super) type Memory = Buffer<u8>;

/// A kernel with its arguments.
pub(crate) struct Function {
    pub(super) kernel: Kernel,
    images: Vec<BoundImage>,
    samplers: Vec<memory::Sampler>,
}

/// An image, and the buffer that has its contents between launches.
struct BoundImage {
    image: Image,
    /// PoCL crashes when it copies between an image and a sub-buffer, so this is the whole one.
    buffer: cl_mem,
    start: usize,
    shape: ImageShape,
    /// If the kernel may write to the image, its way back. rusticl cannot copy an image into the middle of a buffer.
    staging: Option<Memory>,
}

pub(super) struct Session {
    queue: CommandQueue,
    pub(super) context: Context,
    pub(super) device: Device,
    pocl_cache: Option<PathBuf>,
}

/// A driver's error while running a variant. Most leave the context unusable.
impl From<ClError> for Fault {
    fn from(error: ClError) -> Self {
        Self::spoiling(Status::Runtime, format!("the driver reported {error}"))
    }
}

impl Session {
    pub(super) fn open(device: Device, pocl_cache: Option<PathBuf>) -> Result<Self, ClError> {
        let context = Context::from_device(&device)?;
        // The replacement of this call needs OpenCL 2.0, which some drivers lack.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        Ok(Self {
            queue,
            context,
            device,
            pocl_cache,
        })
    }

    /// The program, and the compiler's log.
    pub(super) fn compile(&self, code: &SourceCode) -> Result<(Program, String), Fault> {
        // A cache in which nothing can be locked is no reason to refuse a variant.
        let cache = self.pocl_cache.as_deref();
        let _turn = cache.and_then(|cache| Turn::take(cache, code).ok());
        self.make(
            Program::create_from_source(&self.context, &code.text)?,
            &code.options,
        )
    }

    pub(super) fn load(&self, binary: &Binary) -> Result<Program, Fault> {
        let devices = [self.device.id()];
        // SAFETY: the device is the context's own, and it has one binary.
        let program =
            unsafe { Program::create_from_binary(&self.context, &devices, &[&binary.bytes]) }?;
        let (program, _) = self.make(program, &binary.options)?;
        Ok(program)
    }

    fn make(&self, mut program: Program, options: &str) -> Result<(Program, String), Fault> {
        let outcome = program.build(&[self.device.id()], options);
        let mut log = program
            .get_build_log(self.device.id())
            .unwrap_or_default()
            .trim()
            .to_owned();
        log.truncate(log.floor_char_boundary(MAX_LOG));
        match outcome {
            Ok(()) => Ok((program, log)),
            Err(_) if is_beyond_limit(&log) => Err(Fault::new(Status::Limit, log)),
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
        self.copy_between((from.get(), start), (to.get(), 0), bytes)
    }

    /// Each side is a live buffer, and a number of bytes into it.
    fn copy_between(
        &self,
        from: (cl_mem, usize),
        to: (cl_mem, usize),
        bytes: usize,
    ) -> Result<(), ClError> {
        // SAFETY: both handles are live, the driver checks the ranges, and the wait list is empty.
        let event = unsafe {
            enqueue_copy_buffer(
                self.queue.get(),
                from.0,
                to.0,
                from.1,
                to.1,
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
    pub(super) fn function(
        &self,
        program: &Program,
        entry: &str,
        arguments: &[Bound<'_, Memory>],
    ) -> Result<Function, Fault> {
        let kernel = Kernel::create(program, entry).map_err(|error| {
            Fault::new(
                Status::Compile,
                format!("there is no kernel `{entry}` ({error})"),
            )
        })?;
        let mut function = Function {
            kernel,
            images: Vec::new(),
            samplers: Vec::new(),
        };
        for (argument, index) in arguments.iter().zip(0..) {
            self.give(&mut function, index, argument)
                .map_err(|mut fault| {
                    fault.log = format!("argument {} of `{entry}` {}", index + 1, fault.log);
                    fault
                })?;
        }
        self.check_local_memory(&function.kernel, entry)?;
        Ok(function)
    }

    fn give(
        &self,
        function: &mut Function,
        index: u32,
        argument: &Bound<'_, Memory>,
    ) -> Result<(), Fault> {
        let kernel = &function.kernel;
        let set_bytes = |bytes: &[u8]| {
            // SAFETY: the pointer is valid for the size given, and the driver copies from it before returning.
            unsafe { set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()) }
                .map_err(ClError)
        };
        let set_handle = |handle: *mut c_void| set_bytes(&handle.expose_provenance().to_ne_bytes());
        let outcome = match argument {
            Bound::Bytes(bytes) => set_bytes(bytes),
            Bound::Owned(bytes) => set_bytes(bytes),
            Bound::Memory(memory) => set_handle(memory.get()),
            // SAFETY: only a size is handed over.
            Bound::Local(bytes) => unsafe { kernel.set_arg_local_buffer(index, *bytes) },
            Bound::Image(memory, shape) => {
                let image = self.image(shape)?;
                let outcome = set_handle(image.get());
                function.images.push(BoundImage {
                    image,
                    buffer: memory.associated_memobject()?,
                    start: memory.offset()?,
                    shape: (*shape).clone(),
                    staging: shape
                        .is_writable
                        .then(|| self.allocate(memory.size()?))
                        .transpose()?,
                });
                outcome
            }
            Bound::Sampler(sampler) => {
                let sampler = self.sampler(*sampler)?;
                let outcome = set_handle(sampler.get());
                function.samplers.push(sampler);
                outcome
            }
            Bound::Symbol(..) => {
                return Err(Fault::new(
                    Status::Runtime,
                    "is a symbol, which OpenCL lacks",
                ));
            }
        };
        outcome.map_err(|error| Fault::new(Status::Runtime, format!("has another type ({error})")))
    }

    fn image(&self, shape: &ImageShape) -> Result<Image, Fault> {
        let refuse = |cause: String| {
            let log = format!(
                "cannot be an image of {:?} pixels of {}: {cause}",
                shape.sizes, shape.pixel
            );
            Fault::new(Status::Limit, log)
        };
        let format =
            formats::format(shape).ok_or_else(|| refuse("OpenCL has no such format".into()))?;
        let description = formats::description(shape);
        // SAFETY: both structs outlive the call, and no host memory is handed over.
        let image = unsafe {
            Image::create(
                &self.context,
                CL_MEM_READ_WRITE,
                &raw const format,
                &raw const description,
                ptr::null_mut(),
            )
        };
        image.map_err(|error| refuse(error.to_string()))
    }

    fn sampler(&self, sampler: Sampler) -> Result<memory::Sampler, Fault> {
        let addressing = formats::addressing(sampler.addressing);
        let filter = formats::filter(sampler.filter);
        memory::Sampler::create(&self.context, sampler.normalized.into(), addressing, filter)
            .map_err(|error| {
                Fault::new(
                    Status::Runtime,
                    format!(
                        "cannot be such a sampler ({error}); one that repeats must be `normalized`"
                    ),
                )
            })
    }

    /// Begins to give a kernel's images the contents of their buffers.
    pub(super) fn fill_images(&self, function: &Function) -> Result<(), ClError> {
        for BoundImage {
            image,
            buffer,
            start,
            shape,
            ..
        } in &function.images
        {
            let origin = [0; 3];
            let region = formats::region(shape);
            // SAFETY: the buffer outlives the kernel's launches, both arrays have three sizes, the driver checks
            // the ranges, and the wait list is empty.
            let event = unsafe {
                enqueue_copy_buffer_to_image(
                    self.queue.get(),
                    *buffer,
                    image.get(),
                    *start,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    ptr::null(),
                )
            };
            drop(Event::new(event.map_err(ClError)?));
        }
        Ok(())
    }

    /// Begins to give the buffers what a kernel has left in their images.
    pub(super) fn keep_images(&self, function: &Function) -> Result<(), ClError> {
        for BoundImage {
            image,
            buffer,
            start,
            shape,
            staging,
        } in &function.images
        {
            let Some(staging) = staging else { continue };
            let origin = [0; 3];
            let region = formats::region(shape);
            // SAFETY: as in `fill_images`.
            let event = unsafe {
                enqueue_copy_image_to_buffer(
                    self.queue.get(),
                    image.get(),
                    staging.get(),
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    ptr::null(),
                )
            };
            drop(Event::new(event.map_err(ClError)?));
            self.copy_between((staging.get(), 0), (*buffer, *start), staging.size()?)?;
        }
        Ok(())
    }

    fn check_local_memory(&self, kernel: &Kernel, entry: &str) -> Result<(), Fault> {
        let needed = kernel.get_local_mem_size(self.device.id())?;
        let available = self.device.local_mem_size()?;
        if needed > available + Limits::DRIVER_BYTES {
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
        let mut event = ptr::null_mut();
        self.submit(kernel, global, local, Some(&mut event))?;
        let event = Event::new(event);
        self.queue.flush()?;
        Ok(event)
    }

    /// The same without an event, which on a GPU takes longer than a short kernel.
    pub(super) fn enqueue(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: &[usize],
    ) -> Result<(), Fault> {
        self.submit(kernel, global, local, None)
    }

    fn submit(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: &[usize],
        event: Option<&mut cl_event>,
    ) -> Result<(), Fault> {
        let shape = if local.len() == global.len() {
            local.as_ptr()
        } else {
            ptr::null()
        };
        let missing = ClError(codes::DLOPEN_FUNCTION_NOT_AVAILABLE);
        let runtime = cl3::load_library().as_ref().ok();
        // `global` has a size for each dimension, and so has `shape` unless it is null.
        let status = runtime.and_then(|runtime| {
            runtime.clEnqueueNDRangeKernel(
                self.queue.get(),
                kernel.get(),
                global.len() as u32,
                ptr::null(),
                global.as_ptr(),
                shape,
                0,
                ptr::null(),
                event.map_or(ptr::null_mut(), ptr::from_mut),
            )
        });
        match status.ok_or(missing)? {
            codes::CL_SUCCESS => Ok(()),
            error => Err(refused_launch(ClError(error), global, local)),
        }
    }
}

/// NVIDIA's and AMD's compilers, and not the launch, refuse a kernel with too much local memory.
fn is_beyond_limit(log: &str) -> bool {
    ["uses too much", "memory limit exceeded", "exceeds limit"]
        .iter()
        .any(|words| log.contains(words))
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
