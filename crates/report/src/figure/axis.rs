//! Ranges and their ticks.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::{Canvas, Coordinates, INK, TextAnchor, text_width};
use crate::words::{capitalised, short_number};

pub(super) const TICK: f64 = 2.5;
pub(super) const GRID: &str = "#e4e4e4";

/// Draws a tick below a level axis, with its text kept on the page.
pub(super) fn draw_tick(canvas: &mut Canvas, (x, y): Coordinates, text: &str) {
    canvas.line([(x, y), (x, y + TICK)], INK, 0.5);
    let centre = x.min(canvas.width - text_width(text) / 2.0);
    canvas.text((centre, y + 8.0), text, TextAnchor::Middle, INK);
}

/// What a chart shows along one of its sides.
#[derive(Clone)]
pub(crate) struct ChartAxis {
    pub(super) label: String,
    pub(super) range: ValueRange,
}

impl ChartAxis {
    /// An axis whose label starts with a capital.
    pub(crate) fn new(label: &str, low: f64, high: f64) -> Self {
        Self::verbatim(&capitalised(label), low, high)
    }

    /// An axis whose label is a name, and so keeps its spelling.
    pub(crate) fn verbatim(label: &str, low: f64, high: f64) -> Self {
        Self {
            label: label.to_owned(),
            range: ValueRange::linear(low, high),
        }
    }

    /// The same axis on a logarithmic scale, from `low`, which must be positive.
    pub(crate) fn logarithmic(mut self, low: f64) -> Self {
        self.range = ValueRange {
            low,
            high: self.range.high.max(2.0 * low),
            is_logarithmic: true,
        };
        self
    }

    /// The value at a share of the axis's length.
    pub(crate) fn at(&self, share: f64) -> f64 {
        self.range.at(share)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ValueRange {
    pub(super) low: f64,
    pub(super) high: f64,
    is_logarithmic: bool,
}

pub(super) struct Tick {
    pub(super) value: f64,
    pub(super) text: String,
}

impl ValueRange {
    /// At least this range, and one that is wide enough to divide.
    pub(super) fn linear(mut low: f64, mut high: f64) -> Self {
        let least = (low.abs().max(high.abs()) * 0.01).max(1e-100);
        let is_wide = high - low >= least;
        if !is_wide && low == 0.0 {
            high = 1.0;
        } else if !is_wide {
            low = high - least;
        }
        Self {
            low,
            high,
            is_logarithmic: false,
        }
    }

    pub(super) fn length(self) -> f64 {
        self.high - self.low
    }

    pub(super) fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Where a value lies, from 0 at the low end to 1 at the high one.
    pub(super) fn share(self, value: f64) -> f64 {
        if self.is_logarithmic {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / self.length()
        }
    }

    /// The inverse of [`share`](Self::share).
    pub(super) fn at(self, share: f64) -> f64 {
        if self.is_logarithmic {
            self.low * (self.high / self.low).powf(share)
        } else {
            self.low + self.length() * share
        }
    }

    /// Powers of ten, with their doubles and halves if there is room.
    fn logarithmic_ticks(self, most: usize) -> Vec<Tick> {
        let powers = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
        let within = |factors: &[f64]| {
            let values = itertools::iproduct!(powers.clone(), factors);
            let values = values.map(|(power, factor)| factor * 10_f64.powi(power));
            values
                .filter(|&value| self.contains(value))
                .collect::<Vec<_>>()
        };
        let mut values = within(&[1.0, 2.0, 5.0]);
        if values.len() > most + 1 {
            values = within(&[1.0]);
        }
        let tick = |value| Tick {
            value,
            text: short_number(value),
        };
        values.into_iter().map(tick).collect()
    }

    /// Round values in the range, written with the same number of decimals.
    pub(super) fn ticks(self, most: usize) -> Vec<Tick> {
        if self.is_logarithmic {
            return self.logarithmic_ticks(most);
        }
        // Plotters looks for round values only in ranges of an ordinary size.
        let unit = 10_f64.powf(self.length().log10().floor());
        if !unit.is_normal() {
            return Vec::new();
        }
        let in_units = RangedCoordf64::from(self.low / unit - 1e-9..self.high / unit + 1e-9);
        let mut ticks = Vec::new();
        for point in in_units.key_points(most) {
            // Adding zero takes the sign off a negative zero.
            let value = (point * 1e6).round() / 1e6 * unit + 0.0;
            ticks.push(Tick {
                value,
                text: short_number(value),
            });
        }
        let has_exponents = ticks.iter().any(|tick| tick.text.contains('e'));
        if !has_exponents {
            let decimals = ticks
                .iter()
                .filter_map(|tick| tick.text.split_once('.'))
                .map(|(_, fraction)| fraction.len())
                .max()
                .unwrap_or(0);
            for tick in &mut ticks {
                tick.text = format!("{:.decimals$}", tick.value);
            }
        }
        ticks
    }
}
