//! The table of evaluations that `tunelab export` writes.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use tunelab_records::evaluations::{REQUEST_COLUMNS, ReplayColumn};
use tunelab_records::{Measurement, Objective, Status};
use tunelab_space::{Assignment, Value};

use super::columns::{Column, ColumnTable, TableFault};
use crate::collector::Collector;
use crate::read_options::ReadOptions;

/// The columns that describe a run, not a configuration.
const OF_THE_RUN: [&str; 9] = [
    "problem",
    "strategy",
    "repeat",
    "evaluation",
    "best",
    "elapsed_s",
    "configuration",
    "cut_short",
    "observed",
];

/// What an export says beside its evaluations, so that its replay has the winner of its folder.
#[derive(Default)]
pub(super) struct Notes {
    objective: Option<Objective>,
    /// For each row, its configuration as text, and the results of its fresh rounds.
    rows: Vec<(String, Option<Measurement>)>,
}

impl Notes {
    /// Takes their columns out of an export. Any other table has none.
    pub(super) fn take_from(table: &mut ColumnTable) -> Result<Self, TableFault> {
        if own_columns(table).is_some() {
            drop_requests(table);
        }
        let Some([_, configurations, ..]) = own_columns(table) else {
            return Ok(Self::default());
        };
        let mut notes = Self {
            objective: noted(table, ReplayColumn::Aim, 0)?,
            rows: Vec::new(),
        };
        for row in 0..table.places.len() {
            let configuration = configurations.text(row).unwrap_or_default().to_owned();
            notes
                .rows
                .push((configuration, noted(table, ReplayColumn::Fresh, row)?));
        }
        let headings = [ReplayColumn::Aim, ReplayColumn::Fresh].map(ReplayColumn::heading);
        table
            .columns
            .retain(|column| !headings.contains(&column.heading.as_str()));
        Ok(notes)
    }

    /// The options, with the export's objective unless they have another, and with its requirements.
    pub(super) fn complete(&self, options: &ReadOptions) -> Result<ReadOptions, String> {
        let mut options = options.clone();
        if let Some(own) = self.objective.clone() {
            options.objective = Some(
                options
                    .objective_over(own)
                    .map_err(|error| error.to_string())?,
            );
        }
        Ok(options)
    }

    /// Gives all rows of a configuration the result that counts for it.
    pub(super) fn apply(self, collector: &mut Collector, options: &ReadOptions) {
        if self.rows.is_empty() {
            return;
        }
        collector.objective = Some(self.objective.unwrap_or_default());
        let measurements = &mut collector.measurements;
        let mut counting = HashMap::new();
        for (row, (configuration, fresh)) in self.rows.iter().enumerate() {
            if let Some(fresh) = fresh {
                measurements[row] = Measurement {
                    cost: measurements[row].cost,
                    ..fresh.clone()
                };
            }
            let first = counting.entry(configuration).or_insert(row);
            if measurements[*first].status != Status::Ok && measurements[row].status == Status::Ok {
                *first = row;
            }
        }
        if !options.keep_best_duplicate {
            for (row, (configuration, _)) in self.rows.iter().enumerate() {
                measurements[row] = measurements[counting[configuration]].clone();
            }
        }
    }
}

fn noted<T: DeserializeOwned>(
    table: &ColumnTable,
    note: ReplayColumn,
    row: usize,
) -> Result<Option<T>, TableFault> {
    let heading = note.heading();
    let text = table.column(heading).and_then(|column| column.text(row));
    let unreadable = |error| {
        table.fault_in_row(
            row,
            format!("`{heading}` is not as tunelab wrote it: {error}"),
        )
    };
    text.map(serde_json::from_str)
        .transpose()
        .map_err(unreadable)
}

/// Keeps the rows that are results at the problem's own size.
fn drop_requests(table: &mut ColumnTable) {
    let columns = REQUEST_COLUMNS
        .iter()
        .filter_map(|heading| table.column(heading));
    let Some([_, sizes, compile_only, _]) = columns.collect_array() else {
        return;
    };
    let is_scored = |(size, only): (&Option<Value>, &Option<Value>)| {
        size.is_none() && !only.as_ref().is_some_and(Value::is_true)
    };
    let kept = sizes
        .cells
        .iter()
        .zip(&compile_only.cells)
        .map(is_scored)
        .collect_vec();
    fn retain<T>(cells: &mut Vec<T>, kept: &[bool]) {
        let mut kept = kept.iter();
        cells.retain(|_| kept.next().copied().unwrap_or(true));
    }
    table
        .columns
        .retain(|column| !REQUEST_COLUMNS.contains(&column.heading.as_str()));
    retain(&mut table.places, &kept);
    table.has_had_requests = true;
    for column in &mut table.columns {
        retain(&mut column.cells, &kept);
    }
}

