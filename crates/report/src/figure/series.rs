//! One curve of a chart, with its band and markers.

use itertools::Itertools;
use maud::html;

use super::axis::ValueRange;
use super::canvas::{Canvas, Coordinates, path};
use super::frame::PlotFrame;
use super::style::Style;
use crate::statistics::IntervalEstimate;

/// How many markers a curve has, unless it marks every point.
const MARKERS: usize = 4;

/// One curve, from left to right.
pub(crate) struct Series {
    pub(crate) label: String,
    pub(crate) style: Style,
    pub(crate) points: Vec<(f64, IntervalEstimate)>,
    pub(crate) marks_every_point: bool,
}

impl Series {
    pub(crate) fn new(
        label: &str,
        style: Style,
        points: impl IntoIterator<Item = (f64, IntervalEstimate)>,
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
        points: impl IntoIterator<Item = Coordinates>,
    ) -> Self {
        Self::new(
            label,
            style,
            points
                .into_iter()
                .map(|(x, y)| (x, IntervalEstimate::exact(y))),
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
        for (_, estimate) in &mut self.points {
            estimate.interval = None;
        }
    }

    /// The value at the first point from `start` on.
    pub(crate) fn value_from(&self, start: f64) -> Option<f64> {
        let (_, estimate) = self.points.iter().find(|(x, _)| *x >= start)?;
        Some(estimate.value)
    }

    pub(super) fn line(&self) -> impl Iterator<Item = Coordinates> + Clone {
        self.points.iter().map(|(x, estimate)| (*x, estimate.value))
    }

    /// The line on the page.
    pub(super) fn line_in(&self, frame: PlotFrame) -> impl Iterator<Item = Coordinates> {
        self.line().map(move |point| frame.place(point))
    }

    pub(super) fn draw_band(&self, canvas: &mut Canvas, colour: &str, frame: PlotFrame) {
        let band = self
            .points
            .iter()
            .filter_map(|(x, estimate)| Some((*x, estimate.interval?)));
        let lower = band.clone().map(|(x, (low, _))| frame.place((x, low)));
        let upper = band.map(|(x, (_, high))| frame.place((x, high)));
        let outline = path(lower.chain(upper.rev()));
        if !outline.is_empty() {
            canvas.add(html! { polygon points=(outline) fill=(colour) fill-opacity="0.18" {} });
        }
    }

    /// A few points on the curve, shifted by `phase` so that curves which coincide can be told apart.
    pub(super) fn marker_points(&self, range: ValueRange, phase: f64) -> Vec<Coordinates> {
        if self.marks_every_point || self.points.len() == 1 {
            return self.line().collect();
        }
        (0..MARKERS)
            .map(|index| range.at((index as f64 + phase) / MARKERS as f64))
            .filter_map(|x| self.point_at(x))
            .collect()
    }

    fn point_at(&self, x: f64) -> Option<Coordinates> {
        for ((left, from), (right, to)) in self.line().tuple_windows() {
            if left <= x && x < right {
                return Some((x, from + (to - from) * (x - left) / (right - left)));
            }
        }
        None
    }
}
