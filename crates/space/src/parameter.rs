//! A named list of values.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::Value;

/// A tunable parameter: a name and its distinct values, in the order given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct Parameter {
    name: String,
    values: Vec<Value>,
    positions: IndexSet<Value, FxBuildHasher>,
}

impl Parameter {
    /// Makes a parameter. A repeated value counts once.
    pub fn new(
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        let positions: IndexSet<Value, _> = values.into_iter().map(Into::into).collect();
        Self {
            name: name.into(),
            values: positions.iter().cloned().collect(),
            positions,
        }
    }

    /// The parameter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that a configuration's positions refer to.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Where `value` stands in [`values`](Self::values).
    pub fn position(&self, value: &Value) -> Option<u32> {
        self.positions
            .get_index_of(value)
            .map(|position| position as u32)
    }
}

#[derive(Serialize, Deserialize)]
struct Listed {
    name: String,
    values: Vec<Value>,
}

impl From<Listed> for Parameter {
    fn from(listed: Listed) -> Self {
        Self::new(listed.name, listed.values)
    }
}

impl From<Parameter> for Listed {
    fn from(parameter: Parameter) -> Self {
        Self {
            name: parameter.name,
            values: parameter.values,
        }
    }
}
