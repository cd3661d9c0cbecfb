//! A name with its values: a list, a range or the orders of some items.

pub(crate) mod checks;
mod orders;
mod range;
mod stored;

use std::sync::Arc;

use indexmap::IndexSet;
pub use orders::Orders;
pub use range::Range;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::error::{Part, SpaceError};
use crate::value::Value;

/// A range or permutation with no more values than this is searched as a list is.
const MOST_SHORT: usize = 64;

/// A tunable parameter: a name and its distinct values, in the order given.
///
/// It can be inactive if its last value is [`Value::None`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "stored::Stored", into = "stored::Stored")]
pub struct Parameter {
    name: String,
    values: Arc<[Value]>,
    kind: Arc<Kind>,
}

/// What the values are, and how to find one.
#[derive(Debug, PartialEq)]
enum Kind {
    List(IndexSet<Value, FxBuildHasher>),
    Range(Range),
    /// All orders of some items.
    Permutation(Orders),
    /// Those that were listed.
    Orders(Orders),
}

impl Parameter {
    /// Makes a parameter. A repeated value counts once.
    pub fn new(
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        let mut distinct: IndexSet<Value, _> = values.into_iter().map(Into::into).collect();
        let values = distinct.iter().cloned().collect();
        distinct.pop_if(|last| last.is_none());
        Self {
            name: name.into(),
            values,
            kind: Kind::List(distinct).into(),
        }
    }

    /// A parameter whose values are those of a range.
    pub fn ranging(name: &str, range: Range) -> Result<Self, SpaceError> {
        let values = range.values().map_err(|fault| invalid(name, &fault))?;
        Ok(Self {
            name: name.to_owned(),
            values: values.into(),
            kind: Kind::Range(range).into(),
        })
    }

    /// A parameter whose values are all orders of 2 to 9 items, as texts such as `(j, i, k)`.
    pub fn permuting(
        name: &str,
        items: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<Self, SpaceError> {
        let items: Vec<Value> = items.into_iter().map(Into::into).collect();
        let orders = Orders::all(&items).map_err(|fault| invalid(name, &fault))?;
        Ok(Self {
            name: name.to_owned(),
            values: orders.values().into(),
            kind: Kind::Permutation(orders).into(),
        })
    }

    /// Makes a list a permutation parameter, if its values spell orders of the same items.
    #[must_use]
    pub fn with_orders(mut self) -> Self {
        if let Kind::List(_) = *self.kind
            && let Some(orders) = Orders::spelt_by(self.active_values())
        {
            self.kind = Kind::Orders(orders).into();
        }
        self
    }

    /// Adds the value of an inactive parameter, or moves it to the end.
    #[must_use]
    pub fn with_inactive(mut self) -> Self {
        let active = self.values.iter().filter(|value| !value.is_none()).cloned();
        let values = active.chain([Value::None]);
        if let Kind::List(_) = *self.kind {
            return Self::new(self.name.clone(), values);
        }
        self.values = values.collect();
        self
    }

    /// The parameter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that a configuration's positions refer to.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The values without the inactive one.
    pub fn active_values(&self) -> &[Value] {
        let inactive = usize::from(self.inactive_position().is_some());
        &self.values[..self.values.len() - inactive]
    }

    /// Where `value` stands in [`values`](Self::values).
    pub fn position(&self, value: &Value) -> Option<u32> {
        let position = match &*self.kind {
            _ if value.is_none() && self.inactive_position().is_some() => {
                return self.inactive_position();
            }
            Kind::Permutation(orders) | Kind::Orders(orders) => return orders.position_of(value),
            Kind::List(distinct) => distinct.get_index_of(value)?,
            Kind::Range(_) => self.active_values().binary_search(value).ok()?,
        };
        Some(position as u32)
    }

    /// The position of [`Value::None`], if the parameter can be inactive.
    pub fn inactive_position(&self) -> Option<u32> {
        let last = self.values.last()?;
        last.is_none().then(|| self.values.len() as u32 - 1)
    }

    pub(crate) fn is_inactive_at(&self, position: u32) -> bool {
        self.inactive_position() == Some(position)
    }

    /// The range that the values come from, if they do.
    pub fn range(&self) -> Option<&Range> {
        match &*self.kind {
            Kind::Range(range) => Some(range),
            _ => None,
        }
    }

    /// The values as orders, if this is a permutation parameter.
    pub fn orders(&self) -> Option<&Orders> {
        match &*self.kind {
            Kind::Permutation(orders) | Kind::Orders(orders) => Some(orders),
            _ => None,
        }
    }

    /// Whether it is a range or a permutation with over 64 values, of which a step considers few.
    pub fn is_long(&self) -> bool {
        !matches!(*self.kind, Kind::List(_)) && self.active_values().len() > MOST_SHORT
    }

    /// For a range, the value that is nearest to a number.
    pub fn nearest(&self, number: &Value) -> Option<&Value> {
        self.range()?;
        let wanted = number.as_float()?;
        let values = self.active_values();
        let above = values.partition_point(|value| value < number);
        let gap = |value: &Value| (value.as_float().unwrap_or(f64::NAN) - wanted).abs();
        let around = values[above.saturating_sub(1)..].iter().take(2);
        around.min_by(|one, other| gap(one).total_cmp(&gap(other)))
    }

    /// The macros that a kernel gets for a value: none if it is inactive, and for an order also its
    /// items, as `NAME_0`, `NAME_1` and so on.
    pub fn definitions(&self, value: &Value) -> Vec<(String, Value)> {
        if value.is_none() {
            return Vec::new();
        }
        let mut definitions = vec![(self.name.clone(), value.clone())];
        let items = self.orders().and_then(|_| value.as_tuple());
        for (slot, item) in items.into_iter().flatten().enumerate() {
            definitions.push((format!("{}_{slot}", self.name), item));
        }
        definitions
    }
}

fn invalid(name: &str, fault: &str) -> SpaceError {
    SpaceError::Invalid(
        Part::Parameter(name.to_owned()),
        format!("parameter `{name}` {fault}"),
    )
}
