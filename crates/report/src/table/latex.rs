//! Tables for LaTeX, with the `booktabs` package.

use itertools::Itertools;

use super::{Cell, ReportTable};

/// Sets a letter if the engine knows it, and its code point otherwise, so that a table always compiles.
const LETTER_MACRO: &str = r"\providecommand\tunelabletter[2]{\ifdefined\Umathcode#1\else\ifcsname u8:\detokenize{#1}\endcsname{\fontencoding{T1}\selectfont#1}\else[U+#2]\fi\fi}%";

impl ReportTable {
    /// A bare `tabular`, for the author to place and caption.
    pub(crate) fn to_latex(&self) -> String {
        let columns = (0..self.headings.len())
            .map(|column| if self.is_flush_left(column) { 'l' } else { 'r' });
        let columns: String = columns.collect();
        let headings = self
            .headings
            .iter()
            .map(|heading| escape(heading))
            .join(" & ");
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(cell).join(" & ") + " \\\\\n")
            .join("");
        let mut lines = vec![
            format!("% {}", self.caption),
            r"% Needs \usepackage{booktabs}.".to_owned(),
        ];
        if !rows.is_ascii() || !headings.is_ascii() {
            lines.push(LETTER_MACRO.to_owned());
        }
        lines.push(format!(
            "\\begin{{tabular}}{{{columns}}}\n\\toprule\n{headings} \\\\\n\\midrule"
        ));
        lines.push(format!("{rows}\\bottomrule\n\\end{{tabular}}\n"));
        lines.join("\n")
    }
}

fn cell(cell: &Cell) -> String {
    let number = |text: String| {
        text.replace('-', "$-$")
            .replace('<', "$<$")
            .replace('>', "$>$")
    };
    let value = match cell {
        Cell::Empty => "--".to_owned(),
        Cell::Text(_) => escape(&cell.value_text()),
        _ => number(cell.value_text()),
    };
    match cell.interval_text() {
        Some(interval) => format!(r"{value} {{\scriptsize {}}}", number(interval)),
        None => value,
    }
}

fn escape(text: &str) -> String {
    let escape_letter = |letter| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!(r"\{letter}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        '`' => r"\textasciigrave{}".to_owned(),
        '"' => r"\texttt{\char34}".to_owned(),
        // A row's end would take the first two as its arguments, and the third joins into dashes.
        '[' | '*' => format!("{{{letter}}}"),
        '-' => "-{}".to_owned(),
        _ if letter.is_ascii() => letter.to_string(),
        _ => format!(r"\tunelabletter{{{letter}}}{{{:04X}}}", u32::from(letter)),
    };
    text.chars().map(escape_letter).collect()
}
