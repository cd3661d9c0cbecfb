//! Why a space cannot be built.

use crate::expression::error::ExpressionError;

/// The part of a space's description that something refers to, so that a file reader can name its
/// line.
///
/// Numbers count the calls of that kind on the builder, from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The space as a whole.
    Whole,
    /// A parameter, by name.
    Parameter(String),
    /// The condition under which the named parameter applies.
    Condition(String),
    /// A constraint expression.
    Constraint(usize),
    /// A Rust closure.
    Closure(usize),
    /// An item of the ignore list.
    Ignore(usize),
    /// A use of local memory.
    LocalMemory(usize),
    /// A work-group shape.
    WorkGroup(usize),
}

/// Why a space cannot be built, or why some values are not one of its configurations.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SpaceError {
    /// An expression cannot be read, or fails for a configuration that nothing else excludes.
    #[error("{1}")]
    Expression(Part, ExpressionError),
    /// A name, a value or a size is wrong.
    #[error("{1}")]
    Invalid(Part, String),
    /// No configuration is valid. Holds rules that together exclude everything.
    #[error("the space is empty: no configuration satisfies {}", .1.join(" together with "))]
    Empty(Part, Vec<String>),
    /// Some values break the rule described.
    #[error("the configuration is excluded by {1}")]
    Excluded(Part, String),
}

impl SpaceError {
    /// The part of the description to look at.
    pub fn part(&self) -> &Part {
        match self {
            Self::Expression(part, _)
            | Self::Invalid(part, _)
            | Self::Empty(part, _)
            | Self::Excluded(part, _) => part,
        }
    }
}
