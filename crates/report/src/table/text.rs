//! Tables for terminals, Markdown and spreadsheets.

use std::io;

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;
use tunelab_records::inert_cell;

use super::{Cell, ReportTable};

impl ReportTable {
    /// Columns lined up with spaces.
    pub(crate) fn to_plain(&self) -> String {
        self.lined_up(presets::NOTHING, str::to_owned, "")
            .trim_fmt()
    }

    pub(crate) fn to_markdown(&self) -> String {
        format!(
            "{}\n\n{}\n",
            self.lined_up(presets::ASCII_MARKDOWN, escape_markdown, "**"),
            escape_markdown(&self.full_caption())
        )
    }

    /// `bold` stands on both sides of the best.
    fn lined_up(&self, preset: &str, escape: fn(&str) -> String, bold: &str) -> comfy_table::Table {
        let mut table = comfy_table::Table::new();
        table.load_preset(preset).set_header(
            self.headings
                .iter()
                .map(|heading| escape(&heading.value_text())),
        );
        let show = |cell: &Cell| match cell {
            Cell::Best(_) => format!("{bold}{}{bold}", cell.shown()),
            _ if cell.is_text() => escape(&cell.shown()),
            _ => cell.shown(),
        };
        table.add_rows(self.rows.iter().map(|row| row.iter().map(show)));
        for (index, column) in table.column_iter_mut().enumerate() {
            if !self.is_flush_left(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table
    }

    /// Writes numbers with all their digits, and each end of an interval in a column of its own.
    pub fn write_csv(&self, output: impl io::Write) -> io::Result<()> {
        let has_intervals = (0..self.headings.len())
            .map(|column| self.has_intervals(column))
            .collect_vec();
        let mut writer = csv::Writer::from_writer(output);
        let mut headings = Vec::new();
        for (heading, &has_interval) in self.headings.iter().zip(&has_intervals) {
            let heading = value_field(heading);
            headings.push(heading.clone());
            if has_interval {
                headings.push(format!("{heading} low"));
                headings.push(format!("{heading} high"));
            }
        }
        writer.write_record(headings)?;
        for row in &self.rows {
            let mut fields = Vec::new();
            for (cell, &has_interval) in row.iter().zip(&has_intervals) {
                fields.push(value_field(cell));
                if has_interval {
                    fields.extend(interval_fields(cell));
                }
            }
            writer.write_record(fields)?;
        }
        writer.flush()
    }
}

fn value_field(cell: &Cell) -> String {
    let text = cell.data_text();
    if cell.is_text() {
        inert_cell(&text).into_owned()
    } else {
        text
    }
}

fn interval_fields(cell: &Cell) -> [String; 2] {
    match cell.interval() {
        Some((low, high)) => [format!("{low:?}"), format!("{high:?}")],
        None => [String::new(), String::new()],
    }
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if "\\`*_[]<>|&~$#!^@".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
