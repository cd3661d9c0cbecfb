//! Curves with their bands, between axes and above a legend.

use itertools::Itertools;

use super::axis::{ChartAxis, GRID, TICK, Tick, draw_tick};
use super::canvas::{Canvas, FigureSize, INK, LINE_HEIGHT, TextAnchor, fitted, text_width, widest};
use super::frame::PlotFrame;
use super::legend::draw_legend;
use super::series::Series;

const TOP: f64 = 6.0;

/// Curves over shared axes. The first lies on top.
pub(crate) struct Chart {
    pub(super) x: ChartAxis,
    pub(super) y: ChartAxis,
    /// Names for the positions 0, 1, 2 and so on, in place of numbers.
    pub(crate) categories: Vec<String>,
    pub(crate) series: Vec<Series>,
}

impl Chart {
    pub(crate) fn new(x: ChartAxis, y: ChartAxis, series: Vec<Series>) -> Self {
        Self {
            x,
            y,
            categories: Vec::new(),
            series,
        }
    }

    pub(crate) fn draw(&self, size: FigureSize) -> Canvas {
        let y_ticks = self.y.range.ticks((size.height / 16.0) as usize);
        let left = LINE_HEIGHT + 7.0 + widest(y_ticks.iter().map(|tick| &tick.text));
        let frame = PlotFrame {
            left,
            top: TOP,
            width: size.width - 10.0 - left,
            height: size.height,
            x_range: self.x.range,
            y_range: self.y.range,
        };
        let mut canvas = Canvas::new(size.width, frame.bottom() + 2.0 * LINE_HEIGHT + 6.0);
        self.draw_axes(&mut canvas, frame, &y_ticks);
        self.draw_curves(&mut canvas, frame);
        self.draw_markers(&mut canvas, frame);
        draw_legend(&mut canvas, &self.series);
        canvas
    }

    fn draw_axes(&self, canvas: &mut Canvas, frame: PlotFrame, y_ticks: &[Tick]) {
        let left = frame.left;
        let right = frame.right();
        let bottom = frame.bottom();
        for tick in y_ticks {
            let y = frame.place_y(tick.value);
            canvas.line([(left, y), (right, y)], GRID, 0.4);
            canvas.line([(left - TICK, y), (left, y)], INK, 0.5);
            canvas.text((left - TICK - 1.5, y), &tick.text, TextAnchor::End, INK);
        }
        for tick in self.x_ticks(frame.width) {
            draw_tick(canvas, (frame.place_x(tick.value), bottom), &tick.text);
        }
        canvas.line(frame.axes(), INK, 0.5);
        let x_label = fitted(&self.x.label, frame.width);
        let below = (left.midpoint(right), bottom + 9.0 + LINE_HEIGHT);
        canvas.text(below, &x_label, TextAnchor::Middle, INK);
        let y_label = fitted(&self.y.label, canvas.height - 2.0);
        // A label that is longer than a low frame reaches down beside the other axis's.
        let beside = (
            5.0,
            TOP.midpoint(bottom).max(text_width(&y_label) / 2.0 + 1.0),
        );
        canvas.text(beside, &y_label, TextAnchor::Upright, INK);
    }

    fn draw_curves(&self, canvas: &mut Canvas, frame: PlotFrame) {
        let corner = (frame.left, frame.top - 1.0);
        let size = (frame.width + 1.0, frame.height + 1.0);
        canvas.clipped(corner, size, |plot| {
            for series in self.series.iter().rev() {
                series.draw_band(plot, &series.style.colour.to_string(), frame);
            }
            for series in self.series.iter().rev() {
                series.style.draw_line(plot, series.line_in(frame));
            }
        });
    }

    fn draw_markers(&self, canvas: &mut Canvas, frame: PlotFrame) {
        for (index, series) in self.series.iter().enumerate().rev() {
            let phase = (index as f64 + 0.5) / self.series.len() as f64;
            let visible = series
                .marker_points(frame.x_range, phase)
                .into_iter()
                .filter(|&(_, y)| frame.y_range.contains(y))
                .map(|point| frame.place(point));
            for point in visible.unique_by(|&(x, y)| (x as i32, y as i32)) {
                series.style.draw_marker(canvas, point);
            }
        }
    }

    fn x_ticks(&self, length: f64) -> Vec<Tick> {
        if self.categories.is_empty() {
            return self.x.range.ticks(7);
        }
        let room = (length / self.categories.len() as f64 - 3.0).max(45.0);
        let names = self
            .categories
            .iter()
            .map(|name| fitted(name, room))
            .collect_vec();
        let stride = ((widest(&names) + 3.0) * names.len() as f64 / length)
            .ceil()
            .max(1.0) as usize;
        names
            .into_iter()
            .enumerate()
            .step_by(stride)
            .map(|(position, text)| Tick {
                value: position as f64,
                text,
            })
            .collect()
    }
}
