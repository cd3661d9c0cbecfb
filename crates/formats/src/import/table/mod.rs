//! Tables with one row for each configuration: CSV, Parquet, and JSON lists of objects.
//!
//! Each format is first read into typed columns. The same rules then say what each column holds.

mod columns;
mod csv;
mod doubts;
mod false_parameters;
mod headings;
mod list;
mod marks;
mod numbers;
mod optuna;
mod own_export;
#[cfg(feature = "parquet")]
mod parquet;
mod roles;
mod rows;
mod summaries;
mod verdicts;

use std::cell::LazyCell;
use std::io::Read;
use std::path::Path;

use columns::{ColumnTable, TableFault};
use tunelab_records::{Cause, RecordError};

use super::json;
use super::python_json::PythonJson;
use crate::collector::Collector;
use crate::read_options::ReadOptions;

pub(super) fn read_csv(
    path: &Path,
    mut source: impl Read,
    options: &ReadOptions,
) -> Result<Collector, RecordError> {
    let mut text = String::new();
    source
        .read_to_string(&mut text)
        .map_err(|error| Cause::Read(error).in_file(path))?;
    let lower = LazyCell::new(|| text.to_lowercase());
    let for_header = options.for_table(|name| lower.contains(&name.to_lowercase()));
    // Spreadsheets on a Mac can end lines with a lone carriage return.
    let table = csv::parse(&text.replace("\r\n", "\n").replace('\r', "\n"), &for_header);
    table
        .and_then(|table| collect(table, options))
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
        .and_then(|table| collect(table, options))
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
        .and_then(|table| collect(table, options))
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

fn collect(mut table: ColumnTable, options: &ReadOptions) -> Result<Collector, TableFault> {
    if table.places.is_empty() {
        return Ok(Collector::default());
    }
    let notes = own_export::Notes::take_from(&mut table)?;
    let options = &notes
        .complete(options)
        .map_err(|cause| table.fault_in_header(cause))?;
    let headings = || table.columns.iter().map(|column| &column.heading);
    let options = &options.for_table(|name| headings().any(|it| headings::may_hold(it, name)));
    optuna::adapt(&mut table, options)?;
    own_export::adapt(&mut table, options)?;
    let roles = roles::assign(&table, options).map_err(|cause| table.fault_in_header(cause))?;
    doubts::check(&table, &roles, options)?;
    let mut collector = rows::collect(&table, &roles, options.objective_name())?;
    doubts::check_winners(&table, &roles, &collector.measurements, options)?;
    notes.apply(&mut collector, options);
    collector.roles = roles::in_words(&table, &roles);
    Ok(collector)
}
