//! A small chart for each curve, for when there are too many to follow in one.

use itertools::Itertools;

use super::axis::{GRID, draw_tick, share, ticks, widened};
use super::canvas::{Anchor, Canvas, INK, LINE_HEIGHT, Point, fitted, text_width, widest};
use super::legend::draw_legend;
use super::{COLUMN, Chart};

const ACROSS: usize = 3;
const HEIGHT: f64 = 44.0;
const GAP: f64 = 6.0;
/// A panel's own curve is dark, to stand out from the others in grey print too.
const OWN: &str = "#084587";

impl Chart {
    /// Each of the first `count` series in a panel of its own, before the others in grey and with all the rest.
    pub(crate) fn draw_panels(&self, count: usize) -> Canvas {
        let (shown, references) = self.series.split_at(count);
        let (x_range, y_range) = (widened(self.x_range), widened(self.y_range));
        let (x_ticks, y_ticks) = (ticks(x_range, 3), ticks(y_range, 4));
        let margin = LINE_HEIGHT + 5.0 + widest(y_ticks.iter().map(|(_, text)| text));
        let width = (COLUMN - margin) / ACROSS as f64 - GAP;
        let mut canvas = Canvas::new(COLUMN, 0.0);
        for (row, panels) in shown.chunks(ACROSS).enumerate() {
            let titles = panels
                .iter()
                .map(|series| wrapped(&series.label, width + GAP - 2.0))
                .collect_vec();
            let top =
                canvas.height + titles.iter().map(Vec::len).max().unwrap_or(0) as f64 * 8.0 + 5.0;
            let bottom = top + HEIGHT;
            for (column, (series, title)) in panels.iter().zip(&titles).enumerate() {
                let left = margin + column as f64 * (width + GAP);
                let place = |(x, y): Point| {
                    (
                        left + width * share(x, x_range),
                        bottom - HEIGHT * share(y, y_range).clamp(-50.0, 50.0),
                    )
                };
                for (up, line) in (0..).zip(title.iter().rev()) {
                    canvas.text(
                        (left, top - 5.5 - 8.0 * f64::from(up)),
                        line,
                        Anchor::Start,
                        INK,
                    );
                }
                for (value, text) in &y_ticks {
                    let y = place((0.0, *value)).1;
                    canvas.line([(left, y), (left + width, y)], GRID, 0.4, None);
                    if column == 0 {
                        canvas.text((left - 2.5, y), text, Anchor::End, INK);
                    }
                }
                canvas.clipped((left, top - 1.0), (width, HEIGHT + 1.0), |plot| {
                    shown
                        .iter()
                        .for_each(|other| plot.line(other.line().map(place), "#c8c8c8", 0.4, None));
                    references
                        .iter()
                        .for_each(|other| other.style.draw_line(plot, other.line().map(place)));
                    series.draw_band(plot, OWN, place);
                    plot.line(series.line().map(place), OWN, 1.2, None);
                });
                canvas.line(
                    [(left, top), (left, bottom), (left + width, bottom)],
                    INK,
                    0.5,
                    None,
                );
                if row + 1 == count.div_ceil(ACROSS) {
                    // A number at the right edge would run into the next panel's first.
                    let inner = x_ticks.iter().filter(|(value, _)| {
                        column + 1 == panels.len() || share(*value, x_range) < 0.93
                    });
                    inner.for_each(|(value, text)| {
                        draw_tick(&mut canvas, (place((*value, 0.0)).0, bottom), text)
                    });
                }
            }
            canvas.height = bottom + 1.0;
        }
        canvas.text(
            (5.0, canvas.height / 2.0),
            &fitted(&self.y_label, canvas.height),
            Anchor::Upright,
            INK,
        );
        canvas.height += 2.0 * LINE_HEIGHT + 5.0;
        canvas.text(
            (margin.midpoint(COLUMN), canvas.height - 6.0),
            &self.x_label,
            Anchor::Middle,
            INK,
        );
        draw_legend(&mut canvas, references.iter());
        canvas
    }
}

/// One or two lines, broken before a sign where that is possible.
fn wrapped(text: &str, room: f64) -> Vec<String> {
    if text_width(text) <= room {
        return vec![text.to_owned()];
    }
    let breaks = text
        .char_indices()
        .skip(1)
        .take_while(|&(end, _)| text_width(&text[..end]) <= room);
    let end = breaks
        .max_by_key(|&(_, letter)| (!letter.is_alphanumeric(), letter == '['))
        .map_or(0, |(end, _)| end);
    vec![text[..end].to_owned(), fitted(&text[end..], room)]
}
