//! Tables for LaTeX, with the `booktabs` package.

mod column;
mod layout;
mod letters;

use std::ops::Range;

use column::{PrintedColumn, paragraph};
use itertools::Itertools;
use layout::{PADDING, TableLayout, span};
use letters::LETTER_MACRO;

use super::ReportTable;
use crate::words::printable;

/// A note may be this wide below a narrower table.
const NARROWEST_NOTE: f64 = 150.0;
const GAP: &str = r"\addlinespace[2pt]";

impl ReportTable {
    /// Whether its columns must be set one below the other to fit `width`.
    pub(crate) fn is_stacked_at(&self, width: f64) -> bool {
        TableLayout::new(self, width).panels.len() > 1
    }

    /// Bare `tabular`s of at most `width` points, for the author to place and caption. Mostly there is one.
    pub(crate) fn to_latex(&self, width: f64) -> String {
        let layout = TableLayout::new(self, width);
        let mut parts = Vec::new();
        for panel in &layout.panels {
            for rows in layout.parts(panel) {
                parts.push((panel, rows));
            }
        }
        let last = parts.len() - 1;
        let body = parts
            .into_iter()
            .enumerate()
            .map(|(number, (panel, rows))| tabular(&layout, panel, rows, number == last))
            .join("\\par\\medskip\\noindent\n");
        let mut columns = layout.panels.iter().flatten();
        let packages = if columns.any(PrintedColumn::has_upright_heading) {
            "booktabs,graphicx"
        } else {
            "booktabs"
        };
        let mut lines = vec![
            format!("% {}", self.caption),
            format!(r"% Needs \usepackage{{{packages}}}."),
        ];
        if !body.is_ascii() {
            lines.push(LETTER_MACRO.to_owned());
        }
        lines.push(format!(
            r"\noindent{{\fontsize{{8}}{{9.5}}\selectfont\setlength\tabcolsep{{{PADDING}pt}}%"
        ));
        lines.push(format!("{body}}}%\n"));
        lines.join("\n")
    }
}

fn tabular(
    layout: &TableLayout,
    panel: &[PrintedColumn],
    rows: Range<usize>,
    is_last: bool,
) -> String {
    let room = span(panel, |column| column.width).max(NARROWEST_NOTE);
    let across = |latex: String| {
        format!(
            r"\multicolumn{{{}}}{{@{{}}l@{{}}}}{{{latex}}} \\",
            panel.len()
        )
    };
    let alignments: String = panel.iter().map(PrintedColumn::alignment).collect();
    let mut lines = vec![
        format!(r"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}"),
        r"\toprule".to_owned(),
        panel.iter().map(PrintedColumn::set_heading).join(" & ") + r" \\",
        r"\midrule".to_owned(),
    ];
    if rows.is_empty() {
        lines.push(across("None.".to_owned()));
    }
    for row in rows.clone() {
        // The rows of a lone column are sentences, which would run together.
        if panel.len() == 1 && row > rows.start {
            lines.push(GAP.to_owned());
        }
        if let Some(group) = layout.group_at(row, rows.start) {
            // Slanted letters are as wide as upright ones.
            lines.push(across(format!(r"\textsl{{{}}}", paragraph(&group, room))));
        }
        lines.push(panel.iter().map(|column| column.set_cell(row)).join(" & ") + r" \\");
    }
    lines.push(r"\bottomrule".to_owned());
    if is_last && !layout.notes.is_empty() {
        lines.push(GAP.to_owned());
        lines.push(across(paragraph(&printable(&layout.notes.join(" ")), room)));
    }
    lines.push(r"\end{tabular}".to_owned());
    lines.join("\n")
}
