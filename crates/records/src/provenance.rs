//! Where measurements come from.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tunelab_space::{Assignment, Limits};

use crate::defaults::is_default;

/// A device and its driver. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceIdentity {
    /// The model, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// The vendor, as the driver spells it.
    pub vendor: String,
    /// `GPU`, `CPU`, `accelerator` or `default`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The architecture, such as `SM9.0` or `gfx90a`.
    pub architecture: String,
    /// The driver's version.
    pub driver: String,
    /// The API through which it was used, such as `OpenCL`.
    pub backend: String,
}

impl fmt::Display for DeviceIdentity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() {
            formatter.write_str("an unnamed device")?;
        } else {
            formatter.write_str(&self.name)?;
        }
        if !self.driver.is_empty() {
            write!(formatter, " (driver {})", self.driver)?;
        }
        Ok(())
    }
}

/// What a launch uses of a device, as expressions of parameters and constants. It is empty if that is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The bytes of local memory, if any are declared.
    pub local_memory: Option<String>,
    /// For each stage, the sides of its work-group.
    pub work_groups: Vec<Vec<String>>,
}

impl Usage {
    /// Puts the two together.
    pub fn new(local_memory: Option<String>, work_groups: Vec<Vec<String>>) -> Self {
        Self {
            local_memory,
            work_groups,
        }
    }
}

/// How a problem's space follows from its size, as expressions. It is empty if that is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SizeRules {
    /// The size along each dimension.
    pub extents: Vec<String>,
    /// The constants that follow from earlier ones.
    pub derived: IndexMap<String, String>,
    /// What holds for every valid configuration.
    pub rules: Vec<String>,
}

/// What was measured, where, and by whom. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The kernel's name.
    #[serde(skip_serializing_if = "is_default")]
    pub kernel: String,
    /// The precision, such as `32`.
    #[serde(skip_serializing_if = "is_default")]
    pub precision: String,
    /// The problem's size along each of its dimensions.
    #[serde(skip_serializing_if = "is_default")]
    pub size: Vec<u64>,
    /// In a recording of many sizes, the parameters that say the size.
    #[serde(skip_serializing_if = "is_default")]
    pub size_columns: Vec<String>,
    /// Kernel Tuner's `problem_size`, where that holds expressions. It replays a cache only with the same ones.
    #[serde(skip_serializing_if = "is_default")]
    pub stated_size: Option<serde_json::Value>,
    /// The constants that the kernel was given.
    #[serde(skip_serializing_if = "is_default")]
    pub constants: Assignment,
    /// A hash of the kernel's sources.
    #[serde(skip_serializing_if = "is_default")]
    pub source_hash: String,
    /// The kernel's source, without the files that it includes.
    #[serde(skip_serializing_if = "is_default")]
    pub source: String,
    /// The space's constraints, as expressions of parameters and constants.
    #[serde(skip_serializing_if = "is_default")]
    pub constraints: Vec<String>,
    /// The configuration that the kernel has without tuning.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Assignment>,
    /// What the device can launch.
    #[serde(skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// The mean seconds until a compiler was ready.
    #[serde(skip_serializing_if = "is_default")]
    pub startup_s: f64,
    /// What the kernel's launches use.
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Usage,
    /// What tells whether a configuration is valid at another size.
    #[serde(skip_serializing_if = "is_default")]
    pub size_rules: SizeRules,
    /// The device.
    #[serde(skip_serializing_if = "is_default")]
    pub device: DeviceIdentity,
    /// The command that made the measurements.
    #[serde(skip_serializing_if = "is_default")]
    pub command: String,
    /// Whom to credit, and under which licence.
    #[serde(skip_serializing_if = "is_default")]
    pub credit: String,
    /// Whether the numbers were made up or modelled, not measured.
    #[serde(skip_serializing_if = "is_default")]
    pub synthetic: bool,
    /// Whether the measurements are known to cover only part of their space.
    #[serde(skip_serializing_if = "is_default")]
    pub partial: bool,
    /// Whether it is known that no outputs were checked.
    #[serde(skip_serializing_if = "is_default")]
    pub unverified: bool,
    /// Whether outputs were checked only against those of other variants.
    #[serde(skip_serializing_if = "is_default")]
    pub variants_agree: bool,
    /// What the device's cache held when a timed launch began.
    #[serde(skip_serializing_if = "is_default")]
    pub cache: Option<Cache>,
    /// The parameters that have no value in some configurations. Other tuners' formats write `None` there.
    #[serde(skip_serializing_if = "is_default")]
    pub conditional: Vec<String>,
}

/// The state of a device's cache when a timed launch begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cache {
    /// It holds as much of the kernel's buffers as it would in a loop of launches.
    Warm,
    /// It holds none of them.
    Cold,
}

impl fmt::Display for Cache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
