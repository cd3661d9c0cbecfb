//! Lines, shapes and text on a page.

use std::sync::LazyLock;

use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use ttf_parser::Face;
use tunelab_records::journal::FigureSettings;

use crate::words::printable;

pub(super) const FONT_SIZE: f64 = 7.0;
pub(super) const LINE_HEIGHT: f64 = 9.5;
pub(super) const INK: &str = "#1a1a1a";

static FONT: LazyLock<Option<Face>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).ok());

pub(super) type Coordinates = (f64, f64);

/// The width of a figure, and the height of a chart's frame.
#[derive(Clone, Copy)]
pub(crate) struct FigureSize {
    pub(crate) width: f64,
    pub(super) height: f64,
}

impl From<&FigureSettings> for FigureSize {
    /// Experiment files are checked, but a journal can hold anything.
    fn from(settings: &FigureSettings) -> Self {
        Self {
            width: settings.width.max(200.0),
            height: settings.height.max(50.0),
        }
    }
}

/// Where text stands in relation to its point, which is level with the middle of its letters.
#[derive(Clone, Copy)]
pub(super) enum TextAnchor {
    Start,
    Middle,
    End,
    /// Centred, and read from below.
    Upright,
    /// Rising to the right from the point, at this many degrees.
    Rising(f64),
}

/// A drawing under way.
#[derive(Clone)]
pub(crate) struct Canvas {
    pub(super) width: f64,
    pub(super) height: f64,
    body: String,
}

impl Canvas {
    pub(super) fn new(width: f64, height: f64) -> Self {
        Self {
            width,
            height,
            body: String::new(),
        }
    }

    pub(super) fn add(&mut self, element: Markup) {
        self.body.push_str(&element.0);
    }

    /// Adds another drawing below this one.
    pub(super) fn append(&mut self, other: &Self) {
        let shift = format!("translate(0 {})", round(self.height));
        self.add(html! { g transform=(shift) { (PreEscaped(&other.body)) } });
        self.width = self.width.max(other.width);
        self.height += other.height;
    }

    pub(super) fn line(
        &mut self,
        points: impl IntoIterator<Item = Coordinates>,
        colour: &str,
        width: f64,
    ) {
        self.dashed_line(points, colour, width, None);
    }

    pub(super) fn dashed_line(
        &mut self,
        points: impl IntoIterator<Item = Coordinates>,
        colour: &str,
        width: f64,
        dashes: Option<&str>,
    ) {
        self.add(html! {
            polyline points=(path(points)) fill="none" stroke=(colour) stroke-width=(width) stroke-dasharray=[dashes] {}
        });
    }

    pub(super) fn rectangle(
        &mut self,
        (x, y): Coordinates,
        (width, height): Coordinates,
        colour: &str,
    ) {
        self.add(html! { rect x=(round(x)) y=(round(y)) width=(round(width)) height=(round(height)) fill=(colour) {} });
    }

    pub(super) fn text(
        &mut self,
        (x, y): Coordinates,
        text: &str,
        anchor: TextAnchor,
        colour: &str,
    ) {
        let (side, angle) = match anchor {
            TextAnchor::Start => ("start", None),
            TextAnchor::Middle => ("middle", None),
            TextAnchor::End => ("end", None),
            TextAnchor::Upright => ("middle", Some(90.0)),
            TextAnchor::Rising(angle) => ("start", Some(angle)),
        };
        let turn = angle.map(|angle| format!("rotate(-{angle} {} {})", round(x), round(y)));
        self.add(html! {
            text x=(round(x)) y=(round(y + 0.36 * FONT_SIZE)) text-anchor=(side) transform=[turn] fill=(colour) {
                (printable(text))
            }
        });
    }

    pub(super) fn has_text(&self, text: &str) -> bool {
        let escaped = html! { (printable(text)) };
        self.body.contains(&escaped.0)
    }

