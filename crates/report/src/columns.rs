//! Evaluations and tables as typed columns, for Parquet files and data frames.

use itertools::Itertools;
use tunelab_records::Status;
use tunelab_records::evaluations::{Evaluation, REQUEST_COLUMNS, ReplayColumn, score_columns};

use crate::table::{Cell, ReportTable};

/// A column, any of whose values may be missing.
pub(crate) trait TypedColumn {
    fn numbers(name: &str, values: impl Iterator<Item = Option<f64>>) -> Self;
    fn counts(name: &str, values: impl Iterator<Item = Option<i64>>) -> Self;
    fn flags(name: &str, values: impl Iterator<Item = Option<bool>>) -> Self;
    fn texts<'a>(name: &str, values: impl Iterator<Item = Option<&'a str>>) -> Self;
}

/// The columns of the CSV export.
pub(crate) fn of_evaluations<C: TypedColumn>(
    rows: &[Evaluation],
    metrics: &[(&str, String)],
    has_requests: bool,
    for_replay: &[ReplayColumn],
) -> Vec<C> {
    let text = |name, read: for<'a> fn(&'a Evaluation) -> &'a str| {
        C::texts(name, rows.iter().map(|row| Some(read(row))))
    };
    let count = |name, read: fn(&Evaluation) -> usize| {
        C::counts(name, rows.iter().map(|row| Some(read(row) as i64)))
    };
    let number = |name: &str, read: &dyn Fn(&Evaluation) -> Option<f64>| {
        C::numbers(name, rows.iter().map(read))
    };
    let words = Status::ALL.iter().map(Status::to_string).collect_vec();
    let status = |row: &Evaluation| {
        let place = Status::ALL
            .iter()
            .position(|known| *known == row.trial.status)?;
        Some(words[place].as_str())
    };
    let mut columns = vec![
        text("problem", |row| row.problem),
        text("strategy", |row| row.strategy),
        count("repeat", |row| row.repeat),
        count("evaluation", |row| row.trial.evaluations),
        C::texts("status", rows.iter().map(status)),
        number("objective", &|row| row.objective),
        number("best", &|row| row.best),
        number("elapsed_s", &|row| Some(row.trial.elapsed_s)),
        text("configuration", |row| &row.configuration),
        number("time", &|row| row.result("time")),
        number("cost_s", &|row| Some(row.trial.cost.total())),
        C::flags(
            "cut_short",
            rows.iter().map(|row| Some(row.trial.cut_short)),
        ),
        number("observed", &|row| row.trial.observed),
    ];
    for (name, heading) in metrics {
        columns.push(number(heading, &|row| row.result(name)));
    }
    if has_requests {
        let [launches, size, compile_only, recommended] = REQUEST_COLUMNS;
        columns.push(count(launches, |row| row.trial.launches));
        columns.push(C::texts(size, rows.iter().map(|row| row.size.as_deref())));
        columns.push(C::flags(
            compile_only,
            rows.iter().map(|row| Some(row.trial.demand.compile_only)),
        ));
        columns.push(C::texts(
            recommended,
            rows.iter().map(|row| row.recommended.as_deref()),
        ));
    }
    for column in for_replay {
        let cells = rows.iter().map(|row| column.cell(row));
        columns.push(C::texts(column.heading(), cells));
    }
    let [optimum, quality] = score_columns(metrics);
    columns.push(number(&optimum, &|row| row.optimum));
    columns.push(number(&quality, &|row| Some(row.quality)));
    columns
}

/// Some of a table's rows, with each end of an interval in a column of its own.
pub(crate) fn of_table<C: TypedColumn>(table: &ReportTable, rows: &[Vec<Cell>]) -> Vec<C> {
    let mut columns = Vec::new();
    for (place, heading) in table.headings.iter().enumerate() {
        columns.push(of_cells(table, rows, place));
        if table.has_intervals(place) {
            let name = heading.data_text();
            let intervals = rows.iter().map(|row| row[place].interval());
            columns.push(C::numbers(
                &format!("{name} low"),
                intervals.clone().map(|ends| Some(ends?.0)),
            ));
            columns.push(C::numbers(
                &format!("{name} high"),
                intervals.map(|ends| Some(ends?.1)),
            ));
        }
    }
    columns
}

/// It holds bools, integers or numbers if all its cells do, and otherwise text.
fn of_cells<C: TypedColumn>(table: &ReportTable, rows: &[Vec<Cell>], place: usize) -> C {
    let name = table.headings[place].data_text();
    let count = |cell: &Cell| match cell {
        Cell::Count(count) => Some(*count as i64),
        _ => None,
    };
    let number = |cell: &Cell| match cell {
        Cell::Count(count) => Some(*count as f64),
        _ => cell.number(),
    };
    let all = table.rows.iter().map(|row| &row[place]);
    let filled = all.filter(|cell| **cell != Cell::Empty);
    let cells = rows.iter().map(|row| &row[place]);
    let flag = |cell: &Cell| match cell {
        Cell::Flag(flag) => Some(*flag),
        _ => None,
    };
    if filled
        .clone()
        .map(|cell| flag(cell).is_some())
        .all_equal_value()
        == Ok(true)
    {
        C::flags(&name, cells.map(flag))
    } else if filled.clone().any(|cell| number(cell).is_none()) {
        let texts = cells
            .map(|cell| (*cell != Cell::Empty).then(|| cell.data_text()))
            .collect_vec();
        C::texts(&name, texts.iter().map(Option::as_deref))
    } else if filled
        .map(count)
        .collect::<Option<Vec<_>>>()
        .is_some_and(|counts| !counts.is_empty())
    {
        C::counts(&name, cells.map(count))
    } else {
        C::numbers(&name, cells.map(number))
    }
}
