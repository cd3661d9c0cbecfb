//! Refuses a table whose rows or parameters may not be what they seem.

use itertools::Itertools;
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault, number_in};
use super::roles::Role;
use super::verdicts::VerdictKind;
use crate::direction::known_objective;
use crate::place::FilePlace;
use crate::read_options::ReadOptions;
use crate::words::{status_named, words};

const COUNTER_NAMES: [&str; 12] = [
    "",
    "id",
    "idx",
    "index",
    "no",
    "nr",
    "number",
    "row",
    "line",
    "rank",
    "evaluation",
    "unnamed 0",
];
/// These count the measurements of each configuration, so their values recur.
const REPEAT_NAMES: [&str; 4] = ["run", "trial", "repetition", "iteration"];
/// Last words of results, beside those whose direction is known.
const RESULT_WORDS: [&str; 16] = [
    "power",
    "occupancy",
    "cycles",
    "efficiency",
    "accuracy",
    "temperature",
    "elapsed",
    "gbps",
    "gbs",
    "perf",
    "performance",
    "mean",
    "median",
    "avg",
    "std",
    "stddev",
];
const SUMMARY_WORDS: [&str; 16] = [
    "total", "totals", "subtotal", "sum", "mean", "average", "avg", "median", "min", "minimum",
    "max", "maximum", "best", "worst", "std", "count",
];
/// Fewer rows say nothing of a column's nature.
const FEWEST_ROWS: usize = 4;
const FEWEST_ROWS_FOR_FRACTIONS: usize = 8;
const FEWEST_ROWS_FOR_ORDER: usize = 6;

pub(super) fn check(
    table: &ColumnTable,
    roles: &[Role],
    options: &ReadOptions,
) -> Result<(), TableFault> {
    let with_role = |wanted: &dyn Fn(&Role) -> bool| {
        table
            .columns
            .iter()
            .zip(roles)
            .filter(|(_, role)| wanted(role))
            .map(|(column, _)| column)
            .collect_vec()
    };
    let parameters = with_role(&|role| *role == Role::Parameter);
    let are_inferred = options.parameters.is_empty() && !table.marks_parameters;
    check_first_row(table, &parameters)?;
    if !table.marks_parameters {
        check_rows(table, &parameters, are_inferred)?;
    }
    let used = with_role(&|role| {
        matches!(
            role,
            Role::Parameter | Role::Result { .. } | Role::Cost { .. }
        )
    });
    let metrics = with_role(&|role| *role == Role::Metric);
    let numeric_metrics = metrics.iter().filter(|column| column.has_numbers());
    if let Some(doubt) = used
        .iter()
        .chain(numeric_metrics)
        .find_map(|column| column.doubt.clone())
    {
        return Err(doubt);
    }
    if !are_inferred {
        return Ok(());
    }
    let name = options.objective_name();
    let objective =
        with_role(&|role| matches!(role, Role::Result { name: own, .. } if own == name));
    let others =
        with_role(&|role| matches!(role, Role::Metric | Role::VerdictKind(VerdictKind::Remark)));
    check_parameters(&parameters, objective.first().copied())
        .and_then(|()| check_for_more_parameters(&parameters, &others))
        .map_err(|cause| table.fault_in_header(cause))
}

/// Refuses a header's second line: dashes or brackets above numbers, with no number or status anywhere beside them.
fn check_first_row(table: &ColumnTable, parameters: &[&Column]) -> Result<(), TableFault> {
    let is_data = |column: &Column| {
        column.number(0).is_some() || column.text(0).and_then(status_named).is_some()
    };
    let is_line = matches!(table.places.first(), Some(FilePlace::Line(_)));
    if !is_line || table.columns.iter().any(is_data) {
        return Ok(());
    }
    let is_placeholder = |text: &str| !text.starts_with(char::is_alphabetic);
    match parameters
        .iter()
        .find(|column| column.has_numbers() && column.text(0).is_some_and(is_placeholder))
    {
        Some(column) => {
            let cause = format!(
                "this row has no number under `{}` or elsewhere; remove it if it holds units",
                column.heading
            );
            Err(table.fault_in_row(0, cause))
        }
        None => Ok(()),
    }
}

