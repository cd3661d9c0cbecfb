//! The values that parameters take.

use std::fmt;

use itertools::Itertools;
use ordered_float::OrderedFloat;
use serde::{Deserialize, Serialize};

/// One value for each parameter of a table.
pub(crate) type Values = Vec<Value>;

/// A parameter's value: a number, a truth value or a string. It displays as the kernel is to get it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Value(pub(crate) ValueKind);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, a bool or a string")]
pub(crate) enum ValueKind {
    Int(i64),
    Bool(bool),
    Float(#[serde(with = "Float")] OrderedFloat<f64>),
    Str(Box<str>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OrderedFloat<f64>")]
struct Float(f64);

impl Value {
    /// The value of an integer or a bool.
    pub fn as_int(&self) -> Option<i64> {
        match self.0 {
            ValueKind::Int(number) => Some(number),
            ValueKind::Bool(flag) => Some(flag.into()),
            _ => None,
        }
    }

    /// The value of any number.
    pub fn as_float(&self) -> Option<f64> {
        if let ValueKind::Float(number) = self.0 {
            Some(number.0)
        } else {
            self.as_int().map(|whole| whole as f64)
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let ValueKind::Str(text) = &self.0 {
            Some(text)
        } else {
            None
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            ValueKind::Int(number) => number.fmt(formatter),
            ValueKind::Bool(flag) => u8::from(*flag).fmt(formatter),
            ValueKind::Float(number) => write!(formatter, "{:?}", number.0),
            ValueKind::Str(text) => text.fmt(formatter),
        }
    }
}

pub(crate) fn describe(parameters: &[String], values: &[Value]) -> String {
    parameters
        .iter()
        .zip(values)
        .map(|(name, value)| format!("{name}={value}"))
        .join(" ")
}
