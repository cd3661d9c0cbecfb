//! One row for each evaluation.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use tunelab_records::evaluations::{
    COLUMNS, ReplayColumn, evaluations, metric_columns, score_columns,
};
use tunelab_records::journal::Results;
use tunelab_records::{Status, inert_cell};

/// The cells of [`COLUMNS`] in their order, then those of the metrics, those for a replay, and the scores.
#[derive(Serialize)]
struct CsvRow<'a> {
    problem: Cow<'a, str>,
    strategy: Cow<'a, str>,
    repeat: usize,
    evaluation: usize,
    status: Status,
    objective: Option<f64>,
    best: Option<f64>,
    elapsed_s: f64,
    configuration: &'a str,
    time: Option<f64>,
    cost_s: f64,
    cut_short: bool,
    observed: Option<f64>,
    metrics: Vec<Option<f64>>,
    for_replay: Vec<Option<&'a str>>,
    optimum: Option<f64>,
    quality: f64,
}

/// Writes every evaluation, in run order, with one more column for each metric.
pub fn write_csv(results: &Results, output: impl Write) -> io::Result<()> {
    let metrics = metric_columns(results);
    let for_replay = ReplayColumn::of(results);
    let headings = metrics
        .iter()
        .map(|(_, heading)| inert_cell(heading).into_owned())
        .chain(for_replay.iter().map(|column| column.heading().to_owned()))
        .chain(score_columns(&metrics));
    let mut writer = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(output);
    writer
        .write_record(COLUMNS.map(String::from).into_iter().chain(headings))
        .map_err(into_io)?;
    for row in evaluations(results) {
        let measured = row.measurement;
        let record = CsvRow {
            problem: inert_cell(row.problem),
            strategy: inert_cell(row.strategy),
            repeat: row.repeat,
            evaluation: row.number,
            status: measured.status,
            objective: row.objective,
            best: row.best,
            elapsed_s: row.step.elapsed_s(),
            configuration: &row.configuration,
            time: measured.get("time"),
            cost_s: measured.cost.total(),
            cut_short: measured.cut_short,
            observed: row.step.observed(),
            metrics: metrics.iter().map(|(name, _)| measured.get(name)).collect(),
            for_replay: for_replay.iter().map(|column| column.cell(&row)).collect(),
            optimum: row.optimum,
            quality: row.quality,
        };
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
