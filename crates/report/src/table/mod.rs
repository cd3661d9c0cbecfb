//! Tables, apart from how they are written.

mod latex;
mod text;

use crate::statistics::Estimate;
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
    Score(Estimate),
    PValue(f64),
    /// A quantity that is only known to be larger than this.
    Above(f64),
}

impl Cell {
    /// The value as it is shown, and its interval.
    pub(crate) fn parts(&self) -> (String, Option<String>) {
        let value = match self {
            Self::Empty => "-".to_owned(),
            Self::Text(text) => printable(text),
            Self::Count(count) => count.to_string(),
            Self::Number(value) => number(*value),
            Self::PValue(..0.001) => "<0.001".to_owned(),
            Self::Score(Estimate { value, .. }) | Self::PValue(value) => format!("{value:.3}"),
            Self::Above(limit) => format!(">{}", short_number(*limit)),
        };
        (
            value,
            self.interval()
                .map(|(low, high)| format!("[{low:.3}, {high:.3}]")),
        )
    }

    fn shown(&self) -> String {
        match self.parts() {
            (value, Some(interval)) => format!("{value} {interval}"),
            (value, None) => value,
        }
    }

    fn interval(&self) -> Option<(f64, f64)> {
        if let Self::Score(estimate) = self {
            estimate.interval
        } else {
            None
        }
    }

    pub(crate) fn score(value: f64) -> Self {
        Self::Score(Estimate::exact(value))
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

impl From<Estimate> for Cell {
    fn from(estimate: Estimate) -> Self {
        Self::Score(estimate)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// A row of cells from values of any type that makes one.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::table::Cell::from($value)),*] };
}
pub(crate) use row;

/// Rows under headings.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// The stem of its files.
    pub(crate) name: String,
    pub(crate) caption: String,
    pub(crate) headings: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn new(
        name: impl Into<String>,
        caption: impl Into<String>,
        headings: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self {
            name: name.into(),
            caption: printable(&caption.into()),
            headings: headings
                .into_iter()
                .map(|heading| printable(&heading.to_string()))
                .collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// Whether a column is set flush left: it holds text, or values that intervals follow.
    pub(crate) fn is_flush_left(&self, column: usize) -> bool {
        self.has_intervals(column)
            || self
                .rows
                .iter()
                .any(|row| matches!(row[column], Cell::Text(_)))
    }

    fn has_intervals(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].interval().is_some())
    }
}
