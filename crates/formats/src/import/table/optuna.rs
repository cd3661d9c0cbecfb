//! Optuna's table of trials, as `Study.trials_dataframe` and `optuna trials` give it.

use itertools::Itertools;
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault, number_in};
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

/// Whether this is the heading of all of a trial's constraints, or of a named one.
pub(super) fn holds_constraints(heading: &str) -> bool {
    heading.split(':').next() == Some("system_attrs_constraints")
}

/// Whether no constraint is above 0, unless the cell is neither a number nor a list of them.
pub(super) fn is_feasible(constraints: &Value) -> Option<bool> {
    let Some(list) = constraints.as_str() else {
        return Some(constraints.as_float()? <= 0.0);
    };
    let mut is_feasible = true;
    for item in list.split(['(', ')', '[', ']', ',', ' ']) {
        // NumPy writes `np.float64(0.5)`, and a trial without constraints has `None`.
        if ["", "None", "array"].contains(&item) || item.starts_with("np.") {
            continue;
        }
        let number = Value::from_text(item).as_float().or(item.parse().ok())?;
        is_feasible &= number <= 0.0;
    }
    Some(is_feasible)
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
    trust_own_columns(table);
    for column in &mut table.columns {
        if column.is_marked_parameter {
            restore_integers(column);
        }
    }
    drop_unfinished(table);
    Ok(())
}

/// What Optuna itself notes marks no failure, nor does the user's copy of the constraints.
fn trust_own_columns(table: &mut ColumnTable) {
    let has_constraints = table
        .columns
        .iter()
        .any(|column| holds_constraints(&column.heading));
    for column in &mut table.columns {
        let heading = column.heading.as_str();
        let is_copy = has_constraints && heading.starts_with("user_attrs_constraint");
        let is_own = ["system_attrs", "value", "datetime_", "duration", "number"]
            .iter()
            .any(|start| heading.starts_with(start));
        column.is_understood = is_own || is_copy;
    }
}

/// pandas turns integers into floats if some trial lacks the parameter.
fn restore_integers(column: &mut Column) {
    let is_missing = |cell: &Option<Value>| {
        cell.as_ref()
            .is_none_or(|value| value.as_str() == Some("None"))
    };
    let is_whole = |value: &Value| number_in(value).is_none() || value.as_whole().is_some();
    if !column.cells.iter().any(is_missing) || !column.values().all(is_whole) {
        return;
    }
    for value in column.cells.iter_mut().flatten() {
        if matches!(value, Value::Float(_))
            && let Some(whole) = value.as_whole()
        {
            *value = whole.into();
        }
    }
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
