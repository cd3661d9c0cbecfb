//! How a series looks. Colour, dashes and marker all differ, so that none of them is needed alone.

use std::collections::{HashMap, HashSet};
use std::f64::consts::TAU;
use std::fmt;

use itertools::Itertools;
use maud::html;
use tunelab_records::hash_bytes;

use super::canvas::{Canvas, Coordinates, path};

/// Okabe and Ito's colours without yellow, and then Paul Tol's. The first eight stay apart for colour-blind readers.
const COLOURS: [u32; 16] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288, 0x882255, 0x999933,
    0x44aa99, 0xaa4499, 0x117733, 0x661100, 0x888888, 0xee3377, 0x6699cc,
];
/// The labels that most reports have, which so look the same in all.
const USUAL_LABELS: [&str; 16] = [
    "auto",
    "random",
    "bayesian",
    "annealing",
    "genetic",
    "tpe",
    "pruning",
    "forest",
    "local",
    "exhaustive",
    "swarm",
    "evolution",
    "nelder-mead",
    "nsga2",
    "racing",
    "hyperband",
];
const DASHES: [Option<&str>; 3] = [None, Some("4 1.5"), Some("5 1.2 1 1.2")];

/// Red, green and blue, a byte each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Colour(u32);

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}

/// A regular polygon or star.
#[derive(Clone, Copy, Debug)]
struct Marker {
    corners: u32,
    /// The part of a full turn by which the first corner lies clockwise from the top.
    turn: f64,
    /// The corners take these in turn.
    radii: [f64; 2],
}

impl Marker {
    const fn polygon(corners: u32, radius: f64) -> Self {
        Self {
            corners,
            turn: 0.0,
            radii: [radius, radius],
        }
    }

    const fn star(tips: u32, outer: f64, inner: f64) -> Self {
        Self {
            corners: 2 * tips,
            turn: 0.0,
            radii: [outer, inner],
        }
    }

    const fn turned(self, turn: f64) -> Self {
        Self { turn, ..self }
    }
}

const CIRCLE: Marker = Marker::polygon(16, 1.9);
const SHAPES: [Marker; 8] = [
    CIRCLE,
    Marker::polygon(4, 2.4).turned(0.125),
    Marker::polygon(3, 2.6),
    Marker::polygon(4, 2.5),
    Marker::polygon(3, 2.6).turned(0.5),
    Marker::star(5, 2.9, 1.3),
    Marker::polygon(3, 2.6).turned(0.25),
    Marker::star(4, 3.0, 1.2).turned(0.125),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub(super) colour: Colour,
    thickness: f64,
    dashes: Option<&'static str>,
    has_line: bool,
    shape: Option<Marker>,
    is_hollow: bool,
}

impl Style {
    /// A dotted line to compare with.
    pub(crate) const REFERENCE: Self = Self {
        colour: Colour(0x1a1a1a),
        thickness: 1.0,
        dashes: Some("1 1.6"),
        has_line: true,
        shape: None,
        is_hollow: false,
    };

    /// Small dots, one for each point.
    pub(crate) const DOTS: Self = Self {
        colour: Colour(0x808080),
        thickness: 1.0,
        dashes: None,
        has_line: false,
        shape: Some(Marker::polygon(8, 0.7)),
        is_hollow: false,
    };

    /// The look of the series with this number.
    pub(crate) fn numbered(number: usize) -> Self {
        let round = number / SHAPES.len();
        Self {
            colour: Colour(COLOURS[number % COLOURS.len()]),
            thickness: 1.0,
            dashes: DASHES[number % DASHES.len()],
            has_line: true,
            shape: Some(SHAPES[(number + round / 2) % SHAPES.len()]),
            is_hollow: round % 2 == 1,
        }
    }

    /// The number of each label's look. It follows from the label alone, unless another of these has taken it.
    pub(crate) fn numbers_of<'a>(labels: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
        let usual = |label: &str| USUAL_LABELS.iter().position(|usual| *usual == label);
        let mut taken = HashSet::new();
        let mut numbers = HashMap::new();
        for label in labels.sorted_by_key(|label| (usual(label).is_none(), *label)) {
            // Others begin with the looks of the rarer built-ins.
            let own = || 8 + usize::from_str_radix(&hash_bytes(label)[..4], 16).unwrap_or(0) % 8;
            let first = usual(label).unwrap_or_else(own);
            let mut free = (0..)
                .map(|step| step / COLOURS.len() * COLOURS.len() + (first + step) % COLOURS.len());
            numbers.insert(
                label,
                free.find(|number| taken.insert(*number)).unwrap_or(first),
            );
        }
        numbers
    }

    /// The same look in a colour such as `#0072b2`.
    pub(crate) fn coloured(self, colour: &str) -> Self {
        let bytes = u32::from_str_radix(colour.trim_start_matches('#'), 16);
        Self {
            colour: bytes.map_or(self.colour, Colour),
            ..self
        }
    }

    /// The same look with a thick, unbroken line.
    pub(crate) fn emphasised(self) -> Self {
        Self {
            thickness: 1.6,
            dashes: None,
            ..self
        }
    }

    pub(crate) fn without_marker(self) -> Self {
        Self {
            shape: None,
            ..self
        }
    }

    pub(super) fn draw_line(
        self,
        canvas: &mut Canvas,
        points: impl IntoIterator<Item = Coordinates>,
    ) {
        if self.has_line {
            canvas.dashed_line(
                points,
                &self.colour.to_string(),
                self.thickness,
                self.dashes,
            );
        }
    }

    pub(super) fn draw_marker(self, canvas: &mut Canvas, (x, y): Coordinates) {
        let Some(Marker {
            corners,
            turn,
            radii,
        }) = self.shape
        else {
            return;
        };
        let points = (0..corners).map(|corner| {
            let (sine, cosine) = (TAU * (turn + f64::from(corner) / f64::from(corners))).sin_cos();
            let radius = radii[corner as usize % 2];
            (x + radius * sine, y - radius * cosine)
        });
        let fill = if self.is_hollow {
            Colour(0xffffff)
        } else {
            self.colour
        };
        canvas.add(
            html! { polygon points=(path(points)) fill=(fill) stroke=(self.colour) stroke-width="0.6" {} },
        );
    }
}
