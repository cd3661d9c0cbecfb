//! Tables, apart from how they are written.

mod cell;
mod latex;
mod text;

use crate::words::printable;
pub(crate) use cell::Cell;

/// A row of cells from values of any type that makes one.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::table::Cell::from($value)),*] };
}
pub(crate) use row;

/// Rows under headings.
#[derive(Clone, Debug)]
pub(crate) struct ReportTable {
    /// The stem of its files.
    pub(crate) name: String,
    pub(crate) caption: String,
    pub(crate) headings: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

impl ReportTable {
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
