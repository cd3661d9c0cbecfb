//! One value of a table.

use crate::statistics::IntervalEstimate;
use crate::words::{number, printable, short_number};

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Empty,
    Text(String),
    Count(usize),
    /// A quantity of any size.
    Number(f64),
    /// A quantity near 1.
    Score(IntervalEstimate),
    PValue(f64),
    /// A quantity that is only known to be larger than this.
    Above(f64),
}

impl Cell {
    /// The value as it is shown, without its interval.
    pub(crate) fn value_text(&self) -> String {
        match self {
            Self::Empty => "-".to_owned(),
            Self::Text(text) => printable(text),
            Self::Count(count) => count.to_string(),
            Self::Number(value) => number(*value),
            Self::PValue(..0.001) => "<0.001".to_owned(),
            Self::Score(IntervalEstimate { value, .. }) | Self::PValue(value) => {
                format!("{value:.3}")
            }
            Self::Above(limit) => format!(">{}", short_number(*limit)),
        }
    }

    pub(crate) fn interval_text(&self) -> Option<String> {
        let (low, high) = self.interval()?;
        Some(format!("[{low:.3}, {high:.3}]"))
    }

    pub(super) fn shown(&self) -> String {
        match self.interval_text() {
            Some(interval) => format!("{} {interval}", self.value_text()),
            None => self.value_text(),
        }
    }

    pub(super) fn interval(&self) -> Option<(f64, f64)> {
        if let Self::Score(estimate) = self {
            estimate.interval
        } else {
            None
        }
    }

    pub(crate) fn score(value: f64) -> Self {
        Self::Score(IntervalEstimate::exact(value))
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        if text.is_empty() {
            Self::Empty
        } else {
            Self::Text(text)
        }
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<IntervalEstimate> for Cell {
    fn from(estimate: IntervalEstimate) -> Self {
        Self::Score(estimate)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}
