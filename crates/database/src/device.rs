//! Devices, and the layers that group them.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::is_default;

/// A device, as OpenCL describes it. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Device {
    /// `GPU`, `CPU` or `accelerator`.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: String,
    /// The vendor, such as `NVIDIA`.
    #[serde(skip_serializing_if = "is_default")]
    pub vendor: String,
    /// The architecture, such as `SM9.0` or `gfx90a`.
    #[serde(skip_serializing_if = "is_default")]
    pub architecture: String,
    /// The model, such as `NVIDIA H100 80GB HBM3`.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
}

/// How closely an answer matches a device. A lookup tries the layers in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Layer {
    /// The same model.
    Device,
    /// Other devices of the architecture.
    Architecture,
    /// The vendor's other devices of this type.
    Vendor,
    /// All devices.
    Global,
}

impl fmt::Display for Layer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The devices that one answer is for. The fields below its layer are empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Scope {
    pub(crate) device: Device,
    pub(crate) layer: Layer,
}

impl Device {
    /// This device, with the fields of `other` where its own are empty.
    pub fn or(self, other: Self) -> Self {
        let either = |own: String, others| if own.is_empty() { others } else { own };
        Self {
            kind: either(self.kind, other.kind),
            vendor: either(self.vendor, other.vendor),
            architecture: either(self.architecture, other.architecture),
            name: either(self.name, other.name),
        }
    }

    /// The device's own scope and each wider one that enough is known for.
    pub(crate) fn scopes(&self) -> Vec<Scope> {
        let architecture = Self {
            name: String::new(),
            ..self.clone()
        };
        let vendor = Self {
            architecture: String::new(),
            ..architecture.clone()
        };
        let mut scopes = vec![Scope {
            device: self.clone(),
            layer: Layer::Device,
        }];
        if !self.architecture.is_empty() {
            scopes.push(Scope {
                device: architecture,
                layer: Layer::Architecture,
            });
        }
        if !self.vendor.is_empty() {
            scopes.push(Scope {
                device: vendor,
                layer: Layer::Vendor,
            });
        }
        scopes.push(Scope {
            device: Self::default(),
            layer: Layer::Global,
        });
        scopes
    }

    pub(crate) fn fields(&self) -> [&str; 4] {
        [&self.kind, &self.vendor, &self.architecture, &self.name]
    }

    fn family(&self) -> String {
        [&self.vendor, &self.kind, &self.architecture]
            .into_iter()
            .filter(|field| !field.is_empty())
            .join(" ")
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.is_empty() {
            "an unnamed device"
        } else {
            &self.name
        };
        formatter.write_str(name)?;
        let family = self.family();
        if family.is_empty() {
            Ok(())
        } else {
            write!(formatter, " ({family})")
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.layer {
            Layer::Device => self.device.fmt(formatter),
            Layer::Global => formatter.write_str("any device"),
            _ => write!(formatter, "any {}", self.device.family()),
        }
    }
}
