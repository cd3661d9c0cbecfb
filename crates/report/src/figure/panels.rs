//! A small chart for each curve, for when there are too many to follow in one.

use itertools::Itertools;

use super::axis::{GRID, Tick, draw_tick};
use super::canvas::{Canvas, FigureSize, INK, LINE_HEIGHT, TextAnchor, fitted, text_width, widest};
use super::chart::Chart;
use super::frame::PlotFrame;
use super::legend::draw_legend;
use super::series::Series;

const ACROSS: usize = 3;
const HEIGHT: f64 = 44.0;
const GAP: f64 = 6.0;
/// A panel's own curve is dark, to stand out from the others in grey print too.
const OWN: &str = "#084587";
const OTHERS: &str = "#c8c8c8";
const TITLE_LINE: f64 = 8.0;

impl Chart {
    /// Each of the first `count` series in a panel of its own, before the others in grey and with all the rest.
    pub(crate) fn draw_panels(&self, size: FigureSize, count: usize) -> Canvas {
        let (shown, references) = self.series.split_at(count);
        let x_ticks = self.x.range.ticks(3);
        let y_ticks = self.y.range.ticks(4);
        let margin = LINE_HEIGHT + 5.0 + widest(y_ticks.iter().map(|tick| &tick.text));
        let width = (size.width - margin) / ACROSS as f64 - GAP;
        let mut canvas = Canvas::new(size.width, 0.0);
        for (row, panels) in shown.chunks(ACROSS).enumerate() {
            let titles = panels
                .iter()
                .map(|series| wrapped(&series.label, width + GAP - 2.0))
                .collect_vec();
            let title_lines = titles.iter().map(Vec::len).max().unwrap_or(0);
            let top = canvas.height + title_lines as f64 * TITLE_LINE + 5.0;
            let is_last_row = row + 1 == count.div_ceil(ACROSS);
            for (column, (series, title)) in panels.iter().zip(&titles).enumerate() {
                let panel = Panel {
                    frame: PlotFrame {
                        left: margin + column as f64 * (width + GAP),
                        top,
                        width,
                        height: HEIGHT,
                        x_range: self.x.range,
                        y_range: self.y.range,
                    },
                    is_leftmost: column == 0,
                    is_rightmost: column + 1 == panels.len(),
                };
                panel.draw_title(&mut canvas, title);
                panel.draw_grid(&mut canvas, &y_ticks);
                panel.draw_curves(&mut canvas, series, shown, references);
                canvas.line(panel.frame.axes(), INK, 0.5);
                if is_last_row {
                    panel.draw_x_ticks(&mut canvas, &x_ticks);
                }
            }
            canvas.height = top + HEIGHT + 1.0;
        }
        let y_label = fitted(&self.y.label, canvas.height);
        let beside = (5.0, canvas.height / 2.0);
        canvas.text(beside, &y_label, TextAnchor::Upright, INK);
        canvas.height += 2.0 * LINE_HEIGHT + 5.0;
        let below = (margin.midpoint(size.width), canvas.height - 6.0);
        canvas.text(below, &self.x.label, TextAnchor::Middle, INK);
        draw_legend(&mut canvas, references);
        canvas
    }
}

struct Panel {
    frame: PlotFrame,
    is_leftmost: bool,
    is_rightmost: bool,
}

impl Panel {
    fn draw_title(&self, canvas: &mut Canvas, lines: &[String]) {
        for (up, line) in lines.iter().rev().enumerate() {
            let y = self.frame.top - 5.5 - TITLE_LINE * up as f64;
            canvas.text((self.frame.left, y), line, TextAnchor::Start, INK);
        }
    }

    fn draw_grid(&self, canvas: &mut Canvas, ticks: &[Tick]) {
        let frame = self.frame;
        for tick in ticks {
            let y = frame.place_y(tick.value);
            canvas.line([(frame.left, y), (frame.right(), y)], GRID, 0.4);
            if self.is_leftmost {
                canvas.text((frame.left - 2.5, y), &tick.text, TextAnchor::End, INK);
            }
        }
    }

    fn draw_curves(
        &self,
        canvas: &mut Canvas,
        own: &Series,
        others: &[Series],
        references: &[Series],
    ) {
        let frame = self.frame;
        let corner = (frame.left, frame.top - 1.0);
        let size = (frame.width, frame.height + 1.0);
        canvas.clipped(corner, size, |plot| {
            for other in others {
                plot.line(other.line_in(frame), OTHERS, 0.4);
            }
            for reference in references {
                reference.style.draw_line(plot, reference.line_in(frame));
            }
            own.draw_band(plot, OWN, frame);
            plot.line(own.line_in(frame), OWN, 1.2);
        });
    }

    fn draw_x_ticks(&self, canvas: &mut Canvas, ticks: &[Tick]) {
        let frame = self.frame;
        for tick in ticks {
            // A number at the right edge would run into the next panel's first.
            if self.is_rightmost || frame.x_range.share(tick.value) < 0.93 {
                let foot = (frame.place_x(tick.value), frame.bottom());
                draw_tick(canvas, foot, &tick.text);
            }
        }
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
