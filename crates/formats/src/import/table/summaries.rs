//! Refuses rows that are no configurations: summaries, units and remarks.

use itertools::Itertools;
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault};

const STATISTICS: &str = "total totals subtotal sum count average avg mean median geomean geometricmean best worst min \
    minimum max maximum range sd std stdev stddev standarddeviation var variance";
/// Words that stand for a number in a parameter.
const SETTINGS: [&str; 8] = ["auto", "default", "none", "off", "on", "full", "all", "inf"];
/// How many other summaries may stand between the data and one of them.
const MOST_SUMMARIES: usize = 6;

/// Whoever lists the parameters vouches for their words.
pub(super) fn check(
    table: &ColumnTable,
    parameters: &[&Column],
    are_inferred: bool,
    results: Option<&Column>,
) -> Result<(), TableFault> {
    let is_parameter =
        |column: &&Column| parameters.iter().any(|each| std::ptr::eq(*each, *column));
    let labels = table
        .columns
        .first()
        .filter(|first| !is_parameter(first) && first.heading.is_empty());
    for column in parameters
        .iter()
        .copied()
        .filter(|_| are_inferred)
        .chain(labels)
    {
        if let Some(row) = find_summary(column, parameters, results) {
            let cause = format!(
                "`{}` under `{}` looks like a summary or a row of units; remove it, or give --parameters if it is a \
                 configuration",
                column.text(row).unwrap_or_default(),
                column.heading
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    check_for_blanks(table, parameters)
}

fn find_summary(
    column: &Column,
    parameters: &[&Column],
    results: Option<&Column>,
) -> Option<usize> {
    let counts = column.values().filter_map(Value::as_str).counts();
    let texts = (0..column.cells.len()).filter_map(|row| Some((row, column.text(row)?)));
    if column.has_numbers() {
        // `4K` and `2x2` are values too.
        let is_value = |text: &str| {
            (text.starts_with(char::is_numeric) && !text.contains(' '))
                || SETTINGS.contains(&text.to_lowercase().as_str())
        };
        let mut odd = texts
            .filter(|(_, text)| names_statistic(text) || (counts[text] == 1 && !is_value(text)));
        return odd.next().map(|(row, _)| row);
    }
    // Among words, a summary is one of the last rows, and has a word of its own.
    let last = texts
        .rev()
        .take(MOST_SUMMARIES)
        .take_while(|(row, text)| *row > 0 && counts[text] == 1);
    let is_blank_only_below = |row: usize| {
        parameters
            .iter()
            .any(|other| other.cells.iter().position(Option::is_none) == Some(row))
    };
    let is_data_above =
        |row: usize| (0..row).any(|above| !column.text(above).is_some_and(names_statistic));
    let is_summary = |&(row, text): &(usize, &str)| {
        (names_statistic(text) && is_data_above(row))
            || is_blank_only_below(row)
            || results.is_some_and(|results| holds_spread(results, row))
    };
    last.filter(is_summary).last().map(|(row, _)| row)
}

/// Case, spaces and stops aside, as in `Std. dev.`.
fn names_statistic(text: &str) -> bool {
    let word = text.to_lowercase().replace([' ', '.', ':'], "");
    STATISTICS.split(' ').any(|known| known == word)
}

/// Whether a result is the sum, the range or the spread of three or more above it. Such a row would often win.
fn holds_spread(results: &Column, row: usize) -> bool {
    let Some(written) = results.number(row).filter(|number| number.fract() != 0.0) else {
        return false;
    };
    let decimals = written
        .to_string()
        .split('.')
        .nth(1)
        .map_or(0, str::len)
        .min(9);
    let rounding = (0.5 * 0.1_f64.powi(decimals as i32)).min(0.03 * written.abs());
    let above = (0..row)
        .filter_map(|other| results.number(other))
        .collect_vec();
    (above.len().saturating_sub(MOST_SUMMARIES).max(3)..=above.len()).any(|count| {
        let (numbers, count) = (above[..count].iter().copied(), count as f64);
        let sum: f64 = numbers.clone().sum();
        let squares: f64 = numbers
            .clone()
            .map(|number| (number - sum / count).powi(2))
            .sum();
        let (least, most) = numbers.minmax().into_option().unwrap_or_default();
        let variances = [squares / (count - 1.0), squares / count];
        let mut statistics = [sum, most - least]
            .into_iter()
            .chain(variances)
            .chain(variances.map(f64::sqrt));
        statistics.any(|statistic| (statistic - written).abs() <= rounding)
    })
}

fn check_for_blanks(table: &ColumnTable, parameters: &[&Column]) -> Result<(), TableFault> {
    let are_all_blank = |row: usize| {
        parameters.len() > 1 && parameters.iter().all(|column| column.cells[row].is_none())
    };
    for column in parameters.iter().filter(|column| column.doubt.is_none()) {
        let is_numeric = column.has_numbers();
        // Among words, such as compiler flags, a blank is a value.
        let lacks_value =
            |&row: &usize| column.cells[row].is_none() && (is_numeric || are_all_blank(row));
        if let Some(row) = (0..table.places.len()).find(lacks_value) {
            let cause = format!(
                "there is no value for `{}`; remove the row if it is a title or a summary, or give --parameters if the \
                 column is no parameter",
                column.heading
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    Ok(())
}
