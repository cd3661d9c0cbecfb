//! What a compiled kernel takes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A kernel function and its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The function's name.
    pub entry: String,
    /// Each parameter, or `None` where the driver does not describe it.
    pub parameters: Vec<Option<KernelParameter>>,
}

/// One parameter of a kernel function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelParameter {
    /// Its name in the source.
    pub name: String,
    /// The name of its type, or of the type that it points to. It can be a typedef.
    pub type_name: String,
    /// How it is passed.
    pub passing: Passing,
    /// Whether it points to something that the kernel promises not to change.
    pub is_const: bool,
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
    /// As an object of the driver, such as an image or a sampler.
    Handle,
}

impl fmt::Display for KernelParameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name, type_name, ..
        } = self;
        let constness = if self.is_const { "const " } else { "" };
        match self.passing {
            Passing::Value | Passing::Handle => write!(formatter, "{type_name} {name}"),
            Passing::Global => write!(formatter, "global {constness}{type_name}* {name}"),
            Passing::Constant => write!(formatter, "constant {type_name}* {name}"),
            Passing::Local => write!(formatter, "local {constness}{type_name}* {name}"),
        }
    }
}
