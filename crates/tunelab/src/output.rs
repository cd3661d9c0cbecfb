//! Text for the terminal.

use std::fmt::{self, Display};
use std::io::{self, Write};

use comfy_table::{Table, presets};
use itertools::Itertools;
use serde::Serialize;
use tunelab_records::journal::{Check, ProblemPlan};

/// Writes a line to standard error, which may be closed.
pub(crate) fn notify(line: impl Display) {
    writeln!(io::stderr(), "{}", harmless(&line.to_string())).ok();
}

/// Logs hold whatever a program printed, and a terminal would obey its control characters.
fn harmless(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() && !letter.is_ascii_whitespace(),
        "\u{FFFD}",
    )
}

pub(crate) fn write_json(output: &mut dyn Write, content: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, content)?;
    writeln!(output)
}

/// Aligns rows in columns.
pub(crate) fn columns<R: IntoIterator<Item: ToString>>(
    rows: impl IntoIterator<Item = R>,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    harmless(&table.trim_fmt())
}

/// Texts with a heading each, which are shown as two columns.
#[derive(Default)]
pub(crate) struct HeadedLines {
    rows: Vec<[String; 2]>,
}

impl HeadedLines {
    pub(crate) fn add(&mut self, heading: &str, text: impl ToString) {
        self.rows.push([heading.to_owned(), text.to_string()]);
    }

    pub(crate) fn add_unless_empty(&mut self, heading: &str, text: &str) {
        if !text.is_empty() {
            self.add(heading, text);
        }
    }
}

impl Display for HeadedLines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&columns(&self.rows))
    }
}

/// The problem's name, where it ran, and whether its outputs were checked.
pub(crate) fn describe_problem(plan: &ProblemPlan, check: Check) -> String {
    let device = &plan.provenance.device;
    let device = if device.name.is_empty() {
        String::new()
    } else {
        format!(" on {device}")
    };
    let marks = [
        plan.replayed.then(|| "replayed".to_owned()),
        (check != Check::Unknown).then(|| check.to_string()),
        plan.provenance.cache.map(|cache| format!("{cache} cache")),
    ];
    format!(
        "{}{device}; {}",
        plan.name,
        marks.into_iter().flatten().join("; ")
    )
}
