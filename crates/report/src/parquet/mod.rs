//! Every evaluation, or a table, as a Parquet file.

mod column;
mod file;

use std::io::{self, Write};

use file::write_groups;
use itertools::Itertools;
use tunelab_records::evaluations::{ReplayColumn, evaluations, has_requests, metric_columns};
use tunelab_records::journal::{Plan, Results};

use crate::columns::{of_evaluations, of_table};
use crate::table::{Cell, ReportTable};

/// The rows that are in memory at once.
const BATCH: usize = 1 << 17;

/// Writes the rows and columns of the CSV export, with the experiment's plan as the metadata `tunelab.plan`.
pub fn write_parquet(results: &Results, output: impl Write) -> io::Result<()> {
    let metrics = metric_columns(results);
    let for_replay = ReplayColumn::of(results);
    let has_requests = has_requests(results);
    let mut rows = evaluations(results);
    let groups = std::iter::from_fn(|| {
        let batch = rows.by_ref().take(BATCH).collect_vec();
        (!batch.is_empty()).then(|| of_evaluations(&batch, &metrics, has_requests, &for_replay))
    });
    write_groups(
        &of_evaluations(&[], &metrics, has_requests, &for_replay),
        groups,
        results.plan(),
        output,
    )
}

pub(crate) fn write_table(table: &ReportTable, plan: &Plan, output: impl Write) -> io::Result<()> {
    let group = |rows: &[Vec<Cell>]| of_table(table, rows);
    write_groups(
        &group(&[]),
        table.rows.chunks(BATCH).map(group),
        plan,
        output,
    )
}
