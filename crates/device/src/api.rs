//! The APIs that there are back ends for.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An API for accelerators, and with it the language of its kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Api {
    /// OpenCL, whose driver compiles.
    #[default]
    OpenCl,
    /// CUDA, with NVRTC as its compiler.
    Cuda,
}

impl Api {
    /// What a device's identity calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenCl => "OpenCL",
            Self::Cuda => "CUDA",
        }
    }

    /// The API with this [`name`](Self::name), or else the default.
    pub fn named(name: &str) -> Self {
        if name == Self::Cuda.name() {
            Self::Cuda
        } else {
            Self::OpenCl
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
