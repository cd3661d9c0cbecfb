//! Optuna's table of trials, as `Study.trials_dataframe` and `optuna trials` give it.

use itertools::Itertools;

use super::{Fault, ReadOptions, Table, headings};
use crate::import::direction::{ask_for_direction, objective_among};

const PARAMETER_PREFIX: &str = "params_";
/// The value of such a trial is missing, or only a step on the way.
const UNFINISHED: [&str; 3] = ["pruned", "running", "waiting"];

/// Where the objectives stand, if these are the headings of a table of trials.
pub(super) fn value_columns<'a>(headings: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let headings = headings.collect_vec();
    if !headings.iter().any(|heading| heading.starts_with(PARAMETER_PREFIX)) {
        return Vec::new();
    }
    let is_value = |heading: &&str| matches!(heading.split('_').next(), Some("value" | "values"));
    headings.iter().positions(is_value).collect()
}

/// Marks the parameters and drops unfinished trials. Any other table is left as it is.
pub(super) fn adapt(table: &mut Table, options: &ReadOptions) -> Result<(), Fault> {
    let values = value_columns(table.columns.iter().map(|column| column.heading.as_str()));
    if values.is_empty() {
        return Ok(());
    }
    if options.objective.is_none() {
        let names = values.iter().map(|&column| table.columns[column].heading.clone()).collect_vec();
        let cause = objective_among(&names).err().unwrap_or_else(|| ask_for_direction(&names[0]));
        return Err(table.fault_in_header(cause));
    }
    let objective = super::objective_name(options);
    let taken = table.columns.iter().map(|column| column.heading.clone()).collect_vec();
    for column in &mut table.columns {
        let Some(name) = column.heading.strip_prefix(PARAMETER_PREFIX) else { continue };
        column.is_marked_parameter = true;
        let is_listed_whole = options.parameters.contains(&column.heading);
        if !is_listed_whole
            && !headings::may_hold(name, objective)
            && !taken.iter().any(|other| other == name)
        {
            column.heading = name.to_owned();
        }
    }
    table.columns.retain(|column| column.heading != "number" || options.parameters.contains(&column.heading));
    table.marks_parameters = true;
    drop_unfinished(table);
    Ok(())
}

fn drop_unfinished(table: &mut Table) {
    let Some(states) = table.column("state") else { return };
    let is_finished =
        |row| states.text(row).is_none_or(|state| !UNFINISHED.contains(&state.to_lowercase().as_str()));
    let kept = (0..table.places.len()).filter(|&row| is_finished(row)).collect_vec();
    table.is_partial = kept.len() < table.places.len();
    table.places = kept.iter().map(|&row| table.places[row]).collect();
    for column in &mut table.columns {
        column.cells = kept.iter().map(|&row| column.cells[row].take()).collect();
    }
}
