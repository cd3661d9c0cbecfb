//! One value of a table.

use crate::name::Name;
use crate::statistics::IntervalEstimate;
use crate::words::{number, percent, printable, short_number};

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Empty,
    Text(String),
    Strategy(Box<Name>),
    Count(usize),
    Flag(bool),
    /// A quantity of any size.
    Number(f64),
    /// A quantity near 1.
    Score(IntervalEstimate),
    /// A score that is the highest of its row, or cannot be told from that.
    Best(f64),
    /// One score less another.
    Difference(IntervalEstimate),
    /// A part of a whole, which people read in percent.
    Share(f64),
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
            Self::Strategy(name) => printable(&name.shown),
            Self::Count(count) => count.to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::Difference(estimate) => format!("{:+.4}", estimate.value),
            Self::Share(share) => percent(*share),
            Self::Number(value) => number(*value),
            Self::PValue(..0.001) => "<0.001".to_owned(),
            Self::Score(IntervalEstimate { value, .. })
            | Self::Best(value)
            | Self::PValue(value) => {
                format!("{value:.3}")
            }
            Self::Above(limit) => format!(">{}", short_number(*limit)),
        }
    }

    pub(crate) fn interval_text(&self) -> Option<String> {
        let (low, high) = self.interval()?;
        let decimals = self.decimals();
        Some(format!("[{low:.decimals$}, {high:.decimals$}]"))
    }

    pub(super) fn decimals(&self) -> usize {
        if matches!(self, Self::Difference(_)) {
            4
        } else {
            3
        }
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Strategy(_))
    }

    /// The value for programs: a strategy by its label, and a number with all its digits.
    pub(crate) fn data_text(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.clone(),
            Self::Strategy(name) => name.label.clone(),
            Self::Count(count) => count.to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::Above(limit) => format!(">{limit}"),
            _ => format!("{:?}", self.number().unwrap_or_default()),
        }
    }

    /// Its value, if that is a real number.
    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Number(value) | Self::Best(value) | Self::Share(value) | Self::PValue(value) => {
                Some(*value)
            }
            Self::Score(estimate) | Self::Difference(estimate) => Some(estimate.value),
            _ => None,
        }
    }

    pub(crate) fn shown(&self) -> String {
        match self.interval_text() {
            Some(interval) => format!("{} {interval}", self.value_text()),
            None => self.value_text(),
        }
    }

    pub(crate) fn interval(&self) -> Option<(f64, f64)> {
        if let Self::Score(estimate) | Self::Difference(estimate) = self {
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

impl From<&Name> for Cell {
    fn from(name: &Name) -> Self {
        Self::Strategy(Box::new(name.clone()))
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
