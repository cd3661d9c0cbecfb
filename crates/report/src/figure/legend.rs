//! Names the curves below a chart.

use super::canvas::{Anchor, Canvas, INK, LINE_HEIGHT, fitted, text_width};
use super::{COLUMN, Series};

/// The room for a sample of a line.
const SAMPLE: f64 = 20.0;
const GAP: f64 = 4.0;

/// Entries run from left to right, and line up in columns that a long one spans.
pub(super) fn draw_legend<'a>(canvas: &mut Canvas, series: impl Iterator<Item = &'a Series>) {
    let entries: Vec<_> = series
        .map(|series| (series, fitted(&series.label, COLUMN - SAMPLE - GAP - 2.0)))
        .collect();
    let widths: Vec<_> = entries
        .iter()
        .map(|(_, label)| SAMPLE + text_width(label) + GAP)
        .collect();
    let (places, width) = (1..=4)
        .map(|columns| layout(&widths, columns))
        .min_by_key(|(places, _)| places.last().map(|place| place.1))
        .unwrap_or_default();
    let left = (COLUMN - width + GAP) / 2.0;
    for ((series, label), (x, row)) in entries.iter().zip(&places) {
        let (x, y) = (left + x, canvas.height + (*row as f64 + 0.6) * LINE_HEIGHT);
        series
            .style
            .draw_line(canvas, [(x, y), (x + SAMPLE - 3.0, y)]);
        series
            .style
            .draw_marker(canvas, (x + (SAMPLE - 3.0) / 2.0, y));
        canvas.text((x + SAMPLE, y), label, Anchor::Start, INK);
    }
    canvas.height += places
        .last()
        .map_or(0.0, |(_, row)| (row + 1) as f64 * LINE_HEIGHT + 2.0);
}

/// Each entry's distance from the left with its row, and the width of them all.
fn layout(widths: &[f64], columns: u32) -> (Vec<(f64, usize)>, f64) {
    let fits_one_row = widths.iter().sum::<f64>() <= COLUMN;
    let stride = if fits_one_row {
        1.0
    } else {
        COLUMN / f64::from(columns)
    };
    let (mut places, mut x, mut row, mut widest) = (Vec::new(), 0.0, 0, 0.0_f64);
    for width in widths {
        if x + width > COLUMN {
            (x, row) = (0.0, row + 1);
        }
        places.push((x, row));
        widest = widest.max(x + width);
        x += (width / stride).ceil() * stride;
    }
    (places, widest)
}