    /// Adds what `draw` draws, as far as it lies in a rectangle.
    pub(super) fn clipped(
        &mut self,
        (x, y): Coordinates,
        (width, height): Coordinates,
        draw: impl FnOnce(&mut Self),
    ) {
        let mut inner = Self::new(self.width, self.height);
        draw(&mut inner);
        let x = round(x);
        let y = round(y);
        let width = round(width);
        let height = round(height);
        // Unlike a clip path, a nested image needs no name that is unique in the page.
        self.add(html! {
            svg x=(x) y=(y) width=(width) height=(height) viewBox=(format!("{x} {y} {width} {height}")) {
                (PreEscaped(inner.body))
            }
        });
    }

    pub(super) fn to_svg(&self, description: &str) -> String {
        let width = round(self.width);
        let height = round(self.height);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width={ (width) "pt" } height={ (height) "pt" }
                viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(description)
                font-family="DejaVu Sans, Verdana, sans-serif" font-size=(FONT_SIZE) stroke-linejoin="round" {
                rect width=(width) height=(height) fill="#fff" {}
                (PreEscaped(&self.body))
            }
        };
        svg.0
    }
}

fn round(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}

pub(super) fn path(points: impl IntoIterator<Item = Coordinates>) -> String {
    points
        .into_iter()
        .map(|(x, y)| format!("{},{}", round(x), round(y)))
        .dedup()
        .join(" ")
}

#[cfg(feature = "pdf")]
pub(super) fn has_letter(letter: char) -> bool {
    letter.is_ascii()
        || FONT
            .as_ref()
            .is_some_and(|font| font.glyph_index(letter).is_some())
}

fn letter_width(letter: char) -> f64 {
    FONT_SIZE * width_in_ems(letter).unwrap_or(1.0)
}

fn width_in_ems(letter: char) -> Option<f64> {
    let font = FONT.as_ref()?;
    let advance = font.glyph_hor_advance(font.glyph_index(letter)?)?;
    Some(f64::from(advance) / f64::from(font.units_per_em()))
}

pub(super) fn text_width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

pub(super) fn widest(texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
    texts
        .into_iter()
        .map(|text| text_width(text.as_ref()))
        .fold(0.0, f64::max)
}

/// The text, without its middle if it is wider than `room`: long labels tend to differ at their ends.
pub(super) fn fitted(text: &str, room: f64) -> String {
    if text_width(text) <= room {
        return text.to_owned();
    }
    let half = (room - letter_width('…')) / 2.0;
    let start = letters_within(text.chars(), half);
    let end = letters_within(text.chars().rev(), half);
    let end: String = end.chars().rev().collect();
    format!("{start}…{end}")
}

/// Labels that are [`fitted`]. Those that would then look alike lose the beginning that they share instead.
pub(super) fn told_apart(labels: &[String], room: f64) -> Vec<String> {
    let mut shown: Vec<_> = labels.iter().map(|label| fitted(label, room)).collect();
    for _ in 0..labels.len() {
        let Some(alike) = shown.iter().duplicates().next().cloned() else {
            break;
        };
        let places = shown.iter().positions(|own| *own == alike).collect_vec();
        let first = &labels[places[0]];
        let in_common = |&place: &usize| {
            first
                .chars()
                .zip(labels[place].chars())
                .take_while(|(one, other)| one == other)
                .count()
        };
        let shared = places.iter().map(in_common).min().unwrap_or(0);
        // It is kept from the start of the word in which they part.
        let start = first.chars().take(shared).collect_vec();
        let word = start
            .iter()
            .rev()
            .take(6)
            .take_while(|letter| letter.is_alphanumeric())
            .count();
        for place in places {
            let rest: String = labels[place].chars().skip(shared - word).collect();
            shown[place] = fitted(&format!("…{rest}"), room);
        }
    }
    shown
}

/// The lines that text takes within `room`.
pub(super) fn lines_of(text: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for word in text.split_inclusive([' ', '/']) {
        if !line.is_empty() && text_width(&line) + text_width(word.trim_end()) > room {
            lines.push(std::mem::take(&mut line));
        }
        line += word;
    }
    lines.push(line);
    lines
        .iter()
        .map(|line| fitted(line.trim_end(), room))
        .collect()
}

fn letters_within(letters: impl Iterator<Item = char>, mut room: f64) -> String {
    let mut taken = String::new();
    for letter in letters {
        room -= letter_width(letter);
        if room < 0.0 {
            break;
        }
        taken.push(letter);
    }
    taken
}
