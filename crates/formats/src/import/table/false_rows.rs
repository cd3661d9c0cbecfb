//! Refuses rows that are no configurations: summaries, units and remarks.

use itertools::Itertools;

use super::columns::{Column, ColumnTable, TableFault};
use crate::place::FilePlace;
use crate::statuses::status_named;

const SUMMARY_WORDS: [&str; 14] = [
    "total",
    "totals",
    "subtotal",
    "average",
    "median",
    "minimum",
    "maximum",
    "worst",
    "std",
    "stdev",
    "stddev",
    "standarddeviation",
    "geomean",
    "geometricmean",
];
/// Words for summaries that parameters also have as values.
const COMMON_VALUES: [&str; 11] = [
    "min", "max", "sum", "best", "mean", "avg", "count", "sd", "var", "variance", "range",
];

/// Refuses a header's second line: dashes or brackets above numbers, with no number or status anywhere beside them.
pub(super) fn check_first_row(
    table: &ColumnTable,
    parameters: &[&Column],
) -> Result<(), TableFault> {
    let is_data = |column: &Column| {
        column.number(0).is_some() || column.text(0).and_then(status_named).is_some()
    };
    let is_line = matches!(table.places.first(), Some(FilePlace::Line(_)));
    if !is_line || table.columns.iter().any(is_data) {
        return Ok(());
    }
    let is_placeholder = |text: &str| !text.starts_with(char::is_alphabetic);
    for column in parameters {
        if column.has_numbers() && column.text(0).is_some_and(is_placeholder) {
            let cause = format!(
                "this row has no number under `{}` or elsewhere; remove it if it holds units",
                column.heading
            );
            return Err(table.fault_in_row(0, cause));
        }
    }
    Ok(())
}

pub(super) fn check_for_summaries(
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
    Ok(())
}

pub(super) fn check_for_blanks(
    table: &ColumnTable,
    parameters: &[&Column],
) -> Result<(), TableFault> {
    let are_all_blank = |row: usize| {
        parameters.len() > 1 && parameters.iter().all(|column| column.cells[row].is_none())
    };
    for column in parameters {
        let is_numeric = column.has_numbers();
        // Among words, such as compiler flags, a blank is a value.
        let lacks_value =
            |&row: &usize| column.cells[row].is_none() && (is_numeric || are_all_blank(row));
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
    COMMON_VALUES
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

/// Case, spaces and stops aside, as in `Std. dev.`.
fn is_summary_word(text: &str) -> bool {
    let word = text.to_lowercase().replace([' ', '.', ':'], "");
    SUMMARY_WORDS.contains(&word.as_str()) || is_common_value(&word)
}

/// The first row with a word such as `Total`: among numbers, or at the end of a column of other words.
fn find_summary(column: &Column, is_vouched_for: bool) -> Option<usize> {
    let is_numeric = column.has_numbers();
    let is_summary = |text: &str| {
        is_summary_word(text) || (is_numeric && text.split_whitespace().any(is_summary_word))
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
