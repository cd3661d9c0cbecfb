//! One row for each evaluation.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;

use super::evaluations::{COLUMNS, evaluations, metric_columns};
use crate::journal::results::Results;

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub fn inert_cell(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Writes every evaluation, in run order, with one more column for each metric.
pub fn write_csv(results: &Results, output: impl Write) -> io::Result<()> {
    let metrics = metric_columns(results);
    let headings = metrics
        .iter()
        .map(|(_, heading)| inert_cell(heading).into_owned());
    let mut writer = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(output);
    writer
        .write_record(COLUMNS.map(String::from).into_iter().chain(headings))
        .map_err(into_io)?;
    for row in evaluations(results) {
        let measured = row.measurement;
        let record = (
            (
                inert_cell(row.problem),
                inert_cell(row.strategy),
                row.repeat,
                row.number,
            ),
            (
                measured.status,
                row.objective,
                row.best,
                row.step.elapsed_s(),
                &*row.configuration,
            ),
            (
                measured.get("time"),
                measured.cost.total(),
                measured.cut_short,
                row.step.observed(),
            ),
            metrics
                .iter()
                .map(|(name, _)| measured.get(name))
                .collect_vec(),
        );
        writer.serialize(record).map_err(into_io)?;
    }
    writer.flush()
}

/// Keeps the kind of an I/O error, so that callers can tell a closed pipe.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
