//! The driver and NVRTC, behind calls that are safe for the host's memory.
//!
//! cudarc panics if it is called without its library. So each call hangs on a value that exists only once the
//! library has been found. All work goes to the default stream, and so is done in order.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;
use std::rc::Rc;

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self, CUresult};
pub(super) use cudarc::driver::sys::{
    CUdevice_attribute as DeviceAttribute, CUfunction_attribute as FunctionAttribute,
};
use cudarc::nvrtc::sys::{self as nvrtc, nvrtcResult};
use itertools::Itertools;
use tunelab_records::Status;

use crate::fault::Fault;

const DEFAULT_STREAM: sys::CUstream = ptr::null_mut();

/// Most errors stick to the context, so that every later call fails too.
impl From<DriverError> for Fault {
    fn from(error: DriverError) -> Self {
        let meaning = error.error_string().unwrap_or_default().to_string_lossy();
        let log = format!("the driver reported {:?} ({meaning})", error.0);
        match error.0 {
            CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => Self::new(Status::Limit, log),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::spoiling(Status::Limit, log),
            _ => Self::spoiling(Status::Runtime, log),
        }
    }
}

fn c_text(text: &str) -> Result<CString, Fault> {
    CString::new(text)
        .map_err(|_| Fault::new(Status::Compile, "error: a text holds a null character"))
}

/// Loads a library for good, so that whoever asks for it by name later gets this one.
pub(super) fn preload(path: &Path) -> bool {
    // SAFETY: it is one of NVIDIA's libraries, which are made to be loaded at run time.
    let library = unsafe { libloading::Library::new(path) };
    library.map(std::mem::forget).is_ok()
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
            driver::memcpy_dtod_async(target.address, self.address, self.bytes, DEFAULT_STREAM)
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
                DEFAULT_STREAM,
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

/// NVRTC's library, once it is loaded.
#[derive(Clone, Copy)]
pub(super) struct Compiler(());

impl Compiler {
    /// Gives `None` unless the system's loader finds the library, or it has been preloaded.
    pub(super) fn load() -> Option<Self> {
        // SAFETY: the library is made to be loaded at run time.
        unsafe { nvrtc::is_culib_present() }.then_some(Self(()))
    }

    pub(super) fn version(self) -> (i32, i32) {
        let mut major = 0;
        let mut minor = 0;
        // SAFETY: each pointer is to one integer.
        unsafe { nvrtc::nvrtcVersion(&raw mut major, &raw mut minor) };
        (major, minor)
    }

    pub(super) fn program(self, text: &str) -> Result<Program, Fault> {
        let text = c_text(text)?;
        let mut handle = ptr::null_mut();
        // SAFETY: both texts end in a null and are copied, and there are no headers.
        succeeded(unsafe {
            nvrtc::nvrtcCreateProgram(
                &raw mut handle,
                text.as_ptr(),
                c"source.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            )
        })?;
        Ok(Program(handle))
    }
}

fn succeeded(outcome: nvrtcResult) -> Result<(), Fault> {
    match outcome {
        nvrtcResult::NVRTC_SUCCESS => Ok(()),
        error => Err(Fault::new(
            Status::Compile,
            format!("NVRTC reported {error:?}"),
        )),
    }
}

pub(super) struct Program(nvrtc::nvrtcProgram);

type SizeOf = unsafe fn(nvrtc::nvrtcProgram, *mut usize) -> nvrtcResult;
type BytesOf = unsafe fn(nvrtc::nvrtcProgram, *mut c_char) -> nvrtcResult;

impl Program {
    /// Has the compiler instantiate what an expression names, and note its name in the machine code.
    pub(super) fn ask_for(&self, expression: &str) -> Result<(), Fault> {
        let expression = c_text(expression)?;
        // SAFETY: the program is live, and the text ends in a null and is copied.
        succeeded(unsafe { nvrtc::nvrtcAddNameExpression(self.0, expression.as_ptr()) })
    }

    pub(super) fn compile(&self, options: &[String]) -> Result<(), Fault> {
        let texts: Vec<CString> = options.iter().map(|option| c_text(option)).try_collect()?;
        let pointers = texts.iter().map(|text| text.as_ptr()).collect_vec();
        let count = pointers.len() as c_int;
        // SAFETY: the program is live, and there are so many texts that outlive the call.
        succeeded(unsafe { nvrtc::nvrtcCompileProgram(self.0, count, pointers.as_ptr()) })
    }

    pub(super) fn lowered_name(&self, expression: &str) -> Result<String, Fault> {
        let expression = c_text(expression)?;
        let mut name = ptr::null();
        // SAFETY: on success `name` is a text that ends in a null and lives as long as the program.
        unsafe {
            succeeded(nvrtc::nvrtcGetLoweredName(
                self.0,
                expression.as_ptr(),
                &raw mut name,
            ))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }

    pub(super) fn log(&self) -> Result<String, Fault> {
        let bytes = self.product(nvrtc::nvrtcGetProgramLogSize, nvrtc::nvrtcGetProgramLog)?;
        // The assembler's errors come after a null.
        Ok(String::from_utf8_lossy(&bytes).replace('\0', ""))
    }

    pub(super) fn cubin(&self) -> Result<Vec<u8>, Fault> {
        self.product(nvrtc::nvrtcGetCUBINSize, nvrtc::nvrtcGetCUBIN)
    }

    fn product(&self, size_of: SizeOf, bytes_of: BytesOf) -> Result<Vec<u8>, Fault> {
        let mut size = 0;
        // SAFETY: the program is live, and the pointer is to one size.
        succeeded(unsafe { size_of(self.0, &raw mut size) })?;
        let mut bytes = vec![0u8; size];
        if size > 0 {
            // SAFETY: there is room for as many bytes as NVRTC has just named.
            succeeded(unsafe { bytes_of(self.0, bytes.as_mut_ptr().cast()) })?;
        }
        Ok(bytes)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once, and nothing borrowed from it is left.
        unsafe { nvrtc::nvrtcDestroyProgram(&raw mut self.0) };
    }
}