/// Refuses rows that are no configurations: summaries, units and remarks.
fn check_rows(
    table: &ColumnTable,
    parameters: &[&Column],
    are_inferred: bool,
) -> Result<(), TableFault> {
    for column in parameters.iter().copied().chain(table.columns.first()) {
        let is_parameter = parameters
            .iter()
            .any(|parameter| std::ptr::eq(*parameter, column));
        let is_vouched_for = !are_inferred && (is_parameter || !column.has_numbers());
        if let Some(row) = find_summary(column, is_vouched_for) {
            let text = column.text(row).unwrap_or_default();
            let remedy = if is_common_value(text) {
                ", or give --parameters if it is a configuration"
            } else {
                ""
            };
            let cause = format!(
                "`{text}` under `{}` looks like a summary row; remove it{remedy}",
                column.heading
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    for column in parameters {
        let is_numeric = column.has_numbers();
        // Among words, such as compiler flags, a blank is a value.
        let lacks_value = |&row: &usize| {
            let is_all_blank = || parameters.iter().all(|other| other.cells[row].is_none());
            column.cells[row].is_none() && (is_numeric || (parameters.len() > 1 && is_all_blank()))
        };
        if let Some(row) = (0..table.places.len()).find(lacks_value)
            && column.doubt.is_none()
        {
            let cause = format!(
                "there is no value for `{}`; remove the row if it is a title or a summary, or give --parameters \
                 if the column is no parameter",
                column.heading
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    Ok(())
}

/// Whether the word for a summary is also one that parameters have as a value.
fn is_common_value(text: &str) -> bool {
    ["min", "max", "sum", "best", "mean", "avg", "count"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

/// The first row with a word such as `Total`: among numbers, or at the end of a column of other words.
fn find_summary(column: &Column, is_vouched_for: bool) -> Option<usize> {
    let is_numeric = column.has_numbers();
    let is_label = |word: &str| SUMMARY_WORDS.contains(&word.trim_end_matches([':', '.']));
    let is_summary = |text: &str| {
        let lower = text.to_lowercase();
        if is_numeric {
            lower.split_whitespace().any(is_label)
        } else {
            is_label(&lower)
        }
    };
    let rows = column.cells.len();
    let suspects = (0..rows)
        .filter(|&row| column.text(row).is_some_and(is_summary))
        .collect_vec();
    let first = *suspects.first()?;
    let is_at_end = first > 0 && first + suspects.len() == rows;
    let recurs = !suspects.iter().map(|&row| &column.cells[row]).all_unique();
    if !is_numeric && (recurs || !is_at_end) {
        return None;
    }
    // Whoever lists the parameters vouches for a value such as `max`.
    suspects
        .into_iter()
        .find(|&row| !is_vouched_for || !column.text(row).is_some_and(is_common_value))
}

/// Refuses a column that was taken for a parameter only by its place. It would give the results away.
fn check_parameters(parameters: &[&Column], objective: Option<&Column>) -> Result<(), String> {
    let mut doubts = Vec::new();
    let mut sound = Vec::new();
    for &column in parameters {
        let others = parameters
            .iter()
            .copied()
            .filter(|other| !std::ptr::eq(*other, column))
            .collect_vec();
        if others.is_empty() {
            return Ok(());
        } else if numbers_the_rows(column, &others) {
            doubts.push(format!(
                "column `{}` seems to number the rows",
                column.heading
            ));
        } else if is_named_like_result(column) || behaves_like_result(column, &others, objective) {
            doubts.push(format!(
                "column `{}` looks like a result or a label",
                column.heading
            ));
        } else {
            sound.push(&column.heading);
        }
    }
    if doubts.is_empty() {
        return Ok(());
    }
    let example = if sound.is_empty() {
        String::new()
    } else {
        format!(" '{}'", sound.iter().join(","))
    };
    Err(format!(
        "{}, but stands among the parameters; name the true ones, as in --parameters{example} (on a problem, \
         `parameters`)",
        doubts.join(" and ")
    ))
}

fn is_named_like_counter(column: &Column) -> bool {
    let name = words(&column.heading).join(" ");
    let is_unique = || column.distinct() == column.cells.len();
    let has_name = REPEAT_NAMES.contains(&name.as_str())
        || (COUNTER_NAMES.contains(&name.as_str()) && is_unique());
    has_name
        && column
            .values()
            .all(|value| number_in(value).is_some() && value.as_whole().is_some())
}

/// Whether a column has each of 0, 1, 2 and so on once, or each of 1, 2, 3, in any order.
fn counts(column: &Column) -> bool {
    if !column.cells.iter().all_unique() {
        return false;
    }
    let numbers = column
        .values()
        .filter_map(Value::as_whole)
        .sorted()
        .collect_vec();
    let is_unbroken = numbers
        .iter()
        .tuple_windows()
        .all(|(a, b)| a.checked_add(1) == Some(*b));
    numbers.len() == column.cells.len() && matches!(numbers.first(), Some(0 | 1)) && is_unbroken
}

fn numbers_the_rows(column: &Column, others: &[&Column]) -> bool {
    if is_named_like_counter(column) {
        return column.distinct() > 1;
    }
    let varies_otherwise = |other: &&Column| other.distinct() > 1 && !counts(other);
    // In a few rows, a parameter can have each of its values once by chance.
    let fewest_rows = if column.cells.is_sorted() {
        FEWEST_ROWS
    } else {
        FEWEST_ROWS_FOR_ORDER
    };
    column.cells.len() >= fewest_rows && counts(column) && others.iter().any(varies_otherwise)
}

fn is_named_like_result(column: &Column) -> bool {
    let without_unit = column.heading.split(['(', '[']).next().unwrap_or_default();
    let has_result_name = known_objective(&column.heading).is_some()
        || words(without_unit)
            .last()
            .is_some_and(|last| RESULT_WORDS.contains(&last.as_str()));
    let is_switch = column
        .values()
        .all(|value| matches!(value.as_whole(), Some(0 | 1)));
    has_result_name && column.has_numbers() && !is_switch && column.distinct() > 1
}

/// A parameter's values recur. A result's hardly do, and the other columns tell the rows apart without it.
fn behaves_like_result(column: &Column, others: &[&Column], objective: Option<&Column>) -> bool {
    let rows = column.cells.len();
    if rows < FEWEST_ROWS || column.distinct() * 4 <= rows * 3 {
        return false;
    }
    let fractions = column.values().filter(|value| is_fraction(value));
    if rows >= FEWEST_ROWS_FOR_FRACTIONS && fractions.unique().count() * 4 > rows * 3 {
        return true;
    }
    let recurring = others
        .iter()
        .copied()
        .filter(|other| other.distinct() * 4 <= rows * 3)
        .collect_vec();
    let is_redundant = (0..rows).map(|row| key(&recurring, row)).all_unique();
    let combinations = recurring.iter().fold(1_usize, |product, other| {
        product.saturating_mul(other.distinct())
    });
    // A sparse sample of a large space can have a parameter whose values never recur.
    let is_dense = combinations <= 2 * rows;
    let follows = objective.is_some_and(|objective| follows_order(column, objective));
    if is_redundant {
        is_dense || follows || !column.has_numbers()
    } else {
        follows && column.values().any(is_fraction)
    }
}

fn is_fraction(value: &Value) -> bool {
    value.as_float().is_some() && value.as_whole().is_none()
}

/// Whether a column only rises, or only falls, as the objective rises.
fn follows_order(column: &Column, objective: &Column) -> bool {
    let pairs =
        (0..column.cells.len()).filter_map(|row| objective.number(row).zip(column.number(row)));
    let ordered = pairs
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, own)| own)
        .collect_vec();
    ordered.len() >= FEWEST_ROWS_FOR_ORDER
        && (ordered.is_sorted() || ordered.iter().rev().is_sorted())
}

fn key<'a>(columns: &[&'a Column], row: usize) -> Vec<&'a Option<Value>> {
    columns.iter().map(|column| &column.cells[row]).collect()
}

/// In `id,time,size`, all that stands before the results is the row's number.
fn check_only_parameter(only: &Column, others: &[&Column]) -> Result<(), String> {
    let rows = only.cells.len();
    let candidates = others
        .iter()
        .filter(|other| other.distinct() > 1 && !is_named_like_result(other))
        .collect_vec();
    let recurring = candidates
        .iter()
        .filter(|other| 2 * other.distinct() <= rows)
        .map(|other| **other)
        .collect_vec();
    let is_redundant =
        rows >= FEWEST_ROWS && (0..rows).map(|row| key(&recurring, row)).all_unique();
    if (is_named_like_counter(only) && !candidates.is_empty()) || (counts(only) && is_redundant) {
        return Err(format!(
            "column `{}` seems to number the rows, and no other stands before the results; name the parameters \
             with --parameters A,B (on a problem, `parameters`)",
            only.heading
        ));
    }
    Ok(())
}

/// Where rows have the same parameters and differ in a later column, that can be a parameter too.
fn check_for_more_parameters(parameters: &[&Column], others: &[&Column]) -> Result<(), String> {
    let rows = parameters.first().map_or(0, |column| column.cells.len());
    if let [only] = parameters {
        check_only_parameter(only, others)?;
    }
    if others.is_empty() {
        return Ok(());
    }
    let configurations = (0..rows).map(|row| key(parameters, row)).unique().count();
    if configurations == rows {
        return Ok(());
    }
    for column in others {
        let recurs = column.distinct() < rows || configurations == 1;
        if !recurs || is_named_like_result(column) || is_named_like_counter(column) {
            continue;
        }
        let with_column = (0..rows)
            .map(|row| (key(parameters, row), &column.cells[row]))
            .unique()
            .count();
        if with_column > configurations {
            return Err(format!(
                "the columns before the results ({}) do not tell the rows apart, and later ones such as `{}` may \
                 be parameters; name them all with --parameters A,B (on a problem, `parameters`)",
                parameters
                    .iter()
                    .map(|column| format!("`{}`", column.heading))
                    .join(", "),
                column.heading
            ));
        }
    }
    Ok(())
}
