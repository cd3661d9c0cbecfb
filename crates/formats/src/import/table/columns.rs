//! A table as typed columns, whichever format it came in.

use std::path::Path;

use rustc_hash::FxHashSet;
use tunelab_records::{Cause, RecordError};
use tunelab_space::Value;

use crate::place::FilePlace;

#[derive(Default)]
pub(super) struct ColumnTable {
    pub(super) columns: Vec<Column>,
    /// Where each row stands in the file.
    pub(super) places: Vec<FilePlace>,
    pub(super) header: Option<FilePlace>,
    /// Whether the table itself says which columns are parameters.
    pub(super) marks_parameters: bool,
    /// Whether rows without a final result were left out.
    pub(super) is_partial: bool,
    /// Whether it is an export of runs that made requests.
    pub(super) has_had_requests: bool,
}

#[derive(Default)]
pub(super) struct Column {
    pub(super) heading: String,
    /// One for each row, `None` where it is blank.
    pub(super) cells: Vec<Option<Value>>,
    /// Why its cells may have been misread, which matters only if the column is used.
    pub(super) doubt: Option<TableFault>,
    pub(super) is_marked_parameter: bool,
    /// Whether the tool that wrote it is known not to hide a failure in it.
    pub(super) is_understood: bool,
}

#[derive(Clone)]
pub(super) struct TableFault {
    pub(super) place: Option<FilePlace>,
    pub(super) cause: String,
}

impl ColumnTable {
    pub(super) fn column(&self, heading: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.heading == heading)
    }

    pub(super) fn fault_in_header(&self, cause: String) -> TableFault {
        TableFault {
            place: self.header,
            cause,
        }
    }

    pub(super) fn fault_in_row(&self, row: usize, cause: String) -> TableFault {
        TableFault {
            place: Some(self.places[row]),
            cause,
        }
    }
}

impl Column {
    pub(super) fn new(heading: &str, cells: Vec<Option<Value>>) -> Self {
        Self {
            heading: heading.to_owned(),
            cells,
            ..Self::default()
        }
    }

    /// The cells that are not blank.
    pub(super) fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        self.cells.iter().flatten()
    }

    pub(super) fn text(&self, row: usize) -> Option<&str> {
        self.cells[row].as_ref()?.as_str()
    }

    pub(super) fn number(&self, row: usize) -> Option<f64> {
        self.cells[row].as_ref().and_then(number_in)
    }

    pub(super) fn has_numbers(&self) -> bool {
        self.values().any(|value| number_in(value).is_some())
    }

    pub(super) fn distinct(&self) -> usize {
        self.cells.iter().collect::<FxHashSet<_>>().len()
    }
}

pub(super) fn cells_in_row<'a>(columns: &[&'a Column], row: usize) -> Vec<&'a Option<Value>> {
    columns.iter().map(|column| &column.cells[row]).collect()
}

/// A cell's number. Unlike in an expression, `true` is none.
pub(super) fn number_in(value: &Value) -> Option<f64> {
    if matches!(value, Value::Bool(_)) {
        None
    } else {
        value.as_float()
    }
}

impl TableFault {
    pub(super) fn in_file(self, path: &Path) -> RecordError {
        match self.place {
            Some(FilePlace::Line(line)) => Cause::Content(self.cause).at(path, Some(line)),
            Some(row) => Cause::Content(format!("{row}: {}", self.cause)).in_file(path),
            None => Cause::Content(self.cause).in_file(path),
        }
    }
}
