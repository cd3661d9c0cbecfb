//! Refuses a winner that a column of unknown meaning sets apart, since that is how failures are marked.

use itertools::Itertools;
use tunelab_records::{Status, words};
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault, cells_in_row, number_in};
use super::false_parameters::is_count_of_rows;
use super::verdicts::{is_named_like_fault, mentions_failure, status_of, truth_of};
use super::winners::Standings;

/// Amounts that are 0 for many sound variants.
const RESOURCES: [&str; 6] = ["size", "memory", "bytes", "registers", "spill", "spills"];

/// What a column holds in the rows that count as successes.
struct Survey<'a> {
    /// The cells that most rows beside a winner can share. There are two if each fills half of the rows.
    usual: Vec<Option<&'a Value>>,
    has_blanks: bool,
    has_numbers: bool,
    has_zeros: bool,
    is_yes_or_no: bool,
    has_two_groups: bool,
    is_named_like_fault: bool,
}

/// Checks the columns that are neither parameters nor verdicts.
pub(super) fn check_results(
    table: &ColumnTable,
    columns: &[&Column],
    standings: &Standings,
) -> Result<(), TableFault> {
    for column in columns {
        if let Some(row) = marked_winner(column, standings) {
            let cause = format!(
                "{}; if so, empty the result of each row that failed, or say which are right in a column `correct` \
                 in its place; if not, remove the column or list it in --parameters",
                describe(column, row)
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    Ok(())
}

/// Checks each inferred parameter that adds nothing to a whole grid of the others.
pub(super) fn check_parameters(
    table: &ColumnTable,
    parameters: &[&Column],
    standings: &Standings,
) -> Result<(), TableFault> {
    let rows = table.places.len();
    let sizes = parameters
        .iter()
        .map(|column| column.distinct())
        .collect_vec();
    let varying = sizes.iter().positions(|&size| size > 1).collect_vec();
    for &place in &varying {
        let others = varying.iter().filter(|&&other| other != place);
        let combinations = others.clone().fold(1_usize, |product, &other| {
            product.saturating_mul(sizes[other])
        });
        let others = others.map(|&other| parameters[other]).collect_vec();
        let is_whole_grid = others.len() > 1
            && combinations == rows
            && (0..rows).map(|row| cells_in_row(&others, row)).all_unique();
        if is_whole_grid
            && !describes_another(parameters[place], &others)
            && let Some(row) = marked_winner(parameters[place], standings)
        {
            let cause = format!(
                "{}; if so, empty the result of each row that failed; name the true parameters with --parameters A,B",
                describe(parameters[place], row)
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    Ok(())
}

/// Whether a column's words go with the values of one other parameter, and none of them is a verdict.
fn describes_another(column: &Column, others: &[&Column]) -> bool {
    let is_plain_word = |value: &Value| {
        value.as_str().is_some() && truth_of(value).is_none() && !mentions_failure(value)
    };
    let follows = |other: &&Column| {
        other.cells.iter().zip(&column.cells).unique().count() == other.distinct()
    };
    column
        .cells
        .iter()
        .all(|cell| cell.as_ref().is_some_and(is_plain_word))
        && others.iter().any(follows)
}

fn describe(column: &Column, row: usize) -> String {
    let cell = match &column.cells[row] {
        Some(value) => format!("`{value}`"),
        None => "the blank".to_owned(),
    };
    format!(
        "this row would win, but {cell} under `{}` sets it apart from others and may mark a failure",
        column.heading
    )
}

fn marked_winner(column: &Column, standings: &Standings) -> Option<usize> {
    if column.is_understood || is_count_of_rows(column) || holds_dates(column) {
        return None;
    }
    if counts_resource(column) {
        return None;
    }
    let survey = Survey::of(column, &standings.successes)?;
    let mut winners = standings.winners.iter().copied();
    winners.find(|&row| survey.sets_apart(value_in(column, row)))
}

fn counts_resource(column: &Column) -> bool {
    let is_resource = |word: &String| RESOURCES.contains(&word.as_str());
    let has_name = words(&column.heading).iter().any(is_resource) && !is_named_like_fault(column);
    has_name && column.values().all(|value| number_in(value).is_some())
}

/// Whether each value is a date or a time of day.
fn holds_dates(column: &Column) -> bool {
    let is_date = |text: &str| {
        text.starts_with(char::is_numeric) && text.matches(['-', '/', '.', ':']).count() >= 2
    };
    column
        .values()
        .all(|value| value.as_str().is_some_and(is_date))
}

fn is_zero(value: &Value) -> bool {
    number_in(value) == Some(0.0)
}

/// JSON's `null` is read as `None`, and is a blank.
fn value_in(column: &Column, row: usize) -> Option<&Value> {
    let value = column.cells[row].as_ref();
    value.filter(|value| value.as_str() != Some("None"))
}

impl<'a> Survey<'a> {
    /// `None` if the column is the same in all of the rows.
    fn of(column: &'a Column, rows: &[usize]) -> Option<Self> {
        let counts = rows.iter().map(|&row| value_in(column, row)).counts();
        if counts.len() < 2 {
            return None;
        }
        let mut usual = Vec::new();
        for (&cell, &count) in &counts {
            let says_nothing = cell.is_none_or(is_zero);
            if 2 * count >= rows.len() && (count > 1 || says_nothing) {
                usual.push(cell);
            }
        }
        let values = || counts.keys().flatten();
        Some(Self {
            usual,
            has_blanks: counts.contains_key(&None),
            has_numbers: values().any(|value| number_in(value).is_some()),
            has_zeros: values().any(|value| is_zero(value)),
            is_yes_or_no: values().all(|value| truth_of(value).is_some()),
            has_two_groups: counts.len() == 2 && rows.len() > 2,
            is_named_like_fault: is_named_like_fault(column),
        })
    }

    fn sets_apart(&self, cell: Option<&Value>) -> bool {
        let is_unusual = self.usual.iter().any(|&usual| usual != cell);
        let Some(value) = cell else {
            // A metric that was not measured says nothing of the variant.
            return is_unusual && (self.is_yes_or_no || !self.has_numbers);
        };
        if status_of(value) == Some(Status::Ok) {
            return false;
        }
        // Either answer can be the one for a failure, however many rows give it.
        if self.is_yes_or_no {
            return true;
        }
        if number_in(value).is_some() {
            return self.is_fault_code(value);
        }
        let is_unlike_others =
            is_unusual || self.has_two_groups || self.has_blanks || self.has_numbers;
        is_unlike_others || mentions_failure(value)
    }

    /// Whether a number stands where other rows have 0 or none, as a code or a count of errors does.
    fn is_fault_code(&self, number: &Value) -> bool {
        if is_zero(number) {
            return false;
        }
        if self.usual.iter().flatten().any(|usual| is_zero(usual)) {
            return true;
        }
        if number.as_whole().is_none() {
            return false;
        }
        // Most rows may have failed.
        let has_sound_rows = self.has_zeros && (self.has_two_groups || self.is_named_like_fault);
        has_sound_rows || self.usual.contains(&None)
    }
}
