//! Names the curves below a chart.

use super::canvas::{Canvas, INK, LINE_HEIGHT, TextAnchor, fitted, text_width};
use super::series::Series;

/// The room for a sample of a line.
const SAMPLE: f64 = 20.0;
const GAP: f64 = 4.0;

/// Entries run from left to right, and line up in columns that a long one spans.
pub(super) fn draw_legend(canvas: &mut Canvas, series: &[Series]) {
    let room = canvas.width;
    let labels: Vec<_> = series
        .iter()
        .map(|series| fitted(&series.label, room - SAMPLE - GAP - 2.0))
        .collect();
    let widths: Vec<_> = labels
        .iter()
        .map(|label| SAMPLE + text_width(label) + GAP)
        .collect();
    let layout = (1..=4)
        .map(|columns| LegendLayout::new(&widths, columns, room))
        .min_by_key(LegendLayout::rows)
        .unwrap_or_default();
    let left = (room - layout.width + GAP) / 2.0;
    for ((series, label), place) in series.iter().zip(&labels).zip(&layout.places) {
        let x = left + place.x;
        let y = canvas.height + (place.row as f64 + 0.6) * LINE_HEIGHT;
        let style = series.style;
        style.draw_line(canvas, [(x, y), (x + SAMPLE - 3.0, y)]);
        style.draw_marker(canvas, (x + (SAMPLE - 3.0) / 2.0, y));
        canvas.text((x + SAMPLE, y), label, TextAnchor::Start, INK);
    }
    if !series.is_empty() {
        canvas.height += layout.rows() as f64 * LINE_HEIGHT + 2.0;
    }
}

#[derive(Default)]
struct LegendLayout {
    places: Vec<LegendPlace>,
    width: f64,
}

struct LegendPlace {
    /// From the legend's left edge.
    x: f64,
    row: usize,
}

impl LegendLayout {
    fn new(widths: &[f64], columns: u32, room: f64) -> Self {
        let fits_one_row = widths.iter().sum::<f64>() <= room;
        let stride = if fits_one_row {
            1.0
        } else {
            room / f64::from(columns)
        };
        let mut layout = Self::default();
        let mut x = 0.0;
        let mut row = 0;
        for width in widths {
            if x + width > room {
                x = 0.0;
                row += 1;
            }
            layout.places.push(LegendPlace { x, row });
            layout.width = layout.width.max(x + width);
            x += (width / stride).ceil() * stride;
        }
        layout
    }

    fn rows(&self) -> usize {
        self.places.last().map_or(0, |last| last.row + 1)
    }
}
