//! Places in a file, for messages.

use std::fmt;

/// Where a row stands in its file, counted from 1.
#[derive(Clone, Copy)]
pub(crate) enum FilePlace {
    Line(usize),
    Row(usize),
}

impl fmt::Display for FilePlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Row(number) => write!(formatter, "row {number}"),
        }
    }
}
