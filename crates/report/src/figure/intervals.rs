//! Estimates with their intervals, one to a row.

use itertools::Itertools;

use super::axis::{GRID, ValueRange, draw_tick};
use super::canvas::{COLUMN, Canvas, INK, LINE_HEIGHT, TextAnchor, fitted, widest};
use super::legend::draw_legend;
use super::series::Series;
use super::style::Style;
use crate::statistics::IntervalEstimate;

const LONGEST_LABEL: f64 = 130.0;
const ROW: f64 = 10.5;

/// Draws labelled estimates along an axis, across which a named reference may run.
pub(crate) fn intervals(
    quantity: &str,
    rows: &[(&str, IntervalEstimate)],
    reference: Option<(&str, f64)>,
) -> Canvas {
    let labels = rows
        .iter()
        .map(|(label, _)| fitted(label, LONGEST_LABEL))
        .collect_vec();
    let range = range_of(rows, reference);
    let left = widest(&labels) + 5.0;
    let right = COLUMN - 4.0;
    let bottom = rows.len() as f64 * ROW + 3.0;
    let place = |value: f64| left + (right - left) * range.share(value);
    let upright = |value: f64| [(place(value), 1.0), (place(value), bottom)];

    let mut canvas = Canvas::new(COLUMN, bottom + 2.0 * LINE_HEIGHT + 6.0);
    for tick in range.ticks(((right - left) / 24.0) as usize) {
        canvas.line(upright(tick.value), GRID, 0.4);
        draw_tick(&mut canvas, (place(tick.value), bottom), &tick.text);
    }
    canvas.line([(left, bottom), (right, bottom)], INK, 0.5);
    let below = (left.midpoint(right), bottom + 9.0 + LINE_HEIGHT);
    canvas.text(below, quantity, TextAnchor::Middle, INK);
    if let Some((label, value)) = reference {
        Style::REFERENCE.draw_line(&mut canvas, upright(value));
        draw_legend(&mut canvas, &[Series::exact(label, Style::REFERENCE, [])]);
    }
    for (row, (label, (_, estimate))) in labels.iter().zip(rows).enumerate() {
        let x = place(estimate.value);
        let y = 1.0 + (row as f64 + 0.5) * ROW;
        let [low, high] = ends(estimate).map(place);
        canvas.text((left - 4.0, y), label, TextAnchor::End, INK);
        canvas.rectangle((low, y - 2.0), (high - low, 4.0), "#8fbfe0");
        canvas.line([(x, y - 3.5), (x, y + 3.5)], INK, 1.0);
    }
    canvas
}

fn ends(estimate: &IntervalEstimate) -> [f64; 2] {
    match estimate.interval {
        Some((low, high)) => [low, high],
        None => [estimate.value, estimate.value],
    }
}

/// All that is drawn, with some room on both sides.
fn range_of(rows: &[(&str, IntervalEstimate)], reference: Option<(&str, f64)>) -> ValueRange {
    let values = rows
        .iter()
        .flat_map(|(_, estimate)| ends(estimate))
        .chain(reference.map(|(_, value)| value));
    let (low, high) = values.minmax().into_option().unwrap_or_default();
    let tight = ValueRange { low, high }.widened();
    let room = 0.05 * tight.length();
    ValueRange {
        low: tight.low - room,
        high: tight.high + room,
    }
}
