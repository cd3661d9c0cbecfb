//! How a series looks. Colour, dashes and marker all differ, so that none of them is needed alone.

use std::f64::consts::TAU;

use maud::html;

use super::canvas::{Canvas, INK, Point, path};

/// Okabe and Ito's colours without yellow, and two of Paul Tol's; all stay apart for colour-blind readers.
const COLOURS: [&str; 8] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255",
];
const DASHES: [Option<&str>; 3] = [None, Some("4 1.5"), Some("5 1.2 1 1.2")];

/// A regular polygon or star: its corners, their turn, and the radii that they take in turn.
type Shape = (u32, f64, [f64; 2]);
const CIRCLE: Shape = (16, 0.0, [1.9, 1.9]);
const SHAPES: [Shape; 8] = [
    CIRCLE,
    (4, 0.125, [2.4, 2.4]),
    (3, 0.0, [2.6, 2.6]),
    (4, 0.0, [2.5, 2.5]),
    (3, 0.5, [2.6, 2.6]),
    (10, 0.0, [2.9, 1.3]),
    (3, 0.25, [2.6, 2.6]),
    (8, 0.125, [3.0, 1.2]),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub(super) colour: &'static str,
    dashes: Option<&'static str>,
    has_line: bool,
    shape: Option<Shape>,
    is_hollow: bool,
}

impl Style {
    /// A dotted line to compare with.
    pub(crate) const REFERENCE: Self = Self {
        colour: INK,
        dashes: Some("1 1.6"),
        has_line: true,
        shape: None,
        is_hollow: false,
    };

    /// Small dots, one for each point.
    pub(crate) const DOTS: Self = Self {
        colour: "#808080",
        dashes: None,
        has_line: false,
        shape: Some((8, 0.0, [0.7, 0.7])),
        is_hollow: false,
    };

    /// The look of the series with this number.
    pub(crate) fn numbered(number: usize) -> Self {
        let round = number / COLOURS.len();
        Self {
            colour: COLOURS[number % COLOURS.len()],
            dashes: DASHES[number % DASHES.len()],
            has_line: true,
            shape: Some(SHAPES[(number + round / 2) % SHAPES.len()]),
            is_hollow: round % 2 == 1,
        }
    }

    pub(crate) fn without_marker(self) -> Self {
        Self {
            shape: None,
            ..self
        }
    }

    pub(super) fn draw_line(self, canvas: &mut Canvas, points: impl IntoIterator<Item = Point>) {
        if self.has_line {
            canvas.line(points, self.colour, 1.0, self.dashes);
        }
    }

    pub(super) fn draw_marker(self, canvas: &mut Canvas, (x, y): Point) {
        let Some((corners, turn, radii)) = self.shape else {
            return;
        };
        let points = (0..corners).map(|corner| {
            let (sine, cosine) = (TAU * (turn + f64::from(corner) / f64::from(corners))).sin_cos();
            let radius = radii[corner as usize % 2];
            (x + radius * sine, y - radius * cosine)
        });
        let fill = if self.is_hollow { "#fff" } else { self.colour };
        canvas.add(
            html! { polygon points=(path(points)) fill=(fill) stroke=(self.colour) stroke-width="0.6" {} },
        );
    }
}
