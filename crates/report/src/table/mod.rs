//! Tables, apart from how they are written.

mod cell;
mod latex;
mod text;

use std::borrow::Cow;

pub(crate) use cell::Cell;

use crate::words::printable;

/// A row of cells from values of any type that makes one.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::table::Cell::from($value)),*] };
}
pub(crate) use row;

/// Nobody reads more rows than this, and the pairs of a large sweep would make a page of 100 MB.
const MOST_SHOWN: usize = 2000;

/// Rows under headings.
#[derive(Clone, Debug)]
pub struct ReportTable {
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

    /// The stem of its files.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As much of it as is shown to people. Programs get all rows, as CSV.
    pub(crate) fn abridged(&self) -> Cow<'_, Self> {
        if self.rows.len() <= MOST_SHOWN {
            return Cow::Borrowed(self);
        }
        let mut notes = self.notes.clone();
        notes.push(format!(
            "These are the first {MOST_SHOWN} of {} rows; the table {}.csv has all.",
            self.rows.len(),
            self.name
        ));
        Cow::Owned(Self {
            name: self.name.clone(),
            caption: self.caption.clone(),
            headings: self.headings.clone(),
            rows: self.rows[..MOST_SHOWN].to_vec(),
            notes,
            ..*self
        })
    }

    pub(crate) fn full_caption(&self) -> String {
        let sentences = [&self.caption].into_iter().chain(&self.notes);
        printable(&itertools::join(sentences, " "))
    }

    /// Whether a column is set flush left: it holds text, or values that intervals follow.
    pub(crate) fn is_flush_left(&self, column: usize) -> bool {
        self.has_intervals(column) || self.rows.iter().any(|row| row[column].is_text())
    }

    pub(crate) fn has_intervals(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].interval().is_some())
    }
}
