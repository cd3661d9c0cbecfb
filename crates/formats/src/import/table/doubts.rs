//! Refuses a table whose rows or parameters may not be what they seem.

use itertools::Itertools;
use tunelab_records::{Measurement, Objective, Status};

use super::columns::{Column, ColumnTable, TableFault, cells_in_row};
use super::roles::{Role, columns_with};
use super::verdicts::VerdictKind;
use super::{false_parameters, marks, summaries};
use crate::read_options::ReadOptions;

pub(super) fn check(
    table: &ColumnTable,
    roles: &[Role],
    options: &ReadOptions,
) -> Result<(), TableFault> {
    let parameters = columns_with(table, roles, |role| *role == Role::Parameter);
    let are_inferred = options.parameters.is_empty() && !table.marks_parameters;
    if !table.marks_parameters {
        summaries::check(
            table,
            &parameters,
            are_inferred,
            objective_column(table, roles, options),
        )?;
    }
    check_readings(table, roles)?;
    if are_inferred {
        check_required(table, roles, options)
            .and_then(|()| false_parameters::check(&parameters, &unknown_columns(table, roles)))
            .map_err(|cause| table.fault_in_header(cause))?;
    }
    Ok(())
}

/// Refuses a table whose best row may be a failure. `measurements` has one for each row.
pub(super) fn check_winners(
    table: &ColumnTable,
    roles: &[Role],
    measurements: &[Measurement],
    options: &ReadOptions,
) -> Result<(), TableFault> {
    let parameters = columns_with(table, roles, |role| *role == Role::Parameter);
    let objective: Objective = options.objective.clone().unwrap_or_default();
    let wrong = measurements
        .iter()
        .positions(|measured| measured.status == Status::Incorrect);
    let wrong: rustc_hash::FxHashSet<_> = wrong.map(|row| cells_in_row(&parameters, row)).collect();
    let loss_in = |row: usize| {
        let mut judged = measurements[row].clone();
        objective.judge(&mut judged);
        objective
            .loss(&judged)
            .filter(|_| wrong.is_empty() || !wrong.contains(&cells_in_row(&parameters, row)))
    };
    let losses = (0..measurements.len())
        .filter_map(|row| Some((row, loss_in(row)?)))
        .collect_vec();
    let winners = losses
        .iter()
        .min_set_by(|(_, one), (_, other)| one.total_cmp(other));
    let winners = winners.into_iter().map(|&(row, _)| row).collect_vec();
    let successes = losses.iter().map(|&(row, _)| row).collect_vec();
    marks::check(table, &unknown_columns(table, roles), &successes, &winners)
}

fn objective_column<'a>(
    table: &'a ColumnTable,
    roles: &[Role],
    options: &ReadOptions,
) -> Option<&'a Column> {
    let is_objective =
        |role: &Role| matches!(role, Role::Result { name, .. } if name == options.objective_name());
    columns_with(table, roles, is_objective).pop()
}

fn unknown_columns<'a>(table: &'a ColumnTable, roles: &[Role]) -> Vec<&'a Column> {
    columns_with(table, roles, |role| {
        matches!(role, Role::Metric | Role::Verdict(VerdictKind::Remark))
    })
}

/// Refuses a column that is used and whose cells may have been misread.
fn check_readings(table: &ColumnTable, roles: &[Role]) -> Result<(), TableFault> {
    for (column, role) in table.columns.iter().zip(roles) {
        let is_used = match role {
            Role::Parameter
            | Role::Result { .. }
            | Role::Cost { .. }
            | Role::Verdict(VerdictKind::Constraints) => true,
            Role::Metric => column.has_numbers(),
            _ => false,
        };
        if let Some(doubt) = column.doubt.as_ref().filter(|_| is_used) {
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
