//! Fits a table into a width: by folding what repeats, by wrapping text, and last by stacking its columns.

use std::ops::Range;

use itertools::Itertools;

use super::column::{PrintedColumn, text_of};
use crate::table::ReportTable;
use crate::table::cell::Cell;

/// The space on each side of a column.
pub(super) const PADDING: f64 = 2.5;
/// The share of the width that the columns which every panel repeats may take.
const KEY_SHARE: f64 = 0.62;
/// The most lines in one `tabular`, which cannot break between pages.
const MOST_LINES: usize = 40;

pub(super) struct TableLayout<'a> {
    /// A first column that has become headings between the rows.
    pub(super) groups: Option<PrintedColumn<'a>>,
    /// Sets of columns, one below the other.
    pub(super) panels: Vec<Vec<PrintedColumn<'a>>>,
    /// What stands below the table.
    pub(super) notes: Vec<String>,
    rows: usize,
}

impl<'a> TableLayout<'a> {
    pub(super) fn new(table: &'a ReportTable, width: f64) -> Self {
        let mut columns = Vec::new();
        let printed = table.headings.len() - table.unprinted;
        for (place, heading) in table.headings[..printed].iter().enumerate() {
            let cells = table.rows.iter().map(|row| &row[place]);
            columns.push(PrintedColumn::new(heading, cells.collect()));
        }
        let mut layout = Self {
            groups: None,
            panels: Vec::new(),
            notes: Vec::new(),
            rows: table.rows.len(),
        };
        let mut keys = table.keys.unwrap_or_else(|| count_keys(&columns));
        let is_too_wide =
            |columns: &[PrintedColumn]| span(columns, |column| column.natural) > width;
        if is_too_wide(&columns) {
            layout.fold_constants(&mut columns, keys);
        }
        if is_too_wide(&columns) && table.keys.is_none() && has_groups(&columns) {
            layout.groups = Some(columns.remove(0));
            keys = count_keys(&columns);
        }
        layout.panels = panels(columns, keys, width);
        for panel in &mut layout.panels {
            share_room(panel, width);
        }
        layout.notes.extend(name_keys(table));
        layout.notes.extend(table.notes.iter().cloned());
        layout
    }

    /// Says once what a column says in every row.
    fn fold_constants(&mut self, columns: &mut Vec<PrintedColumn<'a>>, keys: usize) {
        let is_constant = |column: &mut PrintedColumn| {
            let is_plain =
                |cell: &&Cell| cell.is_text() || matches!(cell, Cell::Count(_) | Cell::Empty);
            column.cells.len() > 1
                && column.cells.iter().all(is_plain)
                && column.cells.iter().all_equal()
        };
        for column in columns.extract_if(keys.., is_constant) {
            if *column.cells[0] != Cell::Empty {
                let (heading, value) = (text_of(column.heading), text_of(column.cells[0]));
                self.notes.push(format!("{heading}: {value}."));
            }
        }
    }

    /// The heading above a row, if its group begins there.
    pub(super) fn group_at(&self, row: usize, first_row: usize) -> Option<String> {
        let cells = &self.groups.as_ref()?.cells;
        (row == first_row || cells[row] != cells[row - 1]).then(|| text_of(cells[row]))
    }

    /// The rows of each `tabular` that a panel is cut into.
    pub(super) fn parts(&self, panel: &[PrintedColumn]) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = 0;
        let mut lines = 0;
        for row in 0..self.rows {
            let tallest = panel.iter().map(|column| column.lines(row)).max();
            let own = tallest.unwrap_or(1) + usize::from(self.group_at(row, start).is_some());
            if lines + own > MOST_LINES && row > start {
                parts.push(start..row);
                start = row;
                lines = 0;
            }
            lines += own;
        }
        parts.push(start..self.rows);
        parts
    }
}

/// The width of columns side by side.
pub(super) fn span(columns: &[PrintedColumn], width_of: impl Fn(&PrintedColumn) -> f64) -> f64 {
    let padded: f64 = columns
        .iter()
        .map(|column| width_of(column) + 2.0 * PADDING)
        .sum();
    padded - 2.0 * PADDING
}

/// How many columns say what a row is about: those up to the first of text, and the strategies after it.
fn count_keys(columns: &[PrintedColumn]) -> usize {
    let through_text = columns
        .iter()
        .position(|column| column.is_text)
        .unwrap_or(0)
        + 1;
    let names_strategies =
        |column: &&PrintedColumn| matches!(column.cells.first(), Some(Cell::Strategy(_)));
    through_text
        + columns[through_text..]
            .iter()
            .take_while(names_strategies)
            .count()
}

fn has_groups(columns: &[PrintedColumn]) -> bool {
    let first = &columns[0];
    columns.len() > 2
        && first.is_text
        && 2 * first.cells.iter().dedup().count() <= first.cells.len()
}

/// As few sets of columns as fit, of which each begins with the keys.
fn panels(mut columns: Vec<PrintedColumn>, mut keys: usize, width: f64) -> Vec<Vec<PrintedColumn>> {
    let least = |columns: &[PrintedColumn]| span(columns, |column| column.width);
    if least(&columns) <= width {
        return vec![columns];
    }
    while keys > 1 && least(&columns[..keys]) > KEY_SHARE * width {
        keys -= 1;
    }
    let others = columns.split_off(keys);
    let stack = |most: usize| {
        let mut panels = vec![columns.clone()];
        for column in &others {
            let last = panels.len() - 1;
            let own = panels[last].len() - keys;
            let is_full = least(&panels[last]) + 2.0 * PADDING + column.width > width;
            if own == most || (own > 0 && is_full) {
                panels.push(columns.clone());
            }
            let last = panels.len() - 1;
            panels[last].push(column.clone());
        }
        panels
    };
    let full = stack(usize::MAX);
    let even = stack(others.len().div_ceil(full.len()));
    if even.len() == full.len() { even } else { full }
}

/// Widens what would be wrapped: text before the headings of numbers, and first what needs least.
fn share_room(panel: &mut [PrintedColumn], width: f64) {
    let mut room = width - span(panel, |column| column.width);
    for is_text in [true, false] {
        let lacks = |column: &PrintedColumn| column.natural - column.width;
        let mut wanting = panel
            .iter_mut()
            .filter(|column| column.is_text == is_text)
            .collect_vec();
        wanting.sort_by(|one, other| lacks(one).total_cmp(&lacks(other)));
        let count = wanting.len();
        for (served, column) in wanting.into_iter().enumerate() {
            let given = lacks(column).min(room.max(0.0) / (count - served) as f64);
            column.width += given;
            room -= given;
        }
    }
}

/// How to read the short names that the table prints.
fn name_keys(table: &ReportTable) -> Vec<String> {
    let printed = table.headings.len() - table.unprinted;
    let rows = table.rows.iter().chain([&table.headings]);
    let keys = rows
        .flat_map(|row| &row[..printed])
        .filter_map(|cell| match cell {
            Cell::Strategy(name) => name.key.as_ref(),
            _ => None,
        });
    keys.unique().cloned().collect()
}
