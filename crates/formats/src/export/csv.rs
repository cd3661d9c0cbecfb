//! One row for each request.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use tunelab_records::evaluations::{
    COLUMNS, REQUEST_COLUMNS, ReplayColumn, evaluations, has_requests, metric_columns,
    score_columns,
};
use tunelab_records::journal::Results;
use tunelab_records::{Status, inert_cell};

/// The cells of [`COLUMNS`] in their order, then those of the metrics, of requests and for a replay, and the scores.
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
    /// One or none.
    request: Vec<(usize, Option<&'a str>, bool, Option<&'a str>)>,
    for_replay: Vec<Option<&'a str>>,
    optimum: Option<f64>,
    quality: f64,
}

/// Writes every evaluation, in run order, with one more column for each metric.
pub fn write_csv(results: &Results, output: impl Write) -> io::Result<()> {
    let metrics = metric_columns(results);
    let for_replay = ReplayColumn::of(results);
    let has_requests = has_requests(results);
    let headings = metrics
        .iter()
        .map(|(_, heading)| inert_cell(heading).into_owned())
        .chain(
            REQUEST_COLUMNS
                .map(String::from)
                .into_iter()
                .filter(|_| has_requests),
        )
        .chain(for_replay.iter().map(|column| column.heading().to_owned()))
        .chain(score_columns(&metrics));
    let mut writer = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(output);
    writer
        .write_record(COLUMNS.map(String::from).into_iter().chain(headings))
        .map_err(into_io)?;
    for row in evaluations(results) {
        let trial = row.trial;
        let request = (
            trial.launches,
            row.size.as_deref(),
            trial.demand.compile_only,
            row.recommended.as_deref(),
        );
        let record = CsvRow {
            problem: inert_cell(row.problem),
            strategy: inert_cell(row.strategy),
            repeat: row.repeat,
            evaluation: trial.evaluations,
            status: trial.status,
            objective: row.objective,
            best: row.best,
            elapsed_s: trial.elapsed_s,
            configuration: &row.configuration,
            time: row.result("time"),
            cost_s: trial.cost.total(),
            cut_short: trial.cut_short,
            observed: trial.observed,
            metrics: metrics.iter().map(|(name, _)| row.result(name)).collect(),
            request: Vec::from_iter(has_requests.then_some(request)),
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
