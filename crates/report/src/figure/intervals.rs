//! Estimates with their intervals, one to a row.

use itertools::Itertools;

use super::axis::{GRID, draw_tick, share, ticks, widened};
use super::canvas::{Anchor, Canvas, INK, LINE_HEIGHT, fitted, widest};
use super::legend::draw_legend;
use super::{COLUMN, Series, Style};
use crate::statistics::Estimate;

const LONGEST_LABEL: f64 = 130.0;
const ROW: f64 = 10.5;

/// Draws labelled estimates along an axis, across which a named reference may run.
pub(crate) fn intervals(
    quantity: &str,
    rows: &[(&str, Estimate)],
    reference: Option<(&str, f64)>,
) -> Canvas {
    let labels = rows
        .iter()
        .map(|(label, _)| fitted(label, LONGEST_LABEL))
        .collect_vec();
    let ends = |estimate: &Estimate| {
        <[f64; 2]>::from(
            estimate
                .interval
                .unwrap_or((estimate.value, estimate.value)),
        )
    };
    let values = rows
        .iter()
        .flat_map(|(_, estimate)| ends(estimate))
        .chain(reference.map(|(_, value)| value));
    let (low, high) = widened(values.minmax().into_option().unwrap_or_default());
    let range = (low - 0.05 * (high - low), high + 0.05 * (high - low));
    let (left, right, bottom) = (
        widest(&labels) + 5.0,
        COLUMN - 4.0,
        rows.len() as f64 * ROW + 3.0,
    );
    let place = |value: f64| left + (right - left) * share(value, range);
    let mut canvas = Canvas::new(COLUMN, bottom + 2.0 * LINE_HEIGHT + 6.0);
    for (value, text) in ticks(range, ((right - left) / 24.0) as usize) {
        canvas.line(
            [(place(value), 1.0), (place(value), bottom)],
            GRID,
            0.4,
            None,
        );
        draw_tick(&mut canvas, (place(value), bottom), &text);
    }
    canvas.line([(left, bottom), (right, bottom)], INK, 0.5, None);
    canvas.text(
        (left.midpoint(right), bottom + 9.0 + LINE_HEIGHT),
        quantity,
        Anchor::Middle,
        INK,
    );
    if let Some((label, value)) = reference {
        Style::REFERENCE.draw_line(&mut canvas, [(place(value), 1.0), (place(value), bottom)]);
        draw_legend(
            &mut canvas,
            [Series::exact(label, Style::REFERENCE, [])].iter(),
        );
    }
    for (row, (label, (_, estimate))) in labels.iter().zip(rows).enumerate() {
        let y = 1.0 + (row as f64 + 0.5) * ROW;
        canvas.text((left - 4.0, y), label, Anchor::End, INK);
        let ([low, high], x) = (ends(estimate).map(place), place(estimate.value));
        canvas.rectangle((low, y - 2.0), (high - low, 4.0), "#8fbfe0");
        canvas.line([(x, y - 3.5), (x, y + 3.5)], INK, 1.0, None);
    }
    canvas
}
