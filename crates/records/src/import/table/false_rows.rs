//! Refuses rows that are no configurations: summaries, units and remarks.

use itertools::Itertools;

use super::columns::{Column, ColumnTable, TableFault};
use crate::place::FilePlace;
use crate::words::status_named;

const SUMMARY_WORDS: [&str; 16] = [
    "total", "totals", "subtotal", "sum", "mean", "average", "avg", "median", "min", "minimum",
    "max", "maximum", "best", "worst", "std", "count",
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
