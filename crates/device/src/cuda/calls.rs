//! The driver, behind calls that are safe for the host's memory.
//!
//! cudarc panics if it is called without its library. So each call hangs on a value that exists only once the
//! library has been found. All work goes to the default stream, or into a graph, and so is done in order.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::rc::Rc;

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self, CUresult};
pub(super) use cudarc::driver::sys::{
    CUdevice_attribute as DeviceAttribute, CUfunction_attribute as FunctionAttribute,
};
use itertools::Itertools;
use tunelab_records::Status;

use crate::fault::Fault;

const DEFAULT_STREAM: sys::CUstream = ptr::null_mut();

thread_local! {
    /// Where kernels and copies go. It is another than the default one only while a graph is captured.
    static STREAM: Cell<sys::CUstream> = const { Cell::new(DEFAULT_STREAM) };
}

/// Most errors stick to the context, so that every later call fails too.
impl From<DriverError> for Fault {
    fn from(error: DriverError) -> Self {
        let meaning = error.error_string().unwrap_or_default().to_string_lossy();
        let log = format!("the driver reported {:?} ({meaning})", error.0);
        match error.0 {
            CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => Self::new(Status::Limit, log),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::spoiling(Status::Limit, log),
            CUresult::CUDA_ERROR_LAUNCH_TIMEOUT => Self::spoiling(Status::Timeout, log),
            _ => Self::spoiling(Status::Runtime, log),
        }
    }
}

pub(super) fn c_text(text: &str) -> Result<CString, Fault> {
    CString::new(text)
        .map_err(|_| Fault::new(Status::Compile, "error: a text holds a null character"))
}

/// The driver's library, once it is initialised.
#[derive(Clone, Copy)]
pub(super) struct Driver(());

impl Driver {
    /// Gives `None` if there is no library.
    pub(super) fn load() -> Option<Result<Self, Fault>> {
        // SAFETY: the library is made to be loaded at run time.
        let is_present = unsafe { sys::is_culib_present() };
        is_present.then(|| Ok(driver::init().map(Self)?))
    }

    /// The newest version of CUDA that it supports.
    pub(super) fn version(self) -> Result<(i32, i32), Fault> {
        let mut version = 0;
        // SAFETY: the pointer is to one integer.
        unsafe { sys::cuDriverGetVersion(&raw mut version) }.result()?;
        Ok((version / 1000, version % 1000 / 10))
    }

    pub(super) fn count(self) -> Result<usize, Fault> {
        Ok(driver::device::get_count()? as usize)
    }

