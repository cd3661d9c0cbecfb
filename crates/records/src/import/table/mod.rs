//! Tables with one row for each configuration: CSV, Parquet, and JSON lists of objects.
//!
//! Each format is first read into typed columns. The same rules then say what each column holds.

mod csv;
mod doubts;
mod headings;
mod list;
mod numbers;
mod optuna;
mod own_export;
#[cfg(feature = "parquet")]
mod parquet;
mod roles;
mod rows;
mod verdicts;

use std::io::Read;
use std::path::Path;

use rustc_hash::FxHashSet;
use tunelab_space::Value;

use super::collector::Place;
use super::python_json::PythonJson;
use super::{Collector, ReadOptions, json};
use crate::{Cause, Objective, RecordError};

#[derive(Default)]
struct Table {
    columns: Vec<Column>,
    /// Where each row stands in the file.
    places: Vec<Place>,
    header: Option<Place>,
    /// Whether the table itself says which columns are parameters.
    marks_parameters: bool,
    /// Whether rows without a final result were left out.
    is_partial: bool,
}

#[derive(Default)]
struct Column {
    heading: String,
    /// One for each row, `None` where it is blank.
    cells: Vec<Option<Value>>,
    /// Why its cells may have been misread, which matters only if the column is used.
    doubt: Option<Fault>,
    is_marked_parameter: bool,
}

#[derive(Clone)]
struct Fault {
    place: Option<Place>,
    cause: String,
}

pub(super) fn read_csv(
    path: &Path,
    mut source: impl Read,
    options: &ReadOptions,
) -> Result<Collector, RecordError> {
    let mut text = String::new();
    source
        .read_to_string(&mut text)
        .map_err(|error| Cause::Read(error).in_file(path))?;
    // Spreadsheets on a Mac can end lines with a lone carriage return.
    let table = csv::parse(&text.replace("\r\n", "\n").replace('\r', "\n"), options);
    table
        .and_then(|table| table.collect(options))
        .map_err(|fault| fault.in_file(path))
}

pub(super) fn read_list(
    path: &Path,
    text: impl Read,
    options: &ReadOptions,
) -> Result<Collector, RecordError> {
    let text = std::io::BufReader::new(PythonJson::new(text));
    let items = serde_json::from_reader(text).map_err(|error| json::describe_error(path, error))?;
    list::to_table(items)
        .and_then(|table| table.collect(options))
        .map_err(|fault| fault.in_file(path))
}

#[cfg(feature = "parquet")]
pub(super) fn read_parquet(
    path: &Path,
    mut source: impl Read,
    options: &ReadOptions,
) -> Result<Collector, RecordError> {
    let mut bytes = Vec::new();
    source
        .read_to_end(&mut bytes)
        .map_err(|error| Cause::Read(error).in_file(path))?;
    parquet::parse(&bytes)
        .and_then(|table| table.collect(options))
        .map_err(|fault| fault.in_file(path))
}

#[cfg(not(feature = "parquet"))]
pub(super) fn read_parquet(
    path: &Path,
    _: impl Read,
    _: &ReadOptions,
) -> Result<Collector, RecordError> {
    let cause = "this is a Parquet file, and tunelab was built without the feature `parquet`";
    Err(Cause::Content(cause.to_owned()).in_file(path))
}

fn objective_name(options: &ReadOptions) -> &str {
    options.objective.as_ref().map_or("time", Objective::name)
}

impl Table {
    fn collect(mut self, options: &ReadOptions) -> Result<Collector, Fault> {
        if self.places.is_empty() {
            return Ok(Collector::default());
        }
        optuna::adapt(&mut self, options)?;
        own_export::adapt(&mut self, options)?;
        let roles = roles::assign(&self, options).map_err(|cause| self.fault_in_header(cause))?;
        doubts::check(&self, &roles, options)?;
        rows::collect(&self, &roles, objective_name(options))
    }

    fn column(&self, heading: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.heading == heading)
    }

    fn fault_in_header(&self, cause: String) -> Fault {
        Fault {
            place: self.header,
            cause,
        }
    }

    fn fault_in_row(&self, row: usize, cause: String) -> Fault {
        Fault {
            place: Some(self.places[row]),
            cause,
        }
    }
}

impl Column {
    fn new(heading: &str, cells: Vec<Option<Value>>) -> Self {
        Self {
            heading: heading.to_owned(),
            cells,
            ..Self::default()
        }
    }

    /// The cells that are not blank.
    fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        self.cells.iter().flatten()
    }

    fn text(&self, row: usize) -> Option<&str> {
        self.cells[row].as_ref()?.as_str()
    }

    fn number(&self, row: usize) -> Option<f64> {
        self.cells[row].as_ref().and_then(number_in)
    }

    fn has_numbers(&self) -> bool {
        self.values().any(|value| number_in(value).is_some())
    }

    fn distinct(&self) -> usize {
        self.cells.iter().collect::<FxHashSet<_>>().len()
    }
}

/// A cell's number. Unlike in an expression, `true` is none.
fn number_in(value: &Value) -> Option<f64> {
    if matches!(value, Value::Bool(_)) {
        None
    } else {
        value.as_float()
    }
}

impl Fault {
    fn in_file(self, path: &Path) -> RecordError {
        match self.place {
            Some(Place::Line(line)) => Cause::Content(self.cause).at(path, Some(line)),
            Some(row) => Cause::Content(format!("{row}: {}", self.cause)).in_file(path),
            None => Cause::Content(self.cause).in_file(path),
        }
    }
}
