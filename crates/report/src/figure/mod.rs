//! Figures as SVG, one column of a paper wide. Lengths are in points.

mod axis;
mod canvas;
mod chart;
mod critical_difference;
mod frame;
mod heat_map;
mod intervals;
mod legend;
mod panels;
mod pdf;
mod series;
mod style;
mod triangle;

pub(crate) use canvas::Canvas;
use std::io;

pub(crate) use axis::ChartAxis;
pub(crate) use chart::Chart;
pub(crate) use critical_difference::critical_difference;
pub(crate) use heat_map::{HeatMap, Shades, Tile};
pub(crate) use intervals::intervals;
pub(crate) use series::Series;
pub(crate) use style::Style;
pub(crate) use triangle::triangle;

use crate::words::{file_stem, printable};
use canvas::{LINE_HEIGHT, TextAnchor, text_width};

/// A drawing with its caption.
pub(crate) struct Figure {
    /// The stem of its files.
    pub(crate) name: String,
    pub(crate) caption: String,
    /// The place in the study of the only problem that it shows.
    pub(crate) problem: Option<usize>,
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

    /// Writes a line below the drawing.
    pub(crate) fn add_note(&mut self, note: &str) {
        self.drawing.width = self.drawing.width.max(text_width(note) + 1.0);
        let Canvas { width, height, .. } = self.drawing;
        let centre = (width / 2.0, height + 0.5 * LINE_HEIGHT);
        self.drawing.text(centre, note, TextAnchor::Middle, "#555");
        self.drawing.height += LINE_HEIGHT;
    }

    pub(crate) fn width(&self) -> f64 {
        self.drawing.width
    }

    pub(crate) fn to_svg(&self) -> String {
        self.drawing.to_svg(&self.caption)
    }

    pub(crate) fn to_pdf(&self) -> io::Result<Vec<u8>> {
        pdf::from_svg(&self.to_svg())
    }
}
