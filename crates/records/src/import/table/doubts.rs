//! Refuses a table whose rows or parameters may not be what they seem.

use super::columns::{Column, ColumnTable, TableFault};
use super::roles::Role;
use super::verdicts::VerdictKind;
use super::{false_parameters, false_rows};
use crate::read_options::ReadOptions;

pub(super) fn check(
    table: &ColumnTable,
    roles: &[Role],
    options: &ReadOptions,
) -> Result<(), TableFault> {
    let parameters = columns_with(table, roles, |role| *role == Role::Parameter);
    let are_inferred = options.parameters.is_empty() && !table.marks_parameters;
    false_rows::check_first_row(table, &parameters)?;
    if !table.marks_parameters {
        false_rows::check_for_summaries(table, &parameters, are_inferred)?;
        false_rows::check_for_blanks(table, &parameters)?;
    }
    check_readings(table, roles)?;
    if are_inferred {
        check_inferred(table, roles, &parameters, options.objective_name())
            .map_err(|cause| table.fault_in_header(cause))?;
    }
    Ok(())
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
            Role::Parameter | Role::Result { .. } | Role::Cost { .. }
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

/// Checks parameters that were told only from where their columns stand.
fn check_inferred(
    table: &ColumnTable,
    roles: &[Role],
    parameters: &[&Column],
    objective: &str,
) -> Result<(), String> {
    let objectives = columns_with(
        table,
        roles,
        |role| matches!(role, Role::Result { name, .. } if name == objective),
    );
    let others = columns_with(table, roles, |role| {
        matches!(role, Role::Metric | Role::Verdict(VerdictKind::Remark))
    });
    false_parameters::check_parameters(parameters, objectives.first().copied())?;
    false_parameters::check_for_more_parameters(parameters, &others)
}
