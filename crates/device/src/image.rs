//! OpenCL's images and samplers.

use serde::{Deserialize, Serialize};

use crate::element::Element;

/// How a buffer's contents look as an image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageShape {
    /// The pixels along each of one to three dimensions.
    pub sizes: Vec<usize>,
    /// The type of a pixel, with one, two or four channels.
    pub pixel: Element,
    /// Whether a kernel sees integer channels as floats from 0, or from -1, to 1.
    pub normalized: bool,
    /// Whether the kernel may write to it.
    pub is_writable: bool,
}

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampler {
    /// Whether coordinates go from 0 to 1.
    pub normalized: bool,
    /// What lies beyond the edges.
    pub addressing: Addressing,
    /// What lies between the pixels.
    pub filter: Filter,
}

/// What lies beyond an image's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are those of OpenCL")]
pub enum Addressing {
    None,
    #[default]
    Clamp,
    ClampToEdge,
    Repeat,
    MirroredRepeat,
}

/// What lies between an image's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are those of OpenCL")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}
