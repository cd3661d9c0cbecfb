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
    pub(crate) headings: Vec<Cell>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// Sentences that stay with it wherever it is printed.
    pub(crate) notes: Vec<String>,
    /// How many of the first columns say what a row is about, if they are not its first text.
    pub(crate) keys: Option<usize>,
    /// How many of the last columns a paper does without.
    pub(crate) unprinted: usize,
}

impl ReportTable {
    pub(crate) fn new(
        name: impl Into<String>,
        caption: impl Into<String>,
        headings: impl IntoIterator<Item = impl Into<Cell>>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self {
            name: name.into(),
            caption: printable(&caption.into()),
            headings: headings.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().collect(),
            notes: Vec::new(),
            keys: None,
            unprinted: 0,
        }
    }

    pub(crate) fn full_caption(&self) -> String {
        let sentences = [&self.caption].into_iter().chain(&self.notes);
        printable(&itertools::join(sentences, " "))
    }

    /// Whether a column is set flush left: it holds text, or values that intervals follow.
    pub(crate) fn is_flush_left(&self, column: usize) -> bool {
        self.has_intervals(column) || self.rows.iter().any(|row| row[column].is_text())
    }

    fn has_intervals(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].interval().is_some())
    }
}