    pub(super) fn gpu(self, index: usize) -> Result<Gpu, Fault> {
        Ok(Gpu(driver::device::get(index as c_int)?))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Gpu(sys::CUdevice);

impl Gpu {
    pub(super) fn name(self) -> Result<String, Fault> {
        Ok(driver::device::get_name(self.0)?)
    }

    pub(super) fn uuid(self) -> Result<[u8; 16], Fault> {
        Ok(bytemuck::cast(driver::device::get_uuid(self.0)?.bytes))
    }

    pub(super) fn attribute(self, attribute: DeviceAttribute) -> Result<u64, Fault> {
        // SAFETY: the handle is the driver's own.
        Ok(unsafe { driver::device::get_attribute(self.0, attribute) }? as u64)
    }
}

/// A device's context, which is this thread's until the process ends.
pub(super) struct Context(Gpu);

impl Context {
    pub(super) fn open(index: usize) -> Result<Self, Fault> {
        let gone = || Fault::spoiling(Status::Runtime, "the driver is gone");
        let gpu = Driver::load().ok_or_else(gone)??.gpu(index)?;
        // SAFETY: the handle is the driver's own, and the context is never released.
        unsafe { driver::ctx::set_current(driver::primary_ctx::retain(gpu.0)?) }?;
        Ok(Self(gpu))
    }

    pub(super) fn total_memory(&self) -> Result<usize, Fault> {
        // SAFETY: the handle is the driver's own.
        Ok(unsafe { driver::device::total_mem(self.0.0) }?)
    }

    pub(super) fn allocate(&self, bytes: usize) -> Result<Memory, Fault> {
        // SAFETY: the memory is only ever read as bytes.
        let address = unsafe { driver::malloc_sync(bytes) }?;
        Ok(Memory {
            address,
            bytes,
            _owner: Owner::Allocation(Rc::new(Allocation(address))),
        })
    }

    pub(super) fn upload(&self, bytes: &[u8]) -> Result<Memory, Fault> {
        let memory = self.allocate(bytes.len())?;
        memory.write(0, bytes)?;
        Ok(memory)
    }

    /// Makes a graph of the kernels and copies that `work` begins, unless the driver cannot.
    pub(super) fn capture(&self, work: &dyn Fn() -> Result<(), Fault>) -> Option<Graph> {
        let mut graph = ptr::null_mut();
        let mut executable = ptr::null_mut();
        // SAFETY: the stream and the graph are live until they are destroyed here, and no call uses them later.
        unsafe {
            sys::culib()
                .get::<*const c_void>("cuGraphInstantiateWithFlags")
                .ok()?;
            let stream = driver::stream::create(driver::stream::StreamKind::NonBlocking).ok()?;
            let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            STREAM.set(stream);
            let is_captured =
                sys::cuStreamBeginCapture_v2(stream, mode).result().is_ok() && work().is_ok();
            STREAM.set(DEFAULT_STREAM);
            let has_ended = sys::cuStreamEndCapture(stream, &raw mut graph)
                .result()
                .is_ok();
            let is_ready = is_captured
                && has_ended
                && sys::cuGraphInstantiateWithFlags(&raw mut executable, graph, 0)
                    .result()
                    .is_ok();
            if has_ended {
                sys::cuGraphDestroy(graph).result().ok();
            }
            driver::stream::destroy(stream).ok();
            is_ready.then(|| Graph(executable))
        }
    }

    pub(super) fn load(&self, cubin: &[u8]) -> Result<Library, Fault> {
        // SAFETY: the image is what NVRTC made, and holds its own length. The driver copies it.
        let module = unsafe { driver::module::load_data(cubin.as_ptr().cast()) }?;
        Ok(Library(Rc::new(LoadedModule(module))))
    }

    pub(super) fn event(&self) -> Result<Event, Fault> {
        let flags = sys::CUevent_flags::CU_EVENT_DEFAULT;
        Ok(Event(driver::event::create(flags)?))
    }

    pub(super) fn finish(&self) -> Result<(), Fault> {
        Ok(driver::ctx::synchronize()?)
    }
}

/// Kernels and copies that are launched as one. Their modules and buffers must outlive it.
pub(super) struct Graph(sys::CUgraphExec);

impl Graph {
    pub(super) fn launch(&self) -> Result<(), Fault> {
        // SAFETY: the graph is live.
        Ok(unsafe { sys::cuGraphLaunch(self.0, DEFAULT_STREAM) }.result()?)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once, and the driver lets a launch end first.
        unsafe { sys::cuGraphExecDestroy(self.0) }.result().ok();
    }
}

struct Allocation(sys::CUdeviceptr);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and the driver waits for the work that uses it.
        unsafe { driver::free_sync(self.0) }.ok();
    }
}

/// What keeps memory alive.
#[derive(Clone)]
#[expect(dead_code, reason = "they are held only to be dropped")]
enum Owner {
    Allocation(Rc<Allocation>),
    Library(Library),
}

/// A stretch of the device's memory.
#[derive(Clone)]
pub(crate) struct Memory {
    address: sys::CUdeviceptr,
    bytes: usize,
    _owner: Owner,
}

impl Memory {
    pub(super) fn address(&self) -> u64 {
        self.address
    }

    pub(super) fn part(&self, start: usize, bytes: usize) -> Result<Self, Fault> {
        if start.saturating_add(bytes) > self.bytes {
            let log = format!("{bytes} bytes from {start} on do not fit in {}", self.bytes);
            return Err(Fault::new(Status::Runtime, log));
        }
        Ok(Self {
            address: self.address + start as u64,
            bytes,
            ..self.clone()
        })
    }

    pub(super) fn write(&self, start: usize, bytes: &[u8]) -> Result<(), Fault> {
        let target = self.part(start, bytes.len())?;
        // SAFETY: the range is live, and the call returns only when it has read `bytes`.
        Ok(unsafe { driver::memcpy_htod_sync(target.address, bytes) }?)
    }

