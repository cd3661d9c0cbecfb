//! Curves with their bands, between axes and above a legend.

use itertools::Itertools;
use maud::html;

use super::axis::{GRID, TICK, draw_tick, share, ticks, widened};
use super::canvas::{Anchor, Canvas, INK, LINE_HEIGHT, Point, fitted, path, widest};
use super::legend::draw_legend;
use super::{COLUMN, Style};
use crate::statistics::Estimate;
use crate::words::capitalised;

const PLOT_HEIGHT: f64 = 125.0;
const TOP: f64 = 6.0;
/// How many markers a curve has, unless it marks every point.
const MARKERS: usize = 4;

/// One curve, from left to right.
pub(crate) struct Series {
    pub(crate) label: String,
    pub(crate) style: Style,
    pub(crate) points: Vec<(f64, Estimate)>,
    pub(crate) marks_every_point: bool,
}

impl Series {
    pub(crate) fn new(
        label: &str,
        style: Style,
        points: impl IntoIterator<Item = (f64, Estimate)>,
    ) -> Self {
        Self {
            label: label.to_owned(),
            style,
            points: points.into_iter().collect(),
            marks_every_point: false,
        }
    }

    /// A curve without a band.
    pub(crate) fn exact(
        label: &str,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self::new(
            label,
            style,
            points.into_iter().map(|(x, y)| (x, Estimate::exact(y))),
        )
    }

    /// The same points, each with a marker.
    pub(crate) fn marked(self) -> Self {
        Self {
            marks_every_point: true,
            ..self
        }
    }

    pub(crate) fn remove_band(&mut self) {
        self.points
            .iter_mut()
            .for_each(|(_, estimate)| estimate.interval = None);
    }

    pub(super) fn line(&self) -> impl Iterator<Item = Point> + Clone {
        self.points.iter().map(|(x, estimate)| (*x, estimate.value))
    }

    pub(super) fn draw_band(
        &self,
        canvas: &mut Canvas,
        colour: &str,
        place: impl Fn(Point) -> Point,
    ) {
        let band = self
            .points
            .iter()
            .filter_map(|(x, estimate)| Some((*x, estimate.interval?)));
        let outline = band
            .clone()
            .map(|(x, (low, _))| (x, low))
            .chain(band.rev().map(|(x, (_, high))| (x, high)));
        let outline = path(outline.map(place));
        if !outline.is_empty() {
            canvas.add(html! { polygon points=(outline) fill=(colour) fill-opacity="0.18" {} });
        }
    }

    /// A few points on the curve, shifted by `phase` so that curves which coincide can be told apart.
    fn marker_points(&self, (left, right): Point, phase: f64) -> Vec<Point> {
        let points = self.line();
        if self.marks_every_point || self.points.len() == 1 {
            return points.collect();
        }
        let on_curve = |x: f64| {
            let (from, to) = points
                .clone()
                .tuple_windows()
                .find(|(from, to)| from.0 <= x && x < to.0)?;
            Some((x, from.1 + (to.1 - from.1) * (x - from.0) / (to.0 - from.0)))
        };
        (0..MARKERS)
            .filter_map(|index| {
                on_curve(left + (right - left) * (index as f64 + phase) / MARKERS as f64)
            })
            .collect()
    }
}

/// Curves over shared axes. The first lies on top.
pub(crate) struct Chart {
    pub(crate) x_label: String,
    pub(crate) y_label: String,
    pub(crate) x_range: (f64, f64),
    pub(crate) y_range: (f64, f64),
    /// Names for the positions 0, 1, 2 and so on, in place of numbers.
    pub(crate) categories: Vec<String>,
    pub(crate) series: Vec<Series>,
}

impl Chart {
    pub(crate) fn draw(&self) -> Canvas {
        let (x_range, y_range) = (widened(self.x_range), widened(self.y_range));
        let y_ticks = ticks(y_range, 7);
        let left = LINE_HEIGHT + 7.0 + widest(y_ticks.iter().map(|(_, text)| text));
        let (right, bottom) = (COLUMN - 10.0, TOP + PLOT_HEIGHT);
        let place = |(x, y): Point| {
            (
                left + (right - left) * share(x, x_range),
                bottom - PLOT_HEIGHT * share(y, y_range).clamp(-50.0, 50.0),
            )
        };
        let mut canvas = Canvas::new(COLUMN, bottom + 2.0 * LINE_HEIGHT + 6.0);
        for (value, text) in y_ticks {
            let y = place((0.0, value)).1;
            canvas.line([(left, y), (right, y)], GRID, 0.4, None);
            canvas.line([(left - TICK, y), (left, y)], INK, 0.5, None);
            canvas.text((left - TICK - 1.5, y), &text, Anchor::End, INK);
        }
        for (value, text) in self.x_ticks(x_range, right - left) {
            draw_tick(&mut canvas, (place((value, 0.0)).0, bottom), &text);
        }
        canvas.line(
            [(left, TOP), (left, bottom), (right, bottom)],
            INK,
            0.5,
            None,
        );
        let x_label = fitted(&self.x_label, right - left);
        canvas.text(
            (left.midpoint(right), bottom + 9.0 + LINE_HEIGHT),
            &x_label,
            Anchor::Middle,
            INK,
        );
        let y_label = fitted(&self.y_label, PLOT_HEIGHT + TOP);
        canvas.text((5.0, TOP.midpoint(bottom)), &y_label, Anchor::Upright, INK);
        canvas.clipped(
            (left, TOP - 1.0),
            (right - left + 1.0, PLOT_HEIGHT + 1.0),
            |plot| {
                self.series
                    .iter()
                    .rev()
                    .for_each(|series| series.draw_band(plot, series.style.colour, place));
                self.series
                    .iter()
                    .rev()
                    .for_each(|series| series.style.draw_line(plot, series.line().map(place)));
            },
        );
        for (index, series) in self.series.iter().enumerate().rev() {
            let points =
                series.marker_points(x_range, (index as f64 + 0.5) / self.series.len() as f64);
            let visible = points
                .into_iter()
                .filter(|(_, y)| (y_range.0..=y_range.1).contains(y))
                .map(place);
            for point in visible.unique_by(|&(x, y)| (x as i32, y as i32)) {
                series.style.draw_marker(&mut canvas, point);
            }
        }
        draw_legend(&mut canvas, self.series.iter());
        canvas
    }

    fn x_ticks(&self, range: Point, length: f64) -> Vec<(f64, String)> {
        if self.categories.is_empty() {
            return ticks(range, 7);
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
        (0..).map(f64::from).zip(names).step_by(stride).collect()
    }

    /// A chart of numbers over numbers, with labels that start in capitals.
    pub(crate) fn new(x: (&str, Point), y: (&str, Point), series: Vec<Series>) -> Self {
        let (x_label, y_label) = (capitalised(x.0), capitalised(y.0));
        Self {
            x_label,
            y_label,
            x_range: x.1,
            y_range: y.1,
            categories: Vec::new(),
            series,
        }
    }
}
