//! A space as it was declared, less its closures.

use serde::{Deserialize, Serialize};

use crate::limits::Limits;
use crate::parameter::Parameter;
use crate::value::Assignment;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Declaration {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) constants: Assignment,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) activations: Vec<Condition>,
    pub(crate) constraints: Vec<String>,
    pub(crate) ignored: Vec<Assignment>,
    pub(crate) local_memory: Vec<String>,
    pub(crate) work_groups: Vec<Vec<String>>,
    pub(crate) limits: Limits,
    pub(crate) is_narrowed: bool,
}

/// A parameter that has an effect, or a value, only where an expression holds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub(crate) parameter: String,
    pub(crate) expression: String,
}
