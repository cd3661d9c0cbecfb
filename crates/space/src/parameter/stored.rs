//! A parameter as a journal holds it: a range or a permutation by its description alone.

use serde::{Deserialize, Serialize};

use super::{Kind, Parameter, Range};
use crate::error::SpaceError;
use crate::value::Value;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    values: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    permutation: Option<Vec<Value>>,
    /// Whether the listed values are orders.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    orders: bool,
    /// Whether the inactive value follows the others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    conditional: bool,
}

impl TryFrom<Stored> for Parameter {
    type Error = SpaceError;

    fn try_from(stored: Stored) -> Result<Self, SpaceError> {
        let mut parameter = match (stored.range, stored.permutation) {
            (Some(range), _) => Self::ranging(&stored.name, range)?,
            (_, Some(items)) => Self::permuting(&stored.name, items)?,
            _ => Self::new(stored.name, stored.values.unwrap_or_default()),
        };
        if stored.orders {
            parameter = parameter.with_orders();
        }
        if stored.conditional {
            parameter = parameter.with_inactive();
        }
        Ok(parameter)
    }
}

impl From<Parameter> for Stored {
    fn from(parameter: Parameter) -> Self {
        let mut stored = Self {
            name: parameter.name.clone(),
            values: None,
            range: None,
            permutation: None,
            orders: false,
            conditional: parameter.inactive_position().is_some(),
        };
        match &*parameter.kind {
            Kind::Range(range) => stored.range = Some(range.clone()),
            Kind::Permutation(orders) => stored.permutation = Some(orders.items().to_vec()),
            Kind::List(_) | Kind::Orders(_) => {
                stored.values = Some(parameter.active_values().to_vec());
                stored.orders = parameter.orders().is_some();
            }
        }
        stored
    }
}
