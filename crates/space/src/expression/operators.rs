//! Python's operators on single values.

use std::cmp::Ordering;

use super::fault::{Fault, INACTIVE, MAX_ITEMS, NOT_A_NUMBER, NOT_AN_INTEGER};
use crate::value::Value;

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after what it does")]
pub enum Unary {
    Plus,
    Minus,
    Invert,
    Not,
    Absolute,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after what it does")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Minimum,
    Maximum,
}

/// A comparison, or a test of membership.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after what it does")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Unary {
    pub(crate) fn apply(self, value: &Value) -> Result<Value, Fault> {
        let checked = |result: Option<i64>| result.map(Value::Int).ok_or(Fault::Overflow);
        match (self, value.as_int(), value.as_float()) {
            (Self::Not, ..) => Ok((!value.is_true()).into()),
            _ if value.is_none() => Err(INACTIVE),
            (Self::Plus, Some(number), _) => Ok(number.into()),
            (Self::Minus, Some(number), _) => checked(number.checked_neg()),
            (Self::Absolute, Some(number), _) => checked(number.checked_abs()),
            (Self::Invert, number, _) => {
                number.map(|number| (!number).into()).ok_or(NOT_AN_INTEGER)
            }
            (Self::Plus, _, Some(number)) => Ok(number.into()),
            (Self::Minus, _, Some(number)) => Ok((-number).into()),
            (Self::Absolute, _, Some(number)) => Ok(number.abs().into()),
            (_, _, None) => Err(NOT_A_NUMBER),
        }
    }
}

impl Binary {
    pub(crate) fn apply(self, left: &Value, right: &Value) -> Result<Value, Fault> {
        match (self, left, right) {
            (_, Value::None, _) | (_, _, Value::None) => Err(INACTIVE),
            (Self::Minimum | Self::Maximum, ..) => {
                let beats = if self == Self::Minimum {
                    Comparison::Less
                } else {
                    Comparison::Greater
                };
                let winner = if beats.apply(right, left)? {
                    right
                } else {
                    left
                };
                Ok(winner.clone())
            }
            (Self::Add, Value::Str(left), Value::Str(right)) => {
                if left.len() + right.len() > MAX_ITEMS {
                    return Err(Fault::TooLarge);
                }
                Ok(format!("{left}{right}").into())
            }
            (
                Self::BitAnd | Self::BitOr | Self::BitXor,
                &Value::Bool(left),
                &Value::Bool(right),
            ) => self
                .on_integers(left.into(), right.into())
                .map(|bit| bit.is_true().into()),
            _ => match (left.as_int(), right.as_int()) {
                (Some(left), Some(right)) => self.on_integers(left, right),
                _ => {
                    let left = left.as_float().ok_or(NOT_A_NUMBER)?;
                    let right = right.as_float().ok_or(NOT_A_NUMBER)?;
                    self.on_floats(left, right).map(Value::Float)
                }
            },
        }
    }

    pub(crate) fn on_integers(self, left: i64, right: i64) -> Result<Value, Fault> {
        let result = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide | Self::FloorDivide | Self::Modulo if right == 0 => {
                return Err(Fault::DivisionByZero);
            }
            Self::Divide => return Ok(Value::Float(left as f64 / right as f64)),
            Self::FloorDivide => {
                let truncated = left.checked_div(right);
                truncated.map(|quotient| quotient - i64::from(rounds_down(left, right)))
            }
            Self::Modulo if rounds_down(left, right) => Some(left % right + right),
            Self::Modulo => Some(left.wrapping_rem(right)),
            Self::Power if right < 0 => {
                return self.on_floats(left as f64, right as f64).map(Value::Float);
            }
            // Past 64 only the exponent's parity matters: every base but -1, 0 and 1 overflows.
            Self::Power => left.checked_pow(right.min(64 + right % 2) as u32),
            Self::ShiftLeft | Self::ShiftRight if right < 0 => {
                return Err(Fault::Undefined("negative shift count"));
            }
            Self::ShiftLeft => i64::try_from(i128::from(left) << right.min(64)).ok(),
            Self::ShiftRight => Some(left >> right.min(63)),
            Self::BitAnd => Some(left & right),
            Self::BitOr => Some(left | right),
            Self::BitXor => Some(left ^ right),
            Self::Minimum => Some(left.min(right)),
            Self::Maximum => Some(left.max(right)),
        };
        result.map(Value::Int).ok_or(Fault::Overflow)
    }

    fn on_floats(self, left: f64, right: f64) -> Result<f64, Fault> {
        match self {
            Self::Add => Ok(left + right),
            Self::Subtract => Ok(left - right),
            Self::Multiply => Ok(left * right),
            Self::Divide | Self::FloorDivide | Self::Modulo if right == 0.0 => {
                Err(Fault::DivisionByZero)
            }
            Self::Divide => Ok(left / right),
            Self::FloorDivide => Ok(divide_with_remainder(left, right).quotient),
            Self::Modulo => Ok(divide_with_remainder(left, right).remainder),
            Self::Power if left == 0.0 && right < 0.0 => Err(Fault::DivisionByZero),
            Self::Power => finite_from_finite(left.powf(right), &[left, right]),
            _ => Err(NOT_AN_INTEGER),
        }
    }
}

/// Whether Python's quotient is one below Rust's, which rounds towards zero.
fn rounds_down(left: i64, right: i64) -> bool {
    left.wrapping_rem(right) != 0 && (left < 0) != (right < 0)
}

/// Python raises an exception where a function of finite numbers has no finite value.
pub(super) fn finite_from_finite(result: f64, arguments: &[f64]) -> Result<f64, Fault> {
    if result.is_finite() || arguments.iter().any(|argument| !argument.is_finite()) {
        Ok(result)
    } else {
        Err(Fault::Undefined("the result is not a finite real number"))
    }
}

struct Division {
    quotient: f64,
    remainder: f64,
}

/// The quotient comes from the exact remainder, because `1 // 0.1` is 9 although `1 / 0.1` is 10.
fn divide_with_remainder(left: f64, right: f64) -> Division {
    let mut rest = left % right;
    let mut quotient = (left - rest) / right;
    if rest != 0.0 && (rest < 0.0) != (right < 0.0) {
        quotient -= 1.0;
        rest += right;
    }
    let whole = quotient.floor() + f64::from(quotient - quotient.floor() > 0.5);
    Division {
        quotient: whole.copysign(left / right),
        remainder: rest.copysign(right),
    }
}

impl Comparison {
    pub(crate) fn apply(self, left: &Value, right: &Value) -> Result<bool, Fault> {
        if self.is_membership() {
            let (Some(part), Some(whole)) = (left.as_str(), right.as_str()) else {
                return Err(Fault::Undefined("`in` needs a list, or two strings"));
            };
            return Ok(whole.contains(part) == (self == Self::In));
        }
        let needs_order = !matches!(self, Self::Equal | Self::NotEqual);
        if needs_order && (left.is_none() || right.is_none()) {
            return Err(INACTIVE);
        }
        if needs_order && left.as_str().is_some() != right.as_str().is_some() {
            return Err(Fault::Undefined("a string and a number have no order"));
        }
        if left.is_nan() || right.is_nan() {
            return Ok(self == Self::NotEqual);
        }
        Ok(self.holds(left.cmp(right)))
    }

    pub(crate) fn is_membership(self) -> bool {
        matches!(self, Self::In | Self::NotIn)
    }

    pub(crate) fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal | Self::In => order.is_eq(),
            Self::NotEqual | Self::NotIn => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
