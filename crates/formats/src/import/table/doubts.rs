//! Refuses a table whose rows or parameters may not be what they seem.

use tunelab_records::{Measurement, Objective};

use super::columns::{Column, ColumnTable, TableFault};
use super::roles::Role;
use super::verdicts::VerdictKind;
use super::winners::Standings;
use super::{false_parameters, false_rows, marks, summaries};
use crate::read_options::ReadOptions;

pub(super) fn check(
    table: &ColumnTable,
    roles: &[Role],
    options: &ReadOptions,
) -> Result<(), TableFault> {
    let parameters = columns_with(table, roles, |role| *role == Role::Parameter);
    let are_inferred = are_parameters_inferred(table, options);
    false_rows::check_first_row(table, &parameters)?;
    if !table.marks_parameters {
        false_rows::check_for_summaries(table, &parameters, are_inferred)?;
        false_rows::check_for_blanks(table, &parameters)?;
    }
    check_readings(table, roles)?;
    if are_inferred {
        check_required(table, roles, options).map_err(|cause| table.fault_in_header(cause))?;
        check_inferred(table, roles, &parameters, options.objective_name())
            .map_err(|cause| table.fault_in_header(cause))?;
    }
    Ok(())
}

/// Refuses a table whose best row may be a summary or a failure. `measurements` has one for each row.
pub(super) fn check_winners(
    table: &ColumnTable,
    roles: &[Role],
    measurements: &[Measurement],
    options: &ReadOptions,
) -> Result<(), TableFault> {
    let parameters = columns_with(table, roles, |role| *role == Role::Parameter);
    let least_time = Objective::Minimise("time".to_owned());
    let objective = options.objective.as_ref().unwrap_or(&least_time);
    let standings = Standings::of(measurements, &parameters, objective);
    if are_parameters_inferred(table, options) {
        if let Some(results) = objective_column(table, roles, objective.name()) {
            summaries::check(table, &parameters, results, &standings)?;
        }
        marks::check_parameters(table, &parameters, &standings)?;
    }
    marks::check_results(table, &other_columns(table, roles), &standings)
}

fn are_parameters_inferred(table: &ColumnTable, options: &ReadOptions) -> bool {
    options.parameters.is_empty() && !table.marks_parameters
}

fn objective_column<'a>(
    table: &'a ColumnTable,
    roles: &[Role],
    objective: &str,
) -> Option<&'a Column> {
    let is_objective = |role: &Role| matches!(role, Role::Result { name, .. } if name == objective);
    columns_with(table, roles, is_objective).first().copied()
}

/// The columns whose meaning is not known.
fn other_columns<'a>(table: &'a ColumnTable, roles: &[Role]) -> Vec<&'a Column> {
    columns_with(table, roles, |role| {
        matches!(role, Role::Metric | Role::Verdict(VerdictKind::Remark))
    })
}

fn columns_with<'a>(
    table: &'a ColumnTable,
    roles: &[Role],
    is_wanted: impl Fn(&Role) -> bool,
) -> Vec<&'a Column> {
    let columns = table.columns.iter().zip(roles);
    columns
        .filter(|(_, role)| is_wanted(role))
        .map(|(column, _)| column)
        .collect()
}

/// Refuses a column that is used and whose cells may have been misread.
fn check_readings(table: &ColumnTable, roles: &[Role]) -> Result<(), TableFault> {
    let mut used = columns_with(table, roles, |role| {
        matches!(
            role,
            Role::Parameter
                | Role::Result { .. }
                | Role::Cost { .. }
                | Role::Verdict(VerdictKind::Constraints)
        )
    });
    let metrics = columns_with(table, roles, |role| *role == Role::Metric);
    used.extend(metrics.into_iter().filter(|column| column.has_numbers()));
    for column in used {
        if let Some(doubt) = &column.doubt {
            return Err(doubt.clone());
        }
    }
    Ok(())
}

/// Refuses a column that would be a parameter if no requirement read it.
fn check_required(
    table: &ColumnTable,
    roles: &[Role],
    options: &ReadOptions,
) -> Result<(), String> {
    for (column, role) in table.columns.iter().zip(roles) {
        let name = match role {
            Role::Result { name, .. } if name != "time" && options.only_required.contains(name) => {
                name
            }
            Role::Result { .. } | Role::Cost { .. } => break,
            _ => continue,
        };
        if !false_parameters::is_named_like_result(column) {
            return Err(format!(
                "`{name}` stands among the parameters, and a requirement reads only results. To keep some values of a \
                 parameter, give --set; if it is a result, list the parameters with --parameters"
            ));
        }
    }
    Ok(())
}

/// Checks parameters that were told only from where their columns stand.
fn check_inferred(
    table: &ColumnTable,
    roles: &[Role],
    parameters: &[&Column],
    objective: &str,
) -> Result<(), String> {
    let results = objective_column(table, roles, objective);
    let others = other_columns(table, roles);
    false_parameters::check_parameters(parameters, results)?;
    false_parameters::check_for_more_parameters(parameters, &others)
}
