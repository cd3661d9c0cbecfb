//! Optuna's table of trials, as `Study.trials_dataframe` and `optuna trials` give it.

use itertools::Itertools;

use super::columns::{ColumnTable, TableFault};
use super::headings;
use crate::direction::{ask_for_direction, objective_among};
use crate::read_options::ReadOptions;

/// The value of such a trial is missing, or only a step on the way.
const UNFINISHED: [&str; 3] = ["pruned", "running", "waiting"];

/// The name in a heading such as `params_edge`.
fn parameter_in(heading: &str) -> Option<&str> {
    let (prefix, name) = heading.split_once(['_', ' '])?;
    prefix.eq_ignore_ascii_case("params").then_some(name)
}

/// Where the objectives stand, if these are the headings of a table of trials.
pub(super) fn value_columns<'a>(headings: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let headings = headings.collect_vec();
    if !headings
        .iter()
        .any(|heading| parameter_in(heading).is_some())
    {
        return Vec::new();
    }
    let is_value = |heading: &&str| {
        matches!(
            heading.to_lowercase().split(['_', ' ']).next(),
            Some("value" | "values")
        )
    };
    headings.iter().positions(is_value).collect()
}

/// Marks the parameters and drops unfinished trials. Any other table is left as it is.
pub(super) fn adapt(table: &mut ColumnTable, options: &ReadOptions) -> Result<(), TableFault> {
    let values = value_columns(table.columns.iter().map(|column| column.heading.as_str()));
    if values.is_empty() {
        return Ok(());
    }
    let has_time = table
        .columns
        .iter()
        .any(|column| headings::may_hold(&column.heading, "time"));
    if options.objective.is_none() && !has_time {
        let names = values
            .iter()
            .map(|&column| table.columns[column].heading.clone())
            .collect_vec();
        let cause = objective_among(&names)
            .err()
            .unwrap_or_else(|| ask_for_direction(&names[0]));
        return Err(table.fault_in_header(cause));
    }
    mark_parameters(table, options);
    drop_unfinished(table);
    Ok(())
}

/// Also drops the prefix of each parameter's heading, where that causes no confusion.
fn mark_parameters(table: &mut ColumnTable, options: &ReadOptions) {
    let objective = options.objective_name();
    let taken = table
        .columns
        .iter()
        .map(|column| column.heading.clone())
        .collect_vec();
    for column in &mut table.columns {
        let Some(name) = parameter_in(&column.heading) else {
            continue;
        };
        column.is_marked_parameter = true;
        let is_listed_whole = options.parameters.contains(&column.heading);
        let is_taken =
            headings::may_hold(name, objective) || taken.iter().any(|other| other == name);
        if !is_listed_whole && !is_taken {
            column.heading = name.to_owned();
        }
    }

    table.marks_parameters = true;
}

fn drop_unfinished(table: &mut ColumnTable) {
    let Some(states) = table
        .columns
        .iter()
        .find(|column| column.heading.eq_ignore_ascii_case("state"))
    else {
        return;
    };
    let is_finished = |row| {
        states
            .text(row)
            .is_none_or(|state| !UNFINISHED.contains(&state.to_lowercase().as_str()))
    };
    let kept = (0..table.places.len())
        .filter(|&row| is_finished(row))
        .collect_vec();
    table.is_partial = kept.len() < table.places.len();
    table.places = kept.iter().map(|&row| table.places[row]).collect();
    for column in &mut table.columns {
        column.cells = kept.iter().map(|&row| column.cells[row].take()).collect();
    }
}
