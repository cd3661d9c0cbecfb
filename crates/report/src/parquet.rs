//! Every evaluation as a polars data frame in a Parquet file.

use std::io::{self, Write};

use itertools::Itertools;
use polars::prelude::{
    Column, DataFrame, Float64Chunked, IntoColumn, KeyValueMetadata, NewChunkedArray,
    ParquetCompression, ParquetWriter, PolarsError, PolarsResult, StatisticsOptions,
};
use tunelab_records::export::{Evaluation, evaluations, metric_columns};
use tunelab_records::journal::Results;

/// The rows that are in memory at once.
const BATCH: usize = 1 << 17;

/// Writes the rows and columns of the CSV export, with the experiment's plan as the metadata `tunelab.plan`.
pub fn write_parquet(results: &Results, output: impl Write) -> io::Result<()> {
    let plan = serde_json::to_string(results.plan())?;
    let metadata = KeyValueMetadata::from_static(vec![("tunelab.plan".to_owned(), plan)]);
    let writer = ParquetWriter::new(output)
        .with_compression(ParquetCompression::Lz4Raw)
        .with_statistics(StatisticsOptions::empty())
        .with_key_value_metadata(Some(metadata));
    write_batches(results, writer).map_err(|error| match error {
        PolarsError::IO { error, .. } => io::Error::new(error.kind(), error),
        other => io::Error::other(other),
    })
}

fn write_batches(results: &Results, writer: ParquetWriter<impl Write>) -> PolarsResult<()> {
    let metrics = metric_columns(results);
    let mut writer = writer.batched(frame(&[], &metrics)?.schema())?;
    for batch in &evaluations(results).chunks(BATCH) {
        writer.write_batch(&frame(&batch.collect_vec(), &metrics)?)?;
    }
    writer.finish()?;
    Ok(())
}

fn frame(rows: &[Evaluation], metrics: &[(&str, String)]) -> PolarsResult<DataFrame> {
    let text = |name: &str, read: for<'a> fn(&'a Evaluation) -> &'a str| {
        Column::new(name.into(), rows.iter().map(read).collect_vec())
    };
    let count = |name: &str, read: fn(&Evaluation) -> usize| {
        Column::new(
            name.into(),
            rows.iter().map(|row| read(row) as i64).collect_vec(),
        )
    };
    let number = |name: &str, read: &dyn Fn(&Evaluation) -> Option<f64>| {
        Float64Chunked::from_iter_options(name.into(), rows.iter().map(read)).into_column()
    };
    let mut columns = vec![
        text("problem", |row| row.problem),
        text("strategy", |row| row.strategy),
        count("repeat", |row| row.repeat),
        count("evaluation", |row| row.number),
        Column::new(
            "status".into(),
            rows.iter()
                .map(|row| row.measurement.status.to_string())
                .collect_vec(),
        ),
        number("objective", &|row| row.objective),
        number("best", &|row| row.best),
        number("elapsed_s", &|row| Some(row.step.elapsed_s())),
        text("configuration", |row| &row.configuration),
        number("time", &|row| row.measurement.get("time")),
        number("cost_s", &|row| Some(row.measurement.cost.total())),
        Column::new(
            "cut_short".into(),
            rows.iter()
                .map(|row| row.measurement.cut_short)
                .collect_vec(),
        ),
        number("observed", &|row| row.step.observed()),
    ];
    columns.extend(
        metrics
            .iter()
            .map(|(name, heading)| number(heading, &|row| row.measurement.get(name))),
    );
    DataFrame::new(rows.len(), columns)
}
