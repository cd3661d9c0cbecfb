//! Refuses a winner that a column of unknown meaning sets apart, since that is how failures are marked.

use itertools::Itertools;
use tunelab_records::verdict::flag_means_right;
use tunelab_records::{Status, words};
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault, number_in};
use super::verdicts::{mentions_failure, status_of, truth_of};

/// Amounts that are 0 for many sound variants.
const RESOURCES: [&str; 6] = ["size", "memory", "bytes", "registers", "spill", "spills"];

pub(super) fn check(
    table: &ColumnTable,
    columns: &[&Column],
    successes: &[usize],
    winners: &[usize],
) -> Result<(), TableFault> {
    for column in columns.iter().filter(|column| !column.is_understood) {
        // JSON's `null` is read as `None`, and is a blank.
        let cell = |&row: &usize| {
            column.cells[row]
                .as_ref()
                .filter(|value| value.as_str() != Some("None"))
        };
        let cells = successes.iter().map(cell).collect_vec();
        let mut distinct_winners = winners.iter().unique_by(|row| cell(row));
        if let Some(row) =
            distinct_winners.find(|row| sets_apart(&column.heading, cell(row), &cells))
        {
            let mark = cell(row).map_or("the blank".to_owned(), |value| format!("`{value}`"));
            let cause = format!(
                "this row would win, but {mark} under `{}` sets it apart from others and may mark a failure; if so, \
                 empty the result of each row that failed, or say which are right in a column `correct` in its place; \
                 if not, remove the column or list it in --parameters",
                column.heading
            );
            return Err(table.fault_in_row(*row, cause));
        }
    }
    Ok(())
}

/// `all` has the cell of each row that counts as a success.
fn sets_apart(heading: &str, own: Option<&Value>, all: &[Option<&Value>]) -> bool {
    let others = all.iter().filter(|cell| **cell != own).collect_vec();
    if others.is_empty() || own.and_then(status_of) == Some(Status::Ok) {
        return false;
    }
    // Either answer can be the one for a failure, however many rows give it.
    if all.iter().flatten().all(|value| truth_of(value).is_some()) {
        return true;
    }
    let Some(own) = own else {
        // A metric that was not measured says nothing of the variant.
        return 2 * others.len() >= all.len()
            && all.iter().flatten().all(|value| number_in(value).is_none());
    };
    let is_nothing = |cell: Option<&Value>| cell.is_none_or(|value| number_in(value) == Some(0.0));
    let with_nothing = others.iter().filter(|cell| is_nothing(***cell)).count();
    let is_rare = 2 * with_nothing >= others.len();
    match own.as_str() {
        // Dates, hashes and other labels have digits, or never recur.
        Some(text) => {
            let is_label = text.contains(char::is_numeric) || all.iter().all_unique();
            is_rare || !is_label || mentions_failure(own)
        }
        None if is_nothing(Some(own)) => false,
        None if flag_means_right(heading) == Some(false) => with_nothing > 0,
        None => {
            is_rare
                && !words(heading)
                    .iter()
                    .any(|word| RESOURCES.contains(&word.as_str()))
        }
    }
}
