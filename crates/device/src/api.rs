//! The APIs that there are back ends for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::DeviceError;

/// An API for accelerators.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Api {
    /// OpenCL, whose driver compiles.
    #[default]
    OpenCl,
    /// CUDA, with NVRTC as its compiler.
    Cuda,
}

impl Api {
    /// Every API.
    pub const ALL: [Self; 2] = [Self::OpenCl, Self::Cuda];

    /// What a device's identity calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenCl => "OpenCL",
            Self::Cuda => "CUDA",
        }
    }
}

impl FromStr for Api {
    type Err = DeviceError;

    fn from_str(name: &str) -> Result<Self, DeviceError> {
        let found = Self::ALL.into_iter().find(|api| api.name() == name);
        found.ok_or_else(|| {
            DeviceError::Selection(format!("this tunelab has no back end for `{name}`"))
        })
    }
}

impl fmt::Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
