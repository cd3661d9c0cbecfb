//! One of NVRTC's libraries, behind calls that are safe for the host's memory.
//!
//! A machine can have several versions, of which a GPU and its driver allow only some. So each is called through a
//! handle of its own.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::{fmt, ptr};

use itertools::Itertools;
use libloading::Library;
use tunelab_records::Status;

use super::calls::c_text;
use crate::fault::Fault;

type Handle = *mut c_void;
type Texts = *const *const c_char;
type SizeOf = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type BytesOf = unsafe extern "C" fn(Handle, *mut c_char) -> c_int;

macro_rules! compiler {
    ($($field:ident = $symbol:literal: $kind:ty,)*) => {
        /// A library that is loaded, with its functions as `nvrtc.h` declares them.
        pub(super) struct Compiler {
            $($field: $kind,)*
            _library: Library,
        }

        impl Compiler {
            /// Gives `None` unless the system's loader finds a library there.
            pub(super) fn load(path: &Path) -> Option<Self> {
                // SAFETY: it is made to be loaded at run time, and outlives the functions that are taken from it.
                unsafe {
                    let library = Library::new(path).ok()?;
                    Some(Self {
                        $($field: *library.get($symbol).ok()?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

compiler! {
    version = "nvrtcVersion": unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int,
    count_architectures = "nvrtcGetNumSupportedArchs": unsafe extern "C" fn(*mut c_int) -> c_int,
    architectures = "nvrtcGetSupportedArchs": unsafe extern "C" fn(*mut c_int) -> c_int,
    describe = "nvrtcGetErrorString": unsafe extern "C" fn(c_int) -> *const c_char,
    create = "nvrtcCreateProgram": unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Texts, Texts) -> c_int,
    destroy = "nvrtcDestroyProgram": unsafe extern "C" fn(*mut Handle) -> c_int,
    add_name = "nvrtcAddNameExpression": unsafe extern "C" fn(Handle, *const c_char) -> c_int,
    compile = "nvrtcCompileProgram": unsafe extern "C" fn(Handle, c_int, Texts) -> c_int,
    lowered_name = "nvrtcGetLoweredName": unsafe extern "C" fn(Handle, *const c_char, *mut *const c_char) -> c_int,
    log_size = "nvrtcGetProgramLogSize": SizeOf,
    log = "nvrtcGetProgramLog": BytesOf,
    cubin_size = "nvrtcGetCUBINSize": SizeOf,
    cubin = "nvrtcGetCUBIN": BytesOf,
}

/// Loads a library for good, so that whoever asks for it by name later gets this one.
pub(super) fn preload(path: &Path) {
    // SAFETY: it is one of NVIDIA's libraries, which are made to be loaded at run time.
    std::mem::forget(unsafe { Library::new(path) }.ok());
}

impl Compiler {
    pub(super) fn version(&self) -> (i32, i32) {
        let mut major = 0;
        let mut minor = 0;
        // SAFETY: each pointer is to one integer.
        unsafe { (self.version)(&raw mut major, &raw mut minor) };
        (major, minor)
    }

    /// The compute capabilities that it compiles for, such as 90, from the oldest on.
    pub(super) fn architectures(&self) -> Vec<i32> {
        let mut count = 0;
        // SAFETY: the first pointer is to one integer, and the second to as many as NVRTC has named.
        unsafe {
            (self.count_architectures)(&raw mut count);
            let mut architectures = vec![0; count as usize];
            (self.architectures)(architectures.as_mut_ptr());
            architectures
        }
    }

    pub(super) fn program(&self, text: &str) -> Result<Program<'_>, Fault> {
        let text = c_text(text)?;
        let mut handle = ptr::null_mut();
        // SAFETY: both texts end in a null and are copied, and there are no headers.
        self.succeeded(unsafe {
            (self.create)(
                &raw mut handle,
                text.as_ptr(),
                c"source.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            )
        })?;
        Ok(Program {
            compiler: self,
            handle,
        })
    }

    fn succeeded(&self, outcome: c_int) -> Result<(), Fault> {
        if outcome == 0 {
            return Ok(());
        }
        // SAFETY: NVRTC has a static text for every number.
        let error = unsafe { CStr::from_ptr((self.describe)(outcome)) }.to_string_lossy();
        Err(Fault::new(
            Status::Compile,
            format!("NVRTC reported {error}"),
        ))
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.version();
        write!(formatter, "NVRTC {major}.{minor}")
    }
}

pub(super) struct Program<'a> {
    compiler: &'a Compiler,
    handle: Handle,
}

impl Program<'_> {
    /// Has the compiler instantiate what an expression names, and note its name in the machine code.
    pub(super) fn ask_for(&self, expression: &str) -> Result<(), Fault> {
        let expression = c_text(expression)?;
        // SAFETY: the program is live, and the text ends in a null and is copied.
        self.compiler
            .succeeded(unsafe { (self.compiler.add_name)(self.handle, expression.as_ptr()) })
    }

    pub(super) fn compile(&self, options: &[String]) -> Result<(), Fault> {
        let texts: Vec<CString> = options.iter().map(|option| c_text(option)).try_collect()?;
        let pointers = texts.iter().map(|text| text.as_ptr()).collect_vec();
        let count = pointers.len() as c_int;
        // SAFETY: the program is live, and there are so many texts that outlive the call.
        self.compiler
            .succeeded(unsafe { (self.compiler.compile)(self.handle, count, pointers.as_ptr()) })
    }

    pub(super) fn lowered_name(&self, expression: &str) -> Result<String, Fault> {
        let expression = c_text(expression)?;
        let mut name = ptr::null();
        // SAFETY: on success `name` is a text that ends in a null and lives as long as the program.
        unsafe {
            let outcome =
                (self.compiler.lowered_name)(self.handle, expression.as_ptr(), &raw mut name);
            self.compiler.succeeded(outcome)?;
            Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }

    pub(super) fn log(&self) -> Result<String, Fault> {
        let bytes = self.product(self.compiler.log_size, self.compiler.log)?;
        // The assembler's errors come after a null.
        Ok(String::from_utf8_lossy(&bytes).replace('\0', ""))
    }

    pub(super) fn cubin(&self) -> Result<Vec<u8>, Fault> {
        self.product(self.compiler.cubin_size, self.compiler.cubin)
    }

    fn product(&self, size_of: SizeOf, bytes_of: BytesOf) -> Result<Vec<u8>, Fault> {
        let mut size = 0;
        // SAFETY: the program is live, and the pointer is to one size.
        let code = unsafe { size_of(self.handle, &raw mut size) };
        self.compiler.succeeded(code)?;
        let mut bytes = vec![0u8; size];
        if size > 0 {
            // SAFETY: there is room for as many bytes as NVRTC has just named.
            let code = unsafe { bytes_of(self.handle, bytes.as_mut_ptr().cast()) };
            self.compiler.succeeded(code)?;
        }
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once, and nothing borrowed from it is left.
        unsafe { (self.compiler.destroy)(&raw mut self.handle) };
    }
}
