//! The functions that an expression may call.

use super::fault::{Fault, INACTIVE, MAX_ITEMS, NOT_A_NUMBER, NOT_AN_INTEGER};
use super::object::Object;
use super::operators::{Binary, Unary, finite_from_finite};
use crate::value::Value;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Absolute,
    /// `min` or `max`.
    Extreme(Binary),
    Sum,
    Length,
    All,
    Any,
    Range,
    List,
    /// The method `index`, whose first argument is the list.
    Index,
    Bool,
    /// To an integer, or to some decimals.
    Round,
    /// From a number to an integer.
    Rounding(fn(f64) -> f64),
    /// From a number to a float.
    Real(fn(f64) -> f64),
}

const FUNCTIONS: [(&str, Function); 21] = [
    ("abs", Function::Absolute),
    ("min", Function::Extreme(Binary::Minimum)),
    ("max", Function::Extreme(Binary::Maximum)),
    ("sum", Function::Sum),
    ("len", Function::Length),
    ("all", Function::All),
    ("any", Function::Any),
    ("range", Function::Range),
    ("list", Function::List),
    ("bool", Function::Bool),
    ("int", Function::Rounding(f64::trunc)),
    ("round", Function::Round),
    ("floor", Function::Rounding(f64::floor)),
    ("ceil", Function::Rounding(f64::ceil)),
    ("float", Function::Real(std::convert::identity)),
    ("sqrt", Function::Real(f64::sqrt)),
    ("exp", Function::Real(f64::exp)),
    ("log", Function::Real(f64::ln)),
    ("log2", Function::Real(f64::log2)),
    ("sin", Function::Real(f64::sin)),
    ("cos", Function::Real(f64::cos)),
];

const WRONG_ARGUMENTS: Fault =
    Fault::Undefined("a function has the wrong number or kind of arguments");

impl Function {
    pub(super) fn named(name: &str) -> Option<Self> {
        FUNCTIONS
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, function)| *function)
    }

    pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
        FUNCTIONS.iter().map(|(name, _)| *name)
    }

    pub(super) fn apply(self, arguments: &[Object]) -> Result<Object, Fault> {
        if let (Self::Length | Self::List | Self::Index, [first, rest @ ..]) = (self, arguments)
            && let Some(list) = first.spelt_list()
        {
            return self.apply(&[&[list], rest].concat());
        }
        let value = match (self, arguments) {
            (Self::Bool, [object]) => object.is_true().into(),
            (_, [Object::Scalar(Value::None), ..]) => return Err(INACTIVE),
            (Self::Index, [Object::List(items), wanted]) => {
                let found = items.iter().position(|item| item == wanted);
                let missing = Fault::Undefined("`index` is given what is not in the list");
                Value::Int(found.ok_or(missing)? as i64)
            }
            (Self::Range, _) => return range(arguments),
            (Self::List, [list @ Object::List(_)]) => return Ok(list.clone()),
            (Self::Absolute, [Object::Scalar(value)]) => Unary::Absolute.apply(value)?,
            (Self::Extreme(pick), [Object::List(items)]) => {
                let (first, rest) = items.split_first().ok_or(WRONG_ARGUMENTS)?;
                fold(pick, first.scalar()?.clone(), rest)?
            }
            (Self::Extreme(pick), [first, rest @ ..]) if !rest.is_empty() => {
                fold(pick, first.scalar()?.clone(), rest)?
            }
            (Self::Sum, [Object::List(items)]) => fold(Binary::Add, Value::Int(0), items)?,
            (Self::Length, [Object::List(items)]) => Value::Int(items.len() as i64),
            (Self::Length, [Object::Scalar(Value::Str(text))]) => {
                Value::Int(text.chars().count() as i64)
            }
            (Self::All, [Object::List(items)]) => items.iter().all(Object::is_true).into(),
            (Self::Any, [Object::List(items)]) => items.iter().any(Object::is_true).into(),
            (
                Self::Round,
                [
                    Object::Scalar(number),
                    Object::Scalar(Value::Int(decimals @ 0..=300)),
                ],
            ) => match number {
                // Printing rounds the exact value, as Python does.
                Value::Float(number) => format!("{number:.*}", *decimals as usize)
                    .parse()
                    .unwrap_or(*number)
                    .into(),
                whole => whole.as_int().ok_or(NOT_A_NUMBER)?.into(),
            },
            (Self::Round, [_]) => return Self::Rounding(f64::round_ties_even).apply(arguments),
            (Self::Rounding(round), [Object::Scalar(Value::Float(number))]) => {
                Value::Float(round(*number))
                    .as_whole()
                    .ok_or(Fault::Overflow)?
                    .into()
            }
            (Self::Rounding(_), [Object::Scalar(value)]) => {
                value.as_int().ok_or(NOT_A_NUMBER)?.into()
            }
            (Self::Real(function), [Object::Scalar(value)]) => {
                let number = value.as_float().ok_or(NOT_A_NUMBER)?;
                finite_from_finite(function(number), &[number])?.into()
            }
            _ => return Err(WRONG_ARGUMENTS),
        };
        Ok(value.into())
    }
}

fn fold(operator: Binary, first: Value, rest: &[Object]) -> Result<Value, Fault> {
    rest.iter().try_fold(first, |so_far, item| {
        operator.apply(&so_far, item.scalar()?)
    })
}

fn range(arguments: &[Object]) -> Result<Object, Fault> {
    let integer = |argument: &Object| {
        argument
            .scalar()?
            .as_int()
            .map(i128::from)
            .ok_or(NOT_AN_INTEGER)
    };
    let integers = arguments
        .iter()
        .map(integer)
        .collect::<Result<Vec<_>, _>>()?;
    let (start, end, step) = match integers[..] {
        [end] => (0, end, 1),
        [start, end] => (start, end, 1),
        [_, _, 0] => return Err(Fault::Undefined("the step of `range` is zero")),
        [start, end, step] => (start, end, step),
        _ => return Err(WRONG_ARGUMENTS),
    };
    let length = ((end - start + step - step.signum()) / step).max(0);
    if length > MAX_ITEMS as i128 {
        return Err(Fault::TooLarge);
    }
    Ok((0..length)
        .map(|index| Value::Int((start + index * step) as i64))
        .collect())
}
