//! Faults that are not a variant's.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Why work on a device cannot go on.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum DeviceError {
    /// The program was built without any back end.
    #[error(
        "this program cannot run kernels, since it was built without tunelab's feature `drivers`"
    )]
    NoDrivers,
    /// There is no OpenCL library, platform or device.
    #[error(
        "no OpenCL device was found. Install an OpenCL loader and your GPU's driver, or for the CPU, PoCL \
         (Debian and Ubuntu: `apt install ocl-icd-opencl-dev pocl-opencl-icd`)"
    )]
    NoPlatform,
    /// The driver, a device or the compiler of CUDA is missing. The text says which, and how to get it.
    #[error("CUDA cannot be used: {0}")]
    NoCuda(String),
    /// Energy is asked for, and the device's cannot be read.
    #[error("energy cannot be measured: {0}")]
    NoSensor(String),
    /// The devices asked for do not exist, or do not belong together.
    #[error("{0}")]
    Selection(String),
    /// The problem cannot be run whatever the variant, as when its reference does not compile.
    #[error("{0}")]
    Problem(String),
    /// A worker process cannot be started or understood.
    #[error("{0}")]
    Worker(String),
    /// The driver gives this process no context on the device.
    #[error("{0}; if the device allows one process at a time, another has it")]
    Occupied(String),
    /// [`Stop::request`](crate::Stop::request) was called.
    #[error("stopped")]
    Stopped,
    /// A variant failed while the disk that holds this folder was full, so the failure is not held against it.
    #[error(
        "the disk is full: there is no space left for {}. Make room, or point TMPDIR or the driver's cache \
         elsewhere; the same command then goes on",
        .0.display()
    )]
    DiskFull(PathBuf),
}
