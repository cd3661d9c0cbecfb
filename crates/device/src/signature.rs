//! What a compiled kernel takes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::element::Element;

/// A kernel function and its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The function's name.
    pub entry: String,
    /// Each parameter, or `None` where the driver does not describe it.
    pub parameters: Vec<Option<KernelParameter>>,
    /// What it uses, if the compiler says.
    pub resources: Option<Resources>,
}

/// What a compiled kernel uses of a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    /// Those of each thread. OpenCL does not tell them, or the spills.
    pub registers: Option<usize>,
    /// What its code stores to memory for want of registers.
    pub spill_bytes: Option<usize>,
    /// The shared or local memory that its code declares.
    pub shared_bytes: usize,
}

/// One parameter of a kernel function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelParameter {
    /// Its name in the source, or nothing if that is not known.
    pub name: String,
    /// The name of its type, or of the type that it points to. It can be a typedef.
    pub type_name: String,
    /// How it is passed.
    pub passing: Passing,
    /// Whether it points to something that the kernel promises not to change.
    pub is_const: bool,
    /// The scalar or vector that `type_name` is known to be.
    pub element: Option<Element>,
    /// Its own size, from a compiler that resolves every type.
    pub bytes: Option<usize>,
}

/// How a kernel gets an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    /// By value.
    Value,
    /// As a pointer to global memory.
    Global,
    /// As a pointer to constant memory.
    Constant,
    /// As a pointer to local memory.
    Local,
    /// As an image.
    Image,
    /// As a sampler.
    Sampler,
}

impl fmt::Display for KernelParameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name, type_name, ..
        } = self;
        let constness = if self.is_const { "const " } else { "" };
        match self.passing {
            Passing::Global if name.is_empty() => write!(formatter, "{constness}{type_name}*"),
            _ if name.is_empty() => formatter.write_str(type_name),
            Passing::Value | Passing::Image | Passing::Sampler => {
                write!(formatter, "{type_name} {name}")
            }
            Passing::Global => write!(formatter, "global {constness}{type_name}* {name}"),
            Passing::Constant => write!(formatter, "constant {type_name}* {name}"),
            Passing::Local => write!(formatter, "local {constness}{type_name}* {name}"),
        }
    }
}
