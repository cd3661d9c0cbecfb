//! Figures as SVG, one column of a paper wide. Lengths are in points.

mod axis;
mod canvas;
mod chart;
mod critical_difference;
mod frame;
mod heat_map;
mod legend;
mod panels;
#[cfg(feature = "pdf")]
pub(crate) mod pdf;
mod rows;
mod series;
mod style;
mod triangle;

pub(crate) use axis::ChartAxis;
pub(crate) use canvas::{Canvas, FigureSize};
use canvas::{TextAnchor, lines_of};
pub(crate) use chart::Chart;
pub(crate) use critical_difference::critical_difference;
pub(crate) use heat_map::{HeatMap, Shades, Tile};
pub(crate) use rows::{bars, boxes, intervals};
pub(crate) use series::Series;
pub(crate) use style::Style;
pub(crate) use triangle::triangle;

use crate::words::{file_stem, printable};

const NOTE_LINE: f64 = 8.5;

/// A drawing with its caption.
#[derive(Clone)]
pub(crate) struct Figure {
    /// The stem of its files.
    pub(crate) name: String,
    pub(crate) caption: String,
    /// The place in the study of the only problem that it shows.
    pub(crate) problem: Option<usize>,
    /// Whether it shows anything of the runs that the report scores.
    pub(crate) rests_on_runs: bool,
    drawing: Canvas,
}

impl Figure {
    pub(crate) fn new(
        name: impl Into<String>,
        caption: impl Into<String>,
        drawing: Canvas,
    ) -> Self {
        Self {
            name: name.into(),
            caption: printable(&caption.into()),
            problem: None,
            rests_on_runs: true,
            drawing,
        }
    }

    /// The same figure, known to show only the problem at this place, and named after it.
    pub(crate) fn of_problem(self, name: &str, place: usize) -> Self {
        Self {
            name: format!("{}-{}", self.name, file_stem(name, place)),
            problem: Some(place),
            ..self
        }
    }

    /// The same figure, known to show none of those runs.
    pub(crate) fn without_runs(self) -> Self {
        Self {
            rests_on_runs: false,
            ..self
        }
    }

    /// Whether the drawing has this text, or one that is cut short and so could be it.
    pub(crate) fn may_show(&self, text: &str) -> bool {
        self.drawing.has_text(text) || self.drawing.has_text("…")
    }

    /// Writes a sentence below the drawing.
    pub(crate) fn add_note(&mut self, note: &str) {
        self.drawing.height += 2.0;
        for line in lines_of(note, self.drawing.width - 2.0) {
            let start = (1.0, self.drawing.height + 0.5 * NOTE_LINE);
            self.drawing.text(start, &line, TextAnchor::Start, "#555");
            self.drawing.height += NOTE_LINE;
        }
        self.drawing.height += 1.0;
    }

    pub(crate) fn width(&self) -> f64 {
        self.drawing.width
    }

    pub(crate) fn to_svg(&self) -> String {
        self.drawing.to_svg(&self.caption)
    }
}
