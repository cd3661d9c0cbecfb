//! Refuses columns that were taken for parameters, or for none, only by their place.

use itertools::Itertools;
use tunelab_records::words;

use super::columns::{Column, cells_in_row};
use super::verdicts::truth_of;
use crate::direction::known_objective;

/// These count the rows, or the measurements of each configuration.
const COUNTERS: [&str; 6] = ["id", "index", "run", "trial", "repetition", "iteration"];

/// `others` are the columns of unknown meaning among the results.
pub(super) fn check(parameters: &[&Column], others: &[&Column]) -> Result<(), String> {
    let others = others
        .iter()
        .copied()
        .filter(|other| !is_named_like_result(other) && !is_counter(other))
        .collect_vec();
    let (doubted, sound): (Vec<&Column>, Vec<&Column>) = parameters.iter().partition(|column| {
        let beside = parameters
            .iter()
            .copied()
            .filter(|other| !std::ptr::eq(*other, **column))
            .collect_vec();
        let has_rival = !beside.is_empty() || !others.is_empty();
        // A lone parameter is held against the later columns.
        let rivals = if beside.is_empty() { &others } else { &beside };
        has_rival && (is_counter(column) || adds_nothing(column, rivals))
            || !beside.is_empty() && is_named_like_result(column)
    });
    if !doubted.is_empty() {
        let is_whole = !sound.is_empty() && tell_rows_apart(&sound);
        let example = sound.iter().map(|column| &column.heading).join(",");
        return Err(format!(
            "{} stands among the parameters, but seems to number the rows or to be a result; name the true ones with \
             --parameters {} (on a problem, `parameters`)",
            listed(&doubted),
            if is_whole {
                format!("'{example}'")
            } else {
                "A,B".to_owned()
            }
        ));
    }
    check_for_more(parameters, &others)
}

pub(super) fn is_named_like_result(column: &Column) -> bool {
    let is_switch = column.values().all(|value| truth_of(value).is_some());
    known_objective(&column.heading).is_some()
        && column.has_numbers()
        && !is_switch
        && column.distinct() > 1
}

/// As `run` is, or a `config_id` that never recurs.
fn is_counter(column: &Column) -> bool {
    match &words(&column.heading)[..] {
        [word] => COUNTERS.contains(&word.as_str()) && column.distinct() > 1,
        [.., last] => last == "id" && column.cells.len() > 1 && column.cells.iter().all_unique(),
        [] => false,
    }
}

/// A parameter's values recur, and no yes or no follows from a whole grid of the others.
fn adds_nothing(column: &Column, others: &[&Column]) -> bool {
    let recurring = others
        .iter()
        .copied()
        .filter(|other| recurs(other) && other.distinct() > 1)
        .collect_vec();
    let combinations = recurring
        .iter()
        .map(|other| other.distinct())
        .fold(1, usize::saturating_mul);
    let is_answer =
        || column.distinct() == 2 && column.values().all(|value| truth_of(value).is_some());
    let is_suspect = !recurs(column) || (combinations == column.cells.len() && is_answer());
    is_suspect && recurring.len() > 1 && tell_rows_apart(&recurring)
}

/// Whether at least a quarter of the cells repeat an earlier one.
fn recurs(column: &Column) -> bool {
    column.distinct() * 4 <= column.cells.len() * 3
}

fn configurations(columns: &[&Column]) -> usize {
    let rows = columns.first().map_or(0, |column| column.cells.len());
    (0..rows)
        .map(|row| cells_in_row(columns, row))
        .unique()
        .count()
}

fn tell_rows_apart(columns: &[&Column]) -> bool {
    columns
        .first()
        .is_some_and(|first| configurations(columns) == first.cells.len())
}

/// Where rows have the same parameters and differ in a later column, that can be a parameter too.
fn check_for_more(parameters: &[&Column], others: &[&Column]) -> Result<(), String> {
    if others.is_empty() || tell_rows_apart(parameters) {
        return Ok(());
    }
    let count = configurations(parameters);
    let divides = |other: &&&Column| {
        let repeats = !other.cells.iter().all_unique() || count == 1;
        repeats && configurations(&[parameters, &[**other]].concat()) > count
    };
    others.iter().find(divides).map_or(Ok(()), |other| {
        Err(format!(
            "the columns before the results ({}) do not tell the rows apart, and later ones such as `{}` may be \
             parameters; name them all with --parameters A,B (on a problem, `parameters`)",
            listed(parameters),
            other.heading
        ))
    })
}

fn listed(columns: &[&Column]) -> String {
    columns
        .iter()
        .map(|column| format!("`{}`", column.heading))
        .join(", ")
}
