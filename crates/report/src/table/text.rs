//! Tables for terminals, Markdown and spreadsheets.

use std::io;

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;
use tunelab_records::export::inert_cell;

use super::{Cell, Table};

impl Table {
    /// Columns lined up with spaces.
    pub(crate) fn to_plain(&self) -> String {
        self.lined_up(presets::NOTHING, str::to_owned).trim_fmt()
    }

    pub(crate) fn to_markdown(&self) -> String {
        format!(
            "{}\n\n{}\n",
            self.lined_up(presets::ASCII_MARKDOWN, escape_markdown),
            escape_markdown(&self.caption)
        )
    }

    fn lined_up(&self, preset: &str, escape: fn(&str) -> String) -> comfy_table::Table {
        let mut table = comfy_table::Table::new();
        table
            .load_preset(preset)
            .set_header(self.headings.iter().map(|heading| escape(heading)));
        let show = |cell: &Cell| {
            if let Cell::Text(_) = cell {
                escape(&cell.shown())
            } else {
                cell.shown()
            }
        };
        table.add_rows(self.rows.iter().map(|row| row.iter().map(show)));
        for (_, column) in table
            .column_iter_mut()
            .enumerate()
            .filter(|(index, _)| !self.is_flush_left(*index))
        {
            column.set_cell_alignment(CellAlignment::Right);
        }
        table
    }

    /// Writes numbers with all their digits, and each end of an interval in a column of its own.
    pub(crate) fn write_csv(&self, output: impl io::Write) -> io::Result<()> {
        let widths =
            (0..self.headings.len()).map(|column| if self.has_intervals(column) { 3 } else { 1 });
        let widths = widths.collect_vec();
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(
            self.headings
                .iter()
                .zip(&widths)
                .flat_map(|(heading, &width)| {
                    ["", " low", " high"]
                        .map(|end| format!("{}{end}", inert_cell(heading)))
                        .into_iter()
                        .take(width)
                }),
        )?;
        for row in &self.rows {
            writer.write_record(
                row.iter()
                    .zip(&widths)
                    .flat_map(|(cell, &width)| fields(cell).into_iter().take(width)),
            )?;
        }
        writer.flush()
    }
}

fn fields(cell: &Cell) -> [String; 3] {
    let value = match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => inert_cell(text).into_owned(),
        Cell::Count(count) => count.to_string(),
        Cell::Number(value) | Cell::PValue(value) => format!("{value:?}"),
        Cell::Score(estimate) => format!("{:?}", estimate.value),
        Cell::Above(limit) => format!(">{limit}"),
    };
    let (low, high) = cell
        .interval()
        .map(|(low, high)| (format!("{low:?}"), format!("{high:?}")))
        .unwrap_or_default();
    [value, low, high]
}

fn escape_markdown(text: &str) -> String {
    let is_markup = |letter| "\\`*_[]<>|&~$#!^@".contains(letter);
    text.chars()
        .flat_map(|letter| {
            is_markup(letter)
                .then_some('\\')
                .into_iter()
                .chain([letter])
        })
        .collect()
}
