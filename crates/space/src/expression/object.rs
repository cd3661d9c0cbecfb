//! Single values and lists.

use std::sync::Arc;

use super::fault::Fault;
use crate::value::Value;

/// What an expression evaluates to, or a name stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Object {
    /// A single value.
    Scalar(Value),
    /// A list, tuple or range.
    List(Arc<[Object]>),
}

impl Object {
    pub(crate) fn scalar(&self) -> Result<&Value, Fault> {
        match self {
            Self::Scalar(value) => Ok(value),
            Self::List(_) => Err(Fault::Undefined(
                "a list stands where a single value is needed",
            )),
        }
    }

    /// The list that a text such as `(j, i, k)` stands for, where a list is needed.
    pub(super) fn spelt_list(&self) -> Option<Self> {
        let items = self.scalar().ok()?.as_tuple()?;
        Some(items.into_iter().collect())
    }

    /// A single value as it is, and a list of them as the text of a tuple.
    pub(super) fn as_value(&self) -> Result<Value, Fault> {
        match self {
            Self::Scalar(value) => Ok(value.clone()),
            Self::List(items) => {
                let values = items.iter().map(Self::scalar);
                Ok(Value::tuple(values.collect::<Result<Vec<_>, _>>()?))
            }
        }
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Scalar(value) => value.is_true(),
            Self::List(items) => !items.is_empty(),
        }
    }
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        Self::Scalar(value)
    }
}

impl FromIterator<Value> for Object {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self::List(values.into_iter().map(Self::Scalar).collect())
    }
}
