//! The values that parameters and constants take.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, de};

/// Names with their values, in the order given.
pub type Assignment = IndexMap<String, Value>;

/// One value of a parameter or constant.
///
/// Values compare as in Python, so `1`, `1.0` and `true` are equal. Numbers sort before strings,
/// and those before `None`.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A truth value, which counts as 0 or 1 in arithmetic.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// A string.
    Str(Arc<str>),
    /// What an inactive parameter has: Python's `None`, and JSON's `null`.
    None,
}

/// Values as `NAME=VALUE`, with spaces between them. Inactive parameters are left out.
pub fn describe(values: &Assignment) -> String {
    values
        .iter()
        .filter(|(_, value)| !value.is_none())
        .map(|(name, value)| format!("{name}={value}"))
        .collect::<Vec<_>>()
        .join(" ")
}

impl Value {
    /// The integer, finite number or bool (in any letter case) that `text` spells, or else the text
    /// itself.
    pub fn from_text(text: &str) -> Self {
        if let Ok(integer) = text.parse::<i64>() {
            integer.into()
        } else if let Ok(number) = text.parse::<f64>()
            && number.is_finite()
        {
            number.into()
        } else if let Ok(flag) = text.to_lowercase().parse::<bool>() {
            flag.into()
        } else {
            text.into()
        }
    }

    /// The text that stands for a tuple, such as `(j, i, k)`.
    pub fn tuple<'a>(items: impl IntoIterator<Item = &'a Self>) -> Self {
        format!("({})", items.into_iter().format(", ")).into()
    }

    /// The items of a text such as `(j, i, k)`, `[0,2,1]` or `('a', 'b')`.
    pub fn as_tuple(&self) -> Option<Vec<Self>> {
        let text = self.as_str()?.trim();
        let between = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        let inner = between('(', ')').or_else(|| between('[', ']'))?;
        let item = |text: &str| {
            let bare = text.trim().trim_matches(['\'', '"']);
            let is_plain = !bare.is_empty() && !bare.contains(['(', ')', '[', ']', '\'', '"']);
            is_plain.then(|| Self::from_text(bare))
        };
        inner.split(',').map(item).collect()
    }

    /// Whether this is what an inactive parameter has.
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// The value of an integer or a bool.
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    /// The value of any number without a fraction, such as the result of `8 / 2`.
    pub fn as_whole(&self) -> Option<i64> {
        match *self {
            Self::Float(number) if number.fract() == 0.0 => num_traits::cast(number),
            _ => self.as_int(),
        }
    }

    /// The value of any number.
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// Python's truth value: everything but zero, the empty string and `None` is true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Str(text) => !text.is_empty(),
            Self::None => false,
            number => number.as_float() != Some(0.0),
        }
    }

    pub(crate) fn is_nan(&self) -> bool {
        matches!(self, Self::Float(number) if number.is_nan())
    }

    /// Orders two numbers exactly, with NaN last.
    fn cmp_numbers(&self, other: &Self) -> Ordering {
        let left_whole = self.as_whole();
        let right_whole = other.as_whole();
        if let (Some(left), Some(right)) = (left_whole, right_whole) {
            return left.cmp(&right);
        }
        let as_floats = match self.as_float().partial_cmp(&other.as_float()) {
            Some(order) => order,
            None => self.is_nan().cmp(&other.is_nan()),
        };
        // An integer can round to 2^63, the one float that then ties with it and is larger.
        as_floats.then(left_whole.is_none().cmp(&right_whole.is_none()))
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Str(left), Self::Str(right)) => left.cmp(right),
            (Self::None, _) | (_, Self::None) => self.is_none().cmp(&other.is_none()),
            (Self::Str(_), _) => Ordering::Greater,
            (_, Self::Str(_)) => Ordering::Less,
            _ => self.cmp_numbers(other),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self.as_whole(), self) {
            (Some(whole), _) => whole.hash(state),
            (_, Self::Float(number)) if !number.is_nan() => number.to_bits().hash(state),
            _ => self.as_str().hash(state),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(formatter),
            Self::Int(number) => number.fmt(formatter),
            Self::Float(number) => write!(formatter, "{number:?}"),
            Self::Str(text) => text.fmt(formatter),
            Self::None => "None".fmt(formatter),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => Str, String => Str);

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl de::Visitor<'_> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number, a bool or a string")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        i64::try_from(number)
            .map(Value::Int)
            .map_err(|_| E::custom(format!("{number} needs more than 63 bits")))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }
}
