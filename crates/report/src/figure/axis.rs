//! Ranges and their ticks.

use itertools::Itertools;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::{Anchor, Canvas, INK, Point, text_width};
use crate::words::short_number;

pub(super) const TICK: f64 = 2.5;
pub(super) const GRID: &str = "#e4e4e4";

/// Draws a tick below a level axis, with its text kept on the page.
pub(super) fn draw_tick(canvas: &mut Canvas, (x, y): Point, text: &str) {
    canvas.line([(x, y), (x, y + TICK)], INK, 0.5, None);
    canvas.text(
        (x.min(canvas.width - text_width(text) / 2.0), y + 8.0),
        text,
        Anchor::Middle,
        INK,
    );
}

/// A range that is wide enough to divide.
pub(super) fn widened((low, high): Point) -> Point {
    let least = (low.abs().max(high.abs()) * 0.01).max(1e-100);
    if high - low >= least {
        (low, high)
    } else if low == 0.0 {
        (0.0, 1.0)
    } else {
        (high - least, high)
    }
}

pub(super) fn share(value: f64, (low, high): Point) -> f64 {
    (value - low) / (high - low)
}

/// Round values in a range, written with the same number of decimals.
pub(super) fn ticks((low, high): Point, most: usize) -> Vec<(f64, String)> {
    // Plotters looks for round values only in ranges of an ordinary size.
    let unit = 10_f64.powf((high - low).log10().floor());
    if !unit.is_normal() {
        return Vec::new();
    }
    let values = RangedCoordf64::from(low / unit - 1e-9..high / unit + 1e-9).key_points(most);
    let values = values
        .into_iter()
        .map(|value| (value * 1e6).round() / 1e6 * unit + 0.0)
        .collect_vec();
    let texts = values
        .iter()
        .map(|&value| short_number(value))
        .collect_vec();
    let decimals = texts
        .iter()
        .filter_map(|text| Some(text.split_once('.')?.1.len()))
        .max()
        .unwrap_or(0);
    let is_plain = !texts.iter().any(|text| text.contains('e'));
    let write = |(value, text)| {
        (
            value,
            if is_plain {
                format!("{value:.decimals$}")
            } else {
                text
            },
        )
    };
    values.into_iter().zip(texts).map(write).collect()
}
