//! Compiles, launches, times and verifies kernels in worker processes.
//!
//! No driver is ever loaded into the calling process, so a variant that hangs or crashes costs one worker.
//! By default a worker is the same executable, whose `main` must begin with [`serve_if_worker`].

mod api;
mod backend;
mod bench;
mod capture;
mod checks;
mod command;
mod cuda;
mod device;
mod disk;
mod element;
mod energy;
mod error;
mod fault;
mod fill;
mod image;
mod listing;
mod lock;
mod npy;
mod opencl;
mod outputs;
mod process;
mod protocol;
mod scratch;
mod serve;
mod signature;
mod stop;
mod timing;
mod wire;
mod worker;
mod workload;

pub use device::{Device, select_devices};
pub use error::DeviceError;
pub use listing::devices;
pub use process::WorkerCommand;
pub use serve::serve_if_worker;
pub use stop::Stop;

/// What the other crates of the same release of tunelab need. It can change with any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::api::Api;
    pub use crate::backend::{Backend, Batch, Bound, Comparison, Work};
    pub use crate::capture::{capture_file, tail};
    pub use crate::cuda::Nvrtc;
    pub use crate::disk::{compiler_folders, ensure_room};
    pub use crate::element::{Element, Scalar};
    pub use crate::energy::{Energy, Sensor};
    pub use crate::fault::{Fault, Refusal, Setback};
    pub use crate::fill::Fill;
    pub use crate::image::{ImageShape, Sampler};
    pub use crate::listing::devices_of;
    pub use crate::lock::{Resource, reserve};
    pub use crate::outputs::*;
    pub use crate::protocol::*;
    pub use crate::scratch::{Scratch, remove_abandoned_scratch};
    pub use crate::serve::serve_if_worker_with;
    pub use crate::signature::{KernelParameter, Passing, Resources, Signature};
    pub use crate::stop::any_of;
    pub use crate::timing::{Timing, ToBeat, launches_per_sample};
    pub use crate::worker::Worker;
    pub use crate::workload::*;
}
