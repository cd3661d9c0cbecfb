//! The rectangle of a page that a chart's values are drawn in.

use super::axis::ValueRange;
use super::canvas::Coordinates;

/// How many heights a point may lie outside the frame, which keeps far ones within what viewers can draw.
const FARTHEST: f64 = 50.0;

#[derive(Clone, Copy)]
pub(super) struct PlotFrame {
    pub(super) left: f64,
    pub(super) top: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) x_range: ValueRange,
    pub(super) y_range: ValueRange,
}

impl PlotFrame {
    pub(super) fn right(self) -> f64 {
        self.left + self.width
    }

    pub(super) fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub(super) fn place_x(self, value: f64) -> f64 {
        self.left + self.width * self.x_range.share(value)
    }

    pub(super) fn place_y(self, value: f64) -> f64 {
        let share = self.y_range.share(value).clamp(-FARTHEST, FARTHEST);
        self.bottom() - self.height * share
    }

    pub(super) fn place(self, (x, y): Coordinates) -> Coordinates {
        (self.place_x(x), self.place_y(y))
    }

    /// The line down the left side and along the bottom.
    pub(super) fn axes(self) -> [Coordinates; 3] {
        [
            (self.left, self.top),
            (self.left, self.bottom()),
            (self.right(), self.bottom()),
        ]
    }
}
