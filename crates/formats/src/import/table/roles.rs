//! Decides what each column of a table holds.

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_space::{Value, suggestion};

use super::columns::{Column, ColumnTable};
use super::headings::{StatedUnit, TimeHeading, may_hold};
use super::verdicts::VerdictKind;
use crate::import::cost::RecordedCost;
use crate::read_options::{ReadOptions, TimeUnit};

#[derive(PartialEq)]
pub(super) enum Role {
    Parameter,
    /// `time` or the objective, which has a number or marks a failure.
    Result {
        name: String,
        scale: f64,
    },
    /// Any other column, of which only numbers are kept.
    Metric,
    /// A part of the cost, by Kernel Tuner's name for it.
    Cost {
        name: String,
        scale: f64,
    },
    /// The unit of each row's time.
    TimeUnit,
    /// The time of each launch, as a JSON list.
    Samples,
    Verdict(VerdictKind),
    Unused,
}

pub(super) fn assign(table: &ColumnTable, options: &ReadOptions) -> Result<Vec<Role>, String> {
    check_wanted_columns(table, options)?;
    let known = known_roles(table, options)?;
    let infers_parameters = options.parameters.is_empty() && !table.marks_parameters;
    let parameters_end = if infers_parameters {
        end_of_parameters(table, &known)
    } else {
        0
    };
    let mut roles = Vec::new();
    for (place, (column, known_role)) in table.columns.iter().zip(known).enumerate() {
        let role = if let Some(role) = known_role {
            role
        } else if place < parameters_end && !is_rate(column) {
            Role::Parameter
        } else {
            VerdictKind::among_results(column).map_or(Role::Metric, Role::Verdict)
        };
        roles.push(role);
    }
    check_names(table, &roles)?;
    Ok(roles)
}

/// Refuses a table that lacks a listed parameter or the objective.
fn check_wanted_columns(table: &ColumnTable, options: &ReadOptions) -> Result<(), String> {
    let headings = || table.columns.iter().map(|column| column.heading.as_str());
    for name in &options.parameters {
        if table.column(name).is_none() {
            return Err(format!(
                "there is no column `{name}`{}",
                suggestion(name, headings())
            ));
        }
    }
    let is_missing = |name: &&str| !headings().any(|heading| may_hold(heading, name));
    if let Some(objective) = options.result_names().find(is_missing) {
        return Err(format!(
            "no column is named `{objective}`{}; name the objective with --minimise or --maximise",
            suggestion(objective, headings())
        ));
    }
    Ok(())
}

/// Each column's role, where that does not depend on its place.
fn known_roles(table: &ColumnTable, options: &ReadOptions) -> Result<Vec<Option<Role>>, String> {
    let is_stated_parameter = |column: &Column| {
        if options.parameters.is_empty() {
            column.is_marked_parameter
        } else {
            options.parameters.contains(&column.heading)
        }
    };
    let has_clear_time = table.columns.iter().any(|column| {
        !is_stated_parameter(column) && TimeHeading::parse(&column.heading).is_time()
    });
    let mut known = Vec::new();
    for column in &table.columns {
        if is_stated_parameter(column) {
            known.push(Some(Role::Parameter));
        } else {
            known.push(role_by_name(column, has_clear_time, options)?);
        }
    }
    Ok(known)
}

/// Parameters stand before the first result, or anywhere if the results come first.
fn end_of_parameters(table: &ColumnTable, known: &[Option<Role>]) -> usize {
    let is_result =
        |role: &Option<Role>| matches!(role, Some(Role::Result { .. } | Role::Cost { .. }));
    let first_result = known.iter().position(is_result).unwrap_or(known.len());
    let mut leading = table.columns.iter().zip(known).take(first_result);
    let results_lead = leading.all(|(column, role)| role.is_some() || is_rate(column));
    if results_lead {
        known.len()
    } else {
        first_result
    }
}

fn is_rate(column: &Column) -> bool {
    column.heading.ends_with("/s")
}