/// The columns by which an export is known.
fn own_columns(table: &ColumnTable) -> Option<[&Column; 5]> {
    let headings = ["problem", "configuration", "objective", "best", "time"];
    headings
        .iter()
        .filter_map(|heading| table.column(heading))
        .collect_array()
}

/// Gives each parameter in `configuration` a column. Any other table is left as it is.
pub(super) fn adapt(table: &mut ColumnTable, options: &ReadOptions) -> Result<(), TableFault> {
    let Some([problems, configurations, objective, best, time]) = own_columns(table) else {
        return Ok(());
    };
    if !options.parameters.is_empty() {
        drop_scores(table);
        trust_columns(table);
        return Ok(());
    }
    if problems.distinct() > 1 {
        let names = problems
            .values()
            .unique()
            .map(|name| format!("`{name}`"))
            .join(", ");
        return Err(table.fault_in_header(format!(
            "this export holds the problems {names}; export one with --format recording --problem NAME"
        )));
    }
    // Without noise or requests, the best so far is never worse than the latest.
    let has_recommended =
        table.has_had_requests || table.column("observed").is_some_and(Column::has_numbers);
    let minimised_time = |row: usize| {
        objective.number(row).is_none_or(|value| {
            Some(value) == time.number(row) && (has_recommended || best.number(row) <= Some(value))
        })
    };
    if options.objective.is_none() && !(0..table.places.len()).all(minimised_time) {
        let cause = "these runs did not minimise `time`; name their objective with --minimise or --maximise";
        return Err(table.fault_in_header(cause.to_owned()));
    }
    let statuses = table.column("status");
    let missed_requirement = |row: usize| {
        objective.cells[row].is_none()
            && statuses.is_some_and(|column| column.text(row) == Some("ok"))
    };
    if options.only_required.is_empty()
        && options.require.is_empty()
        && (0..table.places.len()).any(missed_requirement)
    {
        let cause = "these runs had requirements, which this format does not keep; repeat them with --require, or \
                     export with --format recording";
        return Err(table.fault_in_header(cause.to_owned()));
    }
    let parameters = parameter_columns(table, configurations)?;
    drop_scores(table);
    table
        .columns
        .retain(|column| !OF_THE_RUN.contains(&column.heading.as_str()));
    if options.objective_name() != "objective" {
        table.columns.retain(|column| column.heading != "objective");
    }
    table.columns.extend(parameters);
    table.marks_parameters = true;
    trust_columns(table);
    Ok(())
}

/// The last two columns score the run, unless the export is older than they are.
fn drop_scores(table: &mut ColumnTable) {
    let is_named = |column: &Column, name| column.heading.trim_start_matches("score:") == name;
    if let [.., optimum, quality] = &table.columns[..]
        && is_named(optimum, "optimum")
        && is_named(quality, "quality")
    {
        table.columns.truncate(table.columns.len() - 2);
    }
}

/// An export has all its failures under `status`.
fn trust_columns(table: &mut ColumnTable) {
    for column in &mut table.columns {
        column.is_understood = true;
    }
}

fn parameter_columns(
    table: &ColumnTable,
    configurations: &Column,
) -> Result<Vec<Column>, TableFault> {
    let rows = table.places.len();
    let mut columns = IndexMap::<String, Vec<Option<Value>>>::new();
    for row in 0..rows {
        let values: Assignment = serde_json::from_str(configurations.text(row).unwrap_or_default())
            .map_err(|error| {
                table.fault_in_row(row, format!("`configuration` is no JSON object: {error}"))
            })?;
        for (name, value) in values {
            let cells = columns.entry(name).or_insert_with(|| vec![None; rows]);
            cells[row] = Some(value);
        }
    }
    let mut parameters = Vec::new();
    for (name, cells) in columns {
        let mut column = Column::new(&name, cells);
        column.is_marked_parameter = true;
        parameters.push(column);
    }
    Ok(parameters)
}
