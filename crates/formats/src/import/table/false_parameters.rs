//! Refuses columns that were taken for parameters, or for none, only by their place.

use itertools::Itertools;
use tunelab_records::words;
use tunelab_space::Value;

use super::columns::{Column, cells_in_row, number_in};
use crate::direction::known_objective;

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
/// Fewer rows say nothing of a column's nature.
const FEWEST_ROWS: usize = 4;
const FEWEST_ROWS_FOR_FRACTIONS: usize = 8;
const FEWEST_ROWS_FOR_ORDER: usize = 6;

/// Refuses a column that was taken for a parameter only by its place. It would give the results away.
pub(super) fn check_parameters(
    parameters: &[&Column],
    objective: Option<&Column>,
) -> Result<(), String> {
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
        }
        if numbers_the_rows(column, &others) {
            doubts.push(format!(
                "column `{}` seems to number the rows",
                column.heading
            ));
        } else if labels_the_rows(column)
            || is_named_like_result(column)
            || behaves_like_result(column, &others, objective)
        {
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

/// Whether each row has an identifier, a hash or a time of its own there.
fn labels_the_rows(column: &Column) -> bool {
    let is_label = |word: &String| ["id", "uuid", "hash", "timestamp"].contains(&word.as_str());
    let is_hash =
        |text: &str| text.len() >= 8 && text.chars().all(|it| it.is_ascii_hexdigit() || it == '-');
    let is_like_label = words(&column.heading).iter().any(is_label)
        || column
            .values()
            .all(|value| value.as_str().is_some_and(is_hash));
    is_like_label && column.cells.len() > 1 && column.cells.iter().all_unique()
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
pub(super) fn is_count_of_rows(column: &Column) -> bool {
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
    let varies_otherwise = |other: &&Column| other.distinct() > 1 && !is_count_of_rows(other);
    // In a few rows, a parameter can have each of its values once by chance.
    let fewest_rows = if column.cells.is_sorted() {
        FEWEST_ROWS
    } else {
        FEWEST_ROWS_FOR_ORDER
    };
    column.cells.len() >= fewest_rows
        && is_count_of_rows(column)
        && others.iter().any(varies_otherwise)
}

pub(super) fn is_named_like_result(column: &Column) -> bool {
    let without_unit = column.heading.split(['(', '[']).next().unwrap_or_default();
    let ends_in_result_word = words(without_unit)
        .last()
        .is_some_and(|last| RESULT_WORDS.contains(&last.as_str()));
    let has_result_name = known_objective(&column.heading).is_some() || ends_in_result_word;
    let is_switch = column
        .values()
        .all(|value| matches!(value.as_whole(), Some(0 | 1)));
    let could_be_result = || column.has_numbers() && !is_switch && column.distinct() > 1;
    has_result_name && could_be_result()
}

/// A parameter's values recur. A result's hardly do, and the other columns tell the rows apart without it.
fn behaves_like_result(column: &Column, others: &[&Column], objective: Option<&Column>) -> bool {
    let rows = column.cells.len();
    if rows < FEWEST_ROWS || values_recur(column) {
        return false;
    }
    let fractions = column.values().filter(|value| is_fraction(value));
    if rows >= FEWEST_ROWS_FOR_FRACTIONS && fractions.unique().count() * 4 > rows * 3 {
        return true;
    }
    let recurring = others
        .iter()
        .copied()
        .filter(|other| values_recur(other))
        .collect_vec();
    let is_redundant = tell_rows_apart(&recurring, rows);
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

/// Whether at least a quarter of the cells repeat an earlier one.
fn values_recur(column: &Column) -> bool {
    column.distinct() * 4 <= column.cells.len() * 3
}

fn tell_rows_apart(columns: &[&Column], rows: usize) -> bool {
    (0..rows).map(|row| cells_in_row(columns, row)).all_unique()
}

fn is_fraction(value: &Value) -> bool {
    value.as_float().is_some() && value.as_whole().is_none()
}

/// Whether a column only rises, or only falls, as the objective rises.
fn follows_order(column: &Column, objective: &Column) -> bool {
    let pairs =
        (0..column.cells.len()).filter_map(|row| objective.number(row).zip(column.number(row)));
    let ordered = pairs
        .sorted_by(|(one, _), (other, _)| one.total_cmp(other))
        .map(|(_, own)| own)
        .collect_vec();
    ordered.len() >= FEWEST_ROWS_FOR_ORDER
        && (ordered.is_sorted() || ordered.iter().rev().is_sorted())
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
    let is_redundant = rows >= FEWEST_ROWS && tell_rows_apart(&recurring, rows);
    let is_counter_by_name =
        (is_named_like_counter(only) || labels_the_rows(only)) && !candidates.is_empty();
    let is_counter_by_values = is_redundant && is_count_of_rows(only);
    if is_counter_by_name || is_counter_by_values {
        return Err(format!(
            "column `{}` seems to number the rows, and no other stands before the results; name the parameters \
             with --parameters A,B (on a problem, `parameters`)",
            only.heading
        ));
    }
    Ok(())
}

/// Where rows have the same parameters and differ in a later column, that can be a parameter too.
pub(super) fn check_for_more_parameters(
    parameters: &[&Column],
    others: &[&Column],
) -> Result<(), String> {
    let rows = parameters.first().map_or(0, |column| column.cells.len());
    if let [only] = parameters {
        check_only_parameter(only, others)?;
    }
    if others.is_empty() {
        return Ok(());
    }
    let configurations = (0..rows)
        .map(|row| cells_in_row(parameters, row))
        .unique()
        .count();
    if configurations == rows {
        return Ok(());
    }
    for column in others {
        let recurs = column.distinct() < rows || configurations == 1;
        if !recurs || is_named_like_result(column) || is_named_like_counter(column) {
            continue;
        }
        let with_column = (0..rows)
            .map(|row| (cells_in_row(parameters, row), &column.cells[row]))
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