/// The role of a column with a well-known name, such as `time`, `Time (us)` or `compile_time_s`.
fn role_by_name(
    column: &Column,
    has_clear_time: bool,
    options: &ReadOptions,
) -> Result<Option<Role>, String> {
    let is_held = |name: &&str| *name != "time" && may_hold(&column.heading, name);
    if let Some(objective) = options.result_names().find(is_held) {
        return Ok(Some(Role::Result {
            name: objective.to_owned(),
            scale: 1.0,
        }));
    }
    let heading = TimeHeading::parse(&column.heading);
    if heading.is_time() || (heading.may_be_time() && !has_clear_time) {
        if let StatedUnit::Known(stated) = &heading.unit
            && let Some(given) = options.time_unit
            && *stated != given
        {
            return Err(format!(
                "`{}` states a unit, which --time-unit contradicts",
                column.heading
            ));
        }
        let scale = scale(column, &heading, options.time_unit)?;
        return Ok(Some(Role::Result {
            name: "time".to_owned(),
            scale,
        }));
    }
    if RecordedCost::default().part(&heading.name).is_some() {
        let scale = scale(column, &heading, options.time_unit)?;
        return Ok(Some(Role::Cost {
            name: heading.name,
            scale,
        }));
    }
    Ok(role_of_other_column(column, &heading.name))
}

/// The role of a well-known column that holds neither a result nor a cost.
fn role_of_other_column(column: &Column, name: &str) -> Option<Role> {
    let is_time_unit = |value: &Value| value.to_string().parse::<TimeUnit>().is_ok();
    let is_named_like_unit = ["unit", "units", "time_unit", "timeunit"].contains(&name);
    let is_index_of_pandas =
        column.heading.is_empty() || column.heading.starts_with("__index_level_");
    if is_named_like_unit && column.values().any(is_time_unit) {
        Some(Role::TimeUnit)
    } else if name == "times" {
        Some(Role::Samples)
    } else if name == "timestamp" || is_index_of_pandas {
        Some(Role::Unused)
    } else {
        VerdictKind::anywhere(column).map(Role::Verdict)
    }
}

/// The milliseconds in a column's unit.
fn scale(column: &Column, heading: &TimeHeading, given: Option<TimeUnit>) -> Result<f64, String> {
    match (&heading.unit, given) {
        (&StatedUnit::Known(unit), _) | (_, Some(unit)) => Ok(unit.milliseconds()),
        (StatedUnit::Unstated, None) => Ok(1.0),
        (StatedUnit::Unknown(unit), None) => {
            let is_garbled = unit.contains(char::REPLACEMENT_CHARACTER);
            let fault = if is_garbled {
                "unreadable, as the file is not in UTF-8"
            } else {
                "not known"
            };
            Err(format!(
                "the unit of `{}` is {fault}; give --time-unit s, ms, us or ns",
                column.heading
            ))
        }
    }
}

fn check_names(table: &ColumnTable, roles: &[Role]) -> Result<(), String> {
    if !roles.contains(&Role::Parameter) {
        return Err("no column is a parameter; name them with --parameters".to_owned());
    }
    let mut parameters = Vec::new();
    let mut results = Vec::new();
    for (column, role) in table.columns.iter().zip(roles) {
        match role {
            Role::Parameter => parameters.push(&column.heading),
            Role::Result { name, .. } | Role::Cost { name, .. } => results.push(name),
            Role::Metric => results.push(&column.heading),
            _ => {}
        }
    }
    let mut repeated = parameters
        .into_iter()
        .duplicates()
        .chain(results.into_iter().duplicates());
    match repeated.next() {
        Some(name) => Err(format!(
            "two columns hold `{name}`; rename one, or list it in --parameters if it is a parameter"
        )),
        None => Ok(()),
    }
}

pub(super) fn columns_with<'a>(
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

/// Each role that occurs, in words, with the headings of its columns.
pub(super) fn in_words(table: &ColumnTable, roles: &[Role]) -> Vec<(&'static str, Vec<String>)> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (column, role) in table.columns.iter().zip(roles) {
        let word = match role {
            Role::Parameter => "parameters",
            Role::Result { .. } => "results",
            Role::Metric if column.has_numbers() => "metrics",
            Role::Cost { .. } => "costs",
            Role::TimeUnit => "unit",
            Role::Samples => "samples",
            Role::Verdict(VerdictKind::Remark) => "remarks",
            Role::Verdict(_) => "verdicts",
            Role::Metric | Role::Unused => "not used",
        };
        groups.entry(word).or_default().push(column.heading.clone());
    }
    groups.into_iter().collect()
}
