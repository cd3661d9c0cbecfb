//! Compiles, launches, times and verifies kernels in worker processes.
//!
//! No driver is ever loaded into the calling process, so a variant that hangs or crashes costs one worker.
//! By default a worker is the same executable, whose `main` must begin with [`serve_if_worker`].

#![cfg_attr(
    not(feature = "drivers"),
    allow(dead_code, reason = "only the drivers need some of it")
)]

mod api;
mod backend;
mod bench;
mod capture;
#[cfg(feature = "drivers")]
mod checks;
mod command;
#[cfg(feature = "drivers")]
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
#[cfg(feature = "drivers")]
mod opencl;
mod outputs;
mod pocl;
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

pub use api::Api;
pub use backend::{Backend, Batch, Bound, Comparison, Work};
pub use capture::{capture_file, tail};
#[cfg(feature = "drivers")]
pub use cuda::Nvrtc;
pub use device::{Device, select_devices};
pub use disk::{compiler_folders, ensure_room};
pub use element::{Element, Scalar};
pub use energy::{Energy, Sensor};
pub use error::DeviceError;
pub use fault::{Fault, Refusal, Setback};
pub use fill::Fill;
pub use image::{ImageShape, Sampler};
pub use listing::{devices, devices_of};
pub use lock::{Resource, reserve};
pub use outputs::*;
pub use process::WorkerCommand;
pub use protocol::*;
pub use scratch::{Scratch, remove_abandoned_scratch};
pub use serve::{serve_if_worker, serve_if_worker_with};
pub use signature::{KernelParameter, Passing, Resources, Signature};
pub use stop::{Stop, any_of};
pub use timing::{Timing, ToBeat, launches_per_sample};
pub use worker::Worker;
pub use workload::*;
