//! Every evaluation, or a table, as a Parquet file.

mod column;
mod file;

use std::io::{self, Write};

use column::Column;
use file::write_groups;
use itertools::Itertools;
use tunelab_records::Status;
use tunelab_records::evaluations::{
    Evaluation, ReplayColumn, evaluations, metric_columns, score_columns,
};
use tunelab_records::journal::{Plan, Results};

use crate::table::{Cell, ReportTable};

/// The rows that are in memory at once.
const BATCH: usize = 1 << 17;

/// Writes the rows and columns of the CSV export, with the experiment's plan as the metadata `tunelab.plan`.
pub fn write_parquet(results: &Results, output: impl Write) -> io::Result<()> {
    let metrics = metric_columns(results);
    let for_replay = ReplayColumn::of(results);
    let mut rows = evaluations(results);
    let groups = std::iter::from_fn(|| {
        let batch = rows.by_ref().take(BATCH).collect_vec();
        (!batch.is_empty()).then(|| of_evaluations(&batch, &metrics, &for_replay))
    });
    write_groups(
        &of_evaluations(&[], &metrics, &for_replay),
        groups,
        results.plan(),
        output,
    )
}

fn of_evaluations(
    rows: &[Evaluation],
    metrics: &[(&str, String)],
    for_replay: &[ReplayColumn],
) -> Vec<Column> {
    let text = |name, read: for<'a> fn(&'a Evaluation) -> &'a str| {
        Column::texts(name, rows.iter().map(|row| Some(read(row))))
    };
    let count = |name, read: fn(&Evaluation) -> usize| {
        Column::counts(name, rows.iter().map(|row| Some(read(row))))
    };
    let number = |name: &str, read: &dyn Fn(&Evaluation) -> Option<f64>| {
        Column::numbers(name, rows.iter().map(read))
    };
    let words = Status::ALL.iter().map(Status::to_string).collect_vec();
    let status = |row: &Evaluation| {
        let place = Status::ALL
            .iter()
            .position(|known| *known == row.measurement.status)?;
        Some(words[place].as_str())
    };
    let mut columns = vec![
        text("problem", |row| row.problem),
        text("strategy", |row| row.strategy),
        count("repeat", |row| row.repeat),
        count("evaluation", |row| row.number),
        Column::texts("status", rows.iter().map(status)),
        number("objective", &|row| row.objective),
        number("best", &|row| row.best),
        number("elapsed_s", &|row| Some(row.step.elapsed_s())),
        text("configuration", |row| &row.configuration),
        number("time", &|row| row.measurement.get("time")),
        number("cost_s", &|row| Some(row.measurement.cost.total())),
        Column::flags(
            "cut_short",
            rows.iter().map(|row| Some(row.measurement.cut_short)),
        ),
        number("observed", &|row| row.step.observed()),
    ];
    for (name, heading) in metrics {
        columns.push(number(heading, &|row| row.measurement.get(name)));
    }
    for column in for_replay {
        let cells = rows.iter().map(|row| column.cell(row));
        columns.push(Column::texts(column.heading(), cells));
    }
    let [optimum, quality] = score_columns(metrics);
    columns.push(number(&optimum, &|row| row.optimum));
    columns.push(number(&quality, &|row| Some(row.quality)));
    columns
}

/// Writes a table that has no intervals. A column holds integers or numbers if all its cells do, and otherwise text.
pub(crate) fn write_table(table: &ReportTable, plan: &Plan, output: impl Write) -> io::Result<()> {
    let group = |rows: &[Vec<Cell>]| {
        let columns = (0..table.headings.len()).map(|place| of_cells(table, rows, place));
        columns.collect_vec()
    };
    write_groups(
        &group(&[]),
        table.rows.chunks(BATCH).map(group),
        plan,
        output,
    )
}

fn of_cells(table: &ReportTable, rows: &[Vec<Cell>], place: usize) -> Column {
    let name = table.headings[place].data_text();
    let count = |cell: &Cell| match cell {
        Cell::Count(count) => Some(*count),
        _ => None,
    };
    let number = |cell: &Cell| match cell {
        Cell::Number(number) => Some(*number),
        _ => count(cell).map(|count| count as f64),
    };
    let all = table.rows.iter().map(|row| &row[place]);
    let filled = all.filter(|cell| **cell != Cell::Empty);
    let cells = rows.iter().map(|row| &row[place]);
    if filled.clone().any(Cell::is_text) {
        let texts = cells
            .map(|cell| (*cell != Cell::Empty).then(|| cell.data_text()))
            .collect_vec();
        Column::texts(&name, texts.iter().map(Option::as_deref))
    } else if filled
        .map(count)
        .collect::<Option<Vec<_>>>()
        .is_some_and(|counts| !counts.is_empty())
    {
        Column::counts(&name, cells.map(count))
    } else {
        Column::numbers(&name, cells.map(number))
    }
}