    pub(super) fn read(&self, start: usize, length: usize) -> Result<Vec<u8>, Fault> {
        let source = self.part(start, length)?;
        let mut bytes = vec![0; length];
        // SAFETY: the range is live, and the call returns only when it has filled `bytes`.
        unsafe { driver::memcpy_dtoh_sync(&mut bytes, source.address) }?;
        Ok(bytes)
    }

    /// Begins to copy all of it to the beginning of `other`.
    pub(super) fn copy_to(&self, other: &Self) -> Result<(), Fault> {
        let target = other.part(0, self.bytes)?;
        // SAFETY: both ranges are live, and freeing either waits for the copy.
        unsafe {
            driver::memcpy_dtod_async(target.address, self.address, self.bytes, STREAM.get())
        }?;
        Ok(())
    }
}

struct LoadedModule(sys::CUmodule);

impl Drop for LoadedModule {
    fn drop(&mut self) {
        // SAFETY: it is unloaded once, when no kernel or variable of it is held any more.
        unsafe { driver::module::unload(self.0) }.ok();
    }
}

/// Machine code on the device.
#[derive(Clone)]
pub(super) struct Library(Rc<LoadedModule>);

impl Library {
    pub(super) fn kernel(&self, lowered_name: &str) -> Result<Kernel, Fault> {
        // SAFETY: the module is live.
        let handle = unsafe { driver::module::get_function(self.0.0, c_text(lowered_name)?) }?;
        Ok(Kernel {
            handle,
            _library: self.clone(),
        })
    }

    pub(super) fn variable(&self, lowered_name: &str) -> Result<Memory, Fault> {
        // SAFETY: the module is live.
        let (address, bytes) =
            unsafe { driver::module::get_global(self.0.0, c_text(lowered_name)?) }?;
        Ok(Memory {
            address,
            bytes,
            _owner: Owner::Library(self.clone()),
        })
    }
}

/// The sizes of one launch.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) shared_bytes: u32,
}

pub(super) struct Kernel {
    handle: sys::CUfunction,
    _library: Library,
}

impl Kernel {
    pub(super) fn attribute(&self, attribute: FunctionAttribute) -> Result<usize, Fault> {
        // SAFETY: the function's module is live.
        Ok(unsafe { driver::function::get_function_attribute(self.handle, attribute) }? as usize)
    }

    pub(super) fn set(&self, attribute: FunctionAttribute, value: i32) -> Result<(), Fault> {
        // SAFETY: the function's module is live.
        Ok(unsafe { driver::function::set_function_attribute(self.handle, attribute, value) }?)
    }

    /// Starts it with the bytes of each argument, which must have been held against its signature.
    pub(super) fn start(&self, shape: Shape, arguments: &[Vec<u8>]) -> Result<(), Fault> {
        let pointer = |bytes: &Vec<u8>| bytes.as_ptr().cast_mut().cast::<c_void>();
        let mut pointers = arguments.iter().map(pointer).collect_vec();
        // SAFETY: the driver reads one pointer for each parameter, and that parameter's size from it, before it
        // returns. No variant gets here whose arguments differ from its signature in number or size.
        unsafe {
            driver::launch_kernel(
                self.handle,
                shape.grid.into(),
                shape.block.into(),
                shape.shared_bytes,
                STREAM.get(),
                &mut pointers,
            )
        }?;
        Ok(())
    }
}

/// A moment on the device's clock. It lives as long as the process.
pub(super) struct Event(sys::CUevent);

impl Event {
    pub(super) fn record(&self) -> Result<(), Fault> {
        // SAFETY: the event is never destroyed.
        Ok(unsafe { driver::event::record(self.0, DEFAULT_STREAM) }?)
    }

    /// Waits for this moment, and gives its milliseconds after `earlier`.
    pub(super) fn wait_since(&self, earlier: &Self) -> Result<f64, Fault> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;
        let mut milliseconds = 0.0;
        // SAFETY: the events are never destroyed, and the type is that in `cuda.h`. cudarc's own wrapper calls
        // a successor that drivers before CUDA 12.8 lack.
        unsafe {
            driver::event::synchronize(self.0)?;
            let elapsed = sys::culib()
                .get::<Elapsed>("cuEventElapsedTime")
                .map_err(|error| Fault::spoiling(Status::Runtime, error.to_string()))?;
            elapsed(&raw mut milliseconds, earlier.0, self.0).result()?;
        }
        Ok(milliseconds.into())
    }
}
