//! What a problem's constraints ask of a size for one configuration. `c_header/condition.h` does the same in C.
//!
//! A condition is in postfix order, so that neither side needs a parser: `s0 128 % 0 ==` says that 128 divides the
//! first extent. It has Python's meaning. What cannot be worked out exactly is unknown, and allows no size.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::MAX_DIMENSIONS;

/// The most numbers that are pending at once.
pub(crate) const MAX_DEPTH: usize = 32;
/// From here on, a float no longer holds every integer.
const INEXACT: f64 = (1u64 << 53) as f64;

/// All of them must hold.
pub(crate) type Conditions = BTreeSet<Condition>;

/// A well-formed condition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Condition(Vec<Step>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Number(ordered_float::OrderedFloat<f64>),
    Extent(usize),
    Apply(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operation {
    Unknown,
    Not,
    Floor,
    Add,
    Subtract,
    Multiply,
    Divide,
    Quotient,
    Remainder,
    BitAnd,
    Min,
    Max,
    Equal,
    Less,
    And,
    Or,
    /// Of a test, its value if that holds, and its value if not.
    If,
}

/// Each operation's word in a file, its letter in C, and the number of its operands.
const OPERATIONS: [(Operation, &str, char, usize); 17] = [
    (Operation::Unknown, "?", 'u', 0),
    (Operation::Not, "not", '!', 1),
    (Operation::Floor, "floor", 'f', 1),
    (Operation::Add, "+", '+', 2),
    (Operation::Subtract, "-", '-', 2),
    (Operation::Multiply, "*", '*', 2),
    (Operation::Divide, "/", '/', 2),
    (Operation::Quotient, "//", 'q', 2),
    (Operation::Remainder, "%", '%', 2),
    (Operation::BitAnd, "&", '&', 2),
    (Operation::Min, "min", 'm', 2),
    (Operation::Max, "max", 'M', 2),
    (Operation::Equal, "==", '=', 2),
    (Operation::Less, "<", '<', 2),
    (Operation::And, "and", 'a', 2),
    (Operation::Or, "or", 'o', 2),
    (Operation::If, "if", 'i', 3),
];

impl Operation {
    pub(crate) fn letter(self) -> char {
        OPERATIONS[self as usize].2
    }

    pub(crate) fn operands(self) -> usize {
        OPERATIONS[self as usize].3
    }

    /// `None` stands for the unknown.
    fn apply(self, operands: &[Option<f64>]) -> Option<f64> {
        let first = (*operands.first()?)?;
        let is_true = first != 0.0;
        match self {
            Self::Not => Some((!is_true).into()),
            Self::Floor => Some(first.floor()),
            Self::And if !is_true => Some(first),
            Self::Or if is_true => Some(first),
            Self::If if !is_true => operands[2],
            Self::And | Self::Or | Self::If => operands[1],
            _ => self.of_numbers(first, operands[1]?),
        }
    }

    fn of_numbers(self, one: f64, other: f64) -> Option<f64> {
        let are_whole = one.fract() == 0.0 && other.fract() == 0.0;
        let is_divisible = are_whole && other > 0.0;
        match self {
            Self::Add => Some(one + other),
            Self::Subtract => Some(one - other),
            Self::Multiply => Some(one * other),
            Self::Divide if other != 0.0 => Some(one / other),
            Self::Quotient if is_divisible => Some((one as i64).div_euclid(other as i64) as f64),
            Self::Remainder if is_divisible => Some((one as i64).rem_euclid(other as i64) as f64),
            Self::BitAnd if are_whole => Some((one as i64 & other as i64) as f64),
            Self::Min => Some(one.min(other)),
            Self::Max => Some(one.max(other)),
            Self::Equal => Some((one == other).into()),
            Self::Less => Some((one < other).into()),
            _ => None,
        }
    }
}

impl Condition {
    /// What allows no size.
    pub(crate) fn unknown() -> Self {
        Self(vec![Step::Apply(Operation::Unknown)])
    }

    /// Gives `None` unless the steps leave exactly one number.
    pub(crate) fn new(steps: Vec<Step>) -> Option<Self> {
        let mut depth = 0usize;
        for step in &steps {
            let taken = match *step {
                Step::Number(number) if !is_exact(*number) => return None,
                Step::Extent(dimension) if dimension >= MAX_DIMENSIONS => return None,
                Step::Number(_) | Step::Extent(_) => 0,
                Step::Apply(operation) => operation.operands(),
            };
            depth = depth.checked_sub(taken)? + 1;
            if depth > MAX_DEPTH {
                return None;
            }
        }
        (depth == 1).then_some(Self(steps))
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.0
    }

    pub(crate) fn allows(&self, size: &[u64]) -> bool {
        let mut pending = [None; MAX_DEPTH];
        let mut depth = 0;
        for step in &self.0 {
            let result = match *step {
                Step::Number(number) => Some(*number),
                Step::Extent(dimension) => size.get(dimension).map(|&extent| extent as f64),
                Step::Apply(operation) => {
                    depth -= operation.operands();
                    operation.apply(&pending[depth..][..operation.operands()])
                }
            };
            pending[depth] = result.filter(|number| is_exact(*number));
            depth += 1;
        }
        pending[0].is_some_and(|result| result != 0.0)
    }
}

pub(crate) fn is_exact(number: f64) -> bool {
    number.abs() < INEXACT
}

impl FromStr for Step {
    type Err = ();

    fn from_str(word: &str) -> Result<Self, ()> {
        if let Some((operation, ..)) = OPERATIONS.iter().find(|(_, known, ..)| *known == word) {
            return Ok(Self::Apply(*operation));
        }
        match word.strip_prefix('s') {
            Some(dimension) => dimension.parse().map(Self::Extent).map_err(drop),
            None => word.parse().map(Self::Number).map_err(drop),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(number) => number.fmt(formatter),
            Self::Extent(dimension) => write!(formatter, "s{dimension}"),
            Self::Apply(operation) => formatter.write_str(OPERATIONS[operation as usize].1),
        }
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let steps = text.split(' ').map(str::parse).try_collect().ok();
        steps
            .and_then(Self::new)
            .ok_or_else(|| format!("\"{text}\" is no condition on a size"))
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.0.iter().join(" ")
    }
}
