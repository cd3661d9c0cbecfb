//! Charts with a labelled row for each estimate, sample or amount.

use itertools::Itertools;

use super::axis::{GRID, ValueRange, draw_tick};
use super::canvas::{Canvas, FigureSize, INK, LINE_HEIGHT, TextAnchor, fitted, text_width, widest};
use super::legend::draw_legend;
use super::series::Series;
use super::style::Style;
use crate::statistics::{BoxSummary, IntervalEstimate};

/// The share of the width that labels may take.
const LABEL_SHARE: f64 = 0.55;
const ROW: f64 = 10.5;
const FILL: &str = "#8fbfe0";

/// Draws labelled estimates along an axis, across which a named reference may run.
pub(crate) fn intervals(
    size: FigureSize,
    quantity: &str,
    rows: &[(&str, IntervalEstimate)],
    reference: Option<(&str, f64)>,
) -> Canvas {
    let ends = |estimate: &IntervalEstimate| match estimate.interval {
        Some((low, high)) => [low, high],
        None => [estimate.value, estimate.value],
    };
    let values = rows.iter().flat_map(|(_, estimate)| ends(estimate));
    let range = with_room(values.chain(reference.map(|(_, value)| value)));
    let (frame, mut canvas) = RowFrame::draw(size, quantity, rows, range);
    if let Some((label, value)) = reference {
        Style::REFERENCE.draw_line(&mut canvas, frame.upright(value));
        draw_legend(&mut canvas, &[Series::exact(label, Style::REFERENCE, [])]);
    }
    for (row, (_, estimate)) in rows.iter().enumerate() {
        let y = middle_of(row);
        let [low, high] = ends(estimate).map(|end| frame.place(end));
        canvas.rectangle((low, y - 2.0), (high - low, 4.0), FILL);
        frame.draw_stroke(&mut canvas, estimate.value, y);
    }
    canvas
}

/// Draws a box with whiskers for each labelled sample.
pub(crate) fn boxes(
    size: FigureSize,
    quantity: &str,
    rows: &[(&str, (BoxSummary, Style))],
) -> Canvas {
    let values = rows
        .iter()
        .flat_map(|(_, (sample, _))| sample.whiskers.iter().chain(&sample.outliers));
    let (frame, mut canvas) = RowFrame::draw(size, quantity, rows, with_room(values.copied()));
    for (row, (_, (sample, style))) in rows.iter().enumerate() {
        let y = middle_of(row);
        let [low, _, high] = sample.quartiles.map(|value| frame.place(value));
        canvas.line(sample.whiskers.map(|end| (frame.place(end), y)), INK, 0.5);
        canvas.rectangle((low, y - 3.0), (high - low, 6.0), &style.colour.to_string());
        frame.draw_stroke(&mut canvas, sample.quartiles[1], y);
        let places = sample
            .outliers
            .iter()
            .map(|&value| frame.place(value).round());
        for x in places.dedup() {
            Style::DOTS.draw_marker(&mut canvas, (x, y));
        }
    }
    canvas
}

/// Draws a bar from zero for each labelled amount.
pub(crate) fn bars(size: FigureSize, quantity: &str, rows: &[(&str, f64)]) -> Canvas {
    let highest = rows.iter().map(|(_, amount)| *amount).fold(0.0, f64::max);
    let range = ValueRange::linear(0.0, 1.05 * highest);
    let (frame, mut canvas) = RowFrame::draw(size, quantity, rows, range);
    for (row, (_, amount)) in rows.iter().enumerate() {
        let length = frame.place(*amount) - frame.left;
        canvas.rectangle((frame.left, middle_of(row) - 3.0), (length, 6.0), FILL);
    }
    canvas
}

struct RowFrame {
    left: f64,
    right: f64,
    bottom: f64,
    range: ValueRange,
}

impl RowFrame {
    /// Draws the labels, the grid and the axis.
    fn draw<T>(
        size: FigureSize,
        quantity: &str,
        rows: &[(&str, T)],
        range: ValueRange,
    ) -> (Self, Canvas) {
        let labels = rows
            .iter()
            .map(|(label, _)| fitted(label, LABEL_SHARE * size.width))
            .collect_vec();
        let frame = Self {
            left: widest(&labels) + 5.0,
            right: size.width - 4.0,
            bottom: rows.len() as f64 * ROW + 3.0,
            range,
        };
        let Self {
            left,
            right,
            bottom,
            ..
        } = frame;
        let mut canvas = Canvas::new(size.width, bottom + 2.0 * LINE_HEIGHT + 6.0);
        for tick in range.ticks(((right - left) / 26.0) as usize) {
            canvas.line(frame.upright(tick.value), GRID, 0.4);
            draw_tick(&mut canvas, (frame.place(tick.value), bottom), &tick.text);
        }
        canvas.line([(left, bottom), (right, bottom)], INK, 0.5);
        let quantity = fitted(quantity, size.width - 2.0);
        let centre = left
            .midpoint(right)
            .min(size.width - 1.0 - text_width(&quantity) / 2.0);
        canvas.text(
            (centre, bottom + 9.0 + LINE_HEIGHT),
            &quantity,
            TextAnchor::Middle,
            INK,
        );
        for (row, label) in labels.iter().enumerate() {
            canvas.text((left - 4.0, middle_of(row)), label, TextAnchor::End, INK);
        }
        (frame, canvas)
    }

    fn place(&self, value: f64) -> f64 {
        self.left + (self.right - self.left) * self.range.share(value)
    }

    fn upright(&self, value: f64) -> [(f64, f64); 2] {
        [(self.place(value), 1.0), (self.place(value), self.bottom)]
    }

    fn draw_stroke(&self, canvas: &mut Canvas, value: f64, y: f64) {
        let x = self.place(value);
        canvas.line([(x, y - 3.8), (x, y + 3.8)], INK, 1.0);
    }
}

fn middle_of(row: usize) -> f64 {
    1.0 + (row as f64 + 0.5) * ROW
}

/// All these values, with some room on both sides.
fn with_room(values: impl Iterator<Item = f64>) -> ValueRange {
    let (low, high) = values.minmax().into_option().unwrap_or_default();
    let tight = ValueRange::linear(low, high);
    let room = 0.05 * tight.length();
    ValueRange::linear(tight.low - room, tight.high + room)
}
