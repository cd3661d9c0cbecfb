//! One column of a printed table: how wide it is, and how its cells are set.

use super::letters::{breakable, escape, widest_word, width};
use crate::table::cell::Cell;
use crate::words::printable;

/// Text is not wrapped more narrowly than this.
const NARROWEST_TEXT: f64 = 62.0;
/// What a heading takes that is read from below.
const UPRIGHT: f64 = 9.0;
/// How much wider bold digits are, and how much narrower small ones.
const BOLD: f64 = 1.16;
const SMALL: f64 = 0.87;
/// The most letters of a cell that are printed.
const LONGEST: usize = 400;

#[derive(Clone)]
pub(super) struct PrintedColumn<'a> {
    pub(super) heading: &'a Cell,
    pub(super) cells: Vec<&'a Cell>,
    pub(super) is_text: bool,
    /// Whether every interval has its value in the middle.
    is_symmetric: bool,
    /// What it takes if nothing is wrapped.
    pub(super) natural: f64,
    /// What it has been given. At first it is the least that it can do with.
    pub(super) width: f64,
}

impl<'a> PrintedColumn<'a> {
    pub(super) fn new(heading: &'a Cell, cells: Vec<&'a Cell>) -> Self {
        let mut column = Self {
            heading,
            is_text: cells.iter().any(|cell| cell.is_text()),
            is_symmetric: cells.iter().all(|cell| is_symmetric(cell)),
            cells,
            natural: 0.0,
            width: 0.0,
        };
        let widths = column.cells.iter().map(|cell| column.width_of(cell));
        let content = widths.fold(0.0, f64::max);
        let (whole_heading, least_heading) = if column.has_upright_heading() {
            (UPRIGHT, UPRIGHT)
        } else {
            let text = text_of(heading);
            (width(&text), widest_word(&text).min(NARROWEST_TEXT))
        };
        let least_content = if column.is_text {
            content.min(NARROWEST_TEXT)
        } else {
            content
        };
        column.natural = content.max(whole_heading);
        column.width = least_content.max(least_heading);
        column
    }

    /// A strategy's name would make a column of numbers several times as wide.
    pub(super) fn has_upright_heading(&self) -> bool {
        matches!(self.heading, Cell::Strategy(_))
    }

    pub(super) fn alignment(&self) -> char {
        let has_intervals = self.cells.iter().any(|cell| cell.interval().is_some());
        let is_signed = self
            .cells
            .iter()
            .any(|cell| matches!(cell, Cell::Difference(_)));
        if self.is_text || (has_intervals && !is_signed) {
            'l'
        } else {
            'r'
        }
    }

    fn width_of(&self, cell: &Cell) -> f64 {
        if cell.is_text() {
            return width(&text_of(cell));
        }
        // A minus is as wide as a plus.
        let signed = |text: &str| width(&text.replace('-', "+"));
        let weight = if matches!(cell, Cell::Best(_)) {
            BOLD
        } else {
            1.0
        };
        let interval = match self.interval_parts(cell).as_slice() {
            [] => 0.0,
            [margin] => signed(margin) + width("+,"),
            ends => ends.iter().map(|end| signed(end) + 2.0).fold(0.0, f64::max),
        };
        weight * signed(&cell.value_text()) + SMALL * interval
    }

    /// The margin, or else both ends, without the zero before the point.
    fn interval_parts(&self, cell: &Cell) -> Vec<String> {
        let decimals = cell.decimals();
        let text = |number: f64| match number.abs() {
            ..0.9995 => format!("{number:.decimals$}").replacen("0.", ".", 1),
            _ => format!("{number:.decimals$}"),
        };
        match cell.interval() {
            Some((low, high)) if self.is_symmetric => vec![text((high - low) / 2.0)],
            Some((low, high)) => vec![text(low), text(high)],
            None => Vec::new(),
        }
    }

    /// About how many lines the cell in a row takes.
    pub(super) fn lines(&self, row: usize) -> usize {
        let share = self.width_of(self.cells[row]) / self.width;
        if share > 1.0 {
            (1.3 * share).ceil() as usize
        } else {
            1
        }
    }

    pub(super) fn set_heading(&self) -> String {
        let text = text_of(self.heading);
        if self.has_upright_heading() {
            return format!(r"\rotatebox{{90}}{{{}}}", escape(&format!("{text:.48}")));
        }
        let side = if self.alignment() == 'l' {
            "right"
        } else {
            "left"
        };
        wrapped(&text, self.width, 'b', side)
    }

    pub(super) fn set_cell(&self, row: usize) -> String {
        let cell = self.cells[row];
        let value = match cell {
            Cell::Empty => return "--".to_owned(),
            _ if cell.is_text() => return paragraph(&text_of(cell), self.width),
            Cell::Best(_) => format!(r"\textbf{{{}}}", cell.value_text()),
            _ => set_number(&cell.value_text()),
        };
        match self.interval_parts(cell).as_slice() {
            [margin] => format!(r"{value}$\scriptstyle\,\pm{margin}$"),
            [low, high] => format!(r"{value}$\,_{{{low}}}^{{{high}}}$"),
            _ => value,
        }
    }
}

fn is_symmetric(cell: &Cell) -> bool {
    let (Cell::Score(estimate) | Cell::Difference(estimate)) = cell else {
        return true;
    };
    let is_centred = |(low, high): (f64, f64)| (low.midpoint(high) - estimate.value).abs() < 1e-9;
    estimate.interval.is_none_or(is_centred)
}

pub(super) fn text_of(cell: &Cell) -> String {
    let text = match cell {
        Cell::Strategy(name) => printable(&name.short),
        _ => cell.value_text(),
    };
    if text.chars().count() > LONGEST {
        format!("{text:.LONGEST$}...")
    } else {
        text
    }
}

fn set_number(text: &str) -> String {
    let mut latex = String::new();
    for letter in text.chars() {
        match letter {
            '-' | '+' | '<' | '>' => latex += &format!("${letter}$"),
            '%' => latex += r"\%",
            _ => latex.push(letter),
        }
    }
    latex
}

/// Text flush left, in as many lines as it needs within `room`.
pub(super) fn paragraph(text: &str, room: f64) -> String {
    wrapped(text, room, 't', "right")
}

/// `line` is the one that is level with the row, and `ragged` the side that is not flush.
fn wrapped(text: &str, room: f64, line: char, ragged: &str) -> String {
    if width(text) <= room + 1e-6 {
        return escape(text);
    }
    let text = breakable(text, room);
    format!(r"\parbox[{line}]{{{room:.1}pt}}{{\ragged{ragged}\strut {text}\strut}}")
}
