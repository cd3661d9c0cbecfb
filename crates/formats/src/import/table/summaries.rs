//! Refuses a row that has the shape of a summary, whatever it is called.

use itertools::Itertools;
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault};
use super::winners::Standings;

/// Words that stand for a number in a parameter.
const SETTINGS: [&str; 8] = ["auto", "default", "none", "off", "on", "full", "all", "inf"];
/// Fewer rows have no statistics to speak of.
const FEWEST_SUMMARISED: usize = 3;
/// How many other summaries may stand between the data and the one that wins.
const MOST_SUMMARIES: usize = 6;
/// How far rounding may have moved a statistic, as a share of it.
const ROUNDING: f64 = 0.03;

/// Checks the rows that have a label: a word that no other row has in that parameter.
pub(super) fn check(
    table: &ColumnTable,
    parameters: &[&Column],
    objective: &Column,
    standings: &Standings,
) -> Result<(), TableFault> {
    for column in parameters {
        let labelled = labelled_rows(column);
        if labelled.is_empty() {
            continue;
        }
        let found = word_among_numbers(column, &labelled)
            .or_else(|| label_beside_blank(parameters, &labelled))
            .or_else(|| winning_statistic(objective, &labelled, standings));
        if let Some((row, sign)) = found {
            let cause = format!(
                "`{}` under `{}` looks like a summary row, since {sign}; remove it, or give --parameters if it is a \
                 configuration",
                column.text(row).unwrap_or_default(),
                column.heading
            );
            return Err(table.fault_in_row(row, cause));
        }
    }
    Ok(())
}

/// In rising order.
fn labelled_rows(column: &Column) -> Vec<usize> {
    let counts = column.values().filter_map(Value::as_str).counts();
    let is_label = |text: &str| counts[text] == 1 && text.contains(char::is_alphabetic);
    (0..column.cells.len())
        .filter(|&row| column.text(row).is_some_and(is_label))
        .collect()
}

fn word_among_numbers(column: &Column, labelled: &[usize]) -> Option<(usize, String)> {
    if !column.has_numbers() {
        return None;
    }
    // `4K` and `2x2` are values too.
    let is_value = |text: &str| {
        let is_amount = text.starts_with(char::is_numeric) && !text.contains(' ');
        is_amount || SETTINGS.contains(&text.to_lowercase().as_str())
    };
    let mut rows = labelled.iter().copied();
    let row = rows.find(|&row| !column.text(row).is_some_and(is_value))?;
    Some((row, "it is a word among numbers".to_owned()))
}

fn label_beside_blank(parameters: &[&Column], labelled: &[usize]) -> Option<(usize, String)> {
    let is_blank = |cell: &Option<Value>| match cell {
        Some(value) => value
            .as_str()
            .is_some_and(|text| !text.contains(char::is_alphanumeric)),
        None => true,
    };
    for column in parameters {
        let blanks = column.cells.iter().positions(is_blank).collect_vec();
        let are_all_labelled = blanks.iter().all(|row| labelled.binary_search(row).is_ok());
        // A summary stands below the rows that it is made of.
        let is_at_end = |&first: &usize| first > 0 && first + blanks.len() == column.cells.len();
        if are_all_labelled && let Some(first) = blanks.first().copied().filter(is_at_end) {
            let sign = format!("it lacks the `{}` that all rows above have", column.heading);
            return Some((first, sign));
        }
    }
    None
}

fn winning_statistic(
    objective: &Column,
    labelled: &[usize],
    standings: &Standings,
) -> Option<(usize, String)> {
    let row = *standings.winners.last()?;
    let rows_below = objective.cells.len() - row - 1;
    if rows_below > MOST_SUMMARIES || labelled.binary_search(&row).is_err() {
        return None;
    }
    // Small whole numbers agree by chance.
    let result = objective
        .number(row)
        .filter(|number| number.fract() != 0.0)?;
    let above = standings.successes.iter().take_while(|&&other| other < row);
    let above = above
        .filter_map(|&other| objective.number(other))
        .collect_vec();
    let fewest = above
        .len()
        .saturating_sub(MOST_SUMMARIES)
        .max(FEWEST_SUMMARISED);
    let mut candidates = (fewest..=above.len()).flat_map(|count| statistics(&above[..count]));
    let (name, _) = candidates.find(|&(_, statistic)| rounds_to(statistic, result))?;
    Some((row, format!("its result is the {name} of those above")))
}

/// The statistics that can lie at or beyond the best result.
fn statistics(numbers: &[f64]) -> [(&'static str, f64); 9] {
    let count = numbers.len() as f64;
    let sum: f64 = numbers.iter().sum();
    let mean = sum / count;
    let squares: f64 = numbers.iter().map(|number| (number - mean).powi(2)).sum();
    let of_sample = squares / (count - 1.0);
    let of_population = squares / count;
    let least = numbers.iter().copied().fold(f64::INFINITY, f64::min);
    let most = numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    [
        ("minimum", least),
        ("maximum", most),
        ("sum", sum),
        ("range", most - least),
        ("variance", of_sample),
        ("variance", of_population),
        ("standard deviation", of_sample.sqrt()),
        ("standard deviation", of_population.sqrt()),
        ("standard error", (of_sample / count).sqrt()),
    ]
}

fn rounds_to(exact: f64, written: f64) -> bool {
    let text = written.to_string();
    let decimals = text.split_once('.').map_or(0, |(_, digits)| digits.len());
    // The last digits of a long number depend on the order of the sums.
    let half_a_digit = 0.5 * 0.1_f64.powi(decimals.min(9) as i32);
    (exact - written).abs() <= half_a_digit.min(ROUNDING * written.abs())
}
