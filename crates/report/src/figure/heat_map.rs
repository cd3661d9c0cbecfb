//! A matrix of shaded tiles, each with its value written in it.

use itertools::Itertools;

use super::COLUMN;
use super::canvas::{Anchor, Canvas, INK, LINE_HEIGHT, Point, fitted, text_width, widest};

pub(super) const TILE_HEIGHT: f64 = 11.5;
const SHORTEST_LABEL: f64 = 70.0;
const LONGEST_LABEL: f64 = 110.0;
const SLANT: f64 = 65.0;

pub(crate) struct Tile {
    pub(crate) text: String,
    /// From 0 to 1.
    pub(crate) shade: f64,
}

impl Tile {
    pub(super) fn draw(&self, canvas: &mut Canvas, (x, y): Point, width: f64, shades: Shades) {
        let size = (width - 0.6, TILE_HEIGHT - 0.6);
        canvas.rectangle(
            (x - size.0 / 2.0, y - size.1 / 2.0),
            size,
            &shades.colour(self.shade),
        );
        canvas.text((x, y), &self.text, Anchor::Middle, INK);
    }
}

/// The colours at shades 0, ½ and 1. All are light enough to carry black text.
#[derive(Clone, Copy)]
pub(crate) struct Shades([[f64; 3]; 3]);

impl Shades {
    /// From none to much.
    pub(crate) const AMOUNT: Self = Self([
        [247.0, 251.0, 255.0],
        [190.0, 216.0, 236.0],
        [92.0, 160.0, 210.0],
    ]);
    /// From losing through even to winning.
    pub(crate) const BALANCE: Self = Self([
        [240.0, 170.0, 70.0],
        [245.0, 245.0, 245.0],
        [92.0, 160.0, 210.0],
    ]);

    fn colour(self, shade: f64) -> String {
        let position = 2.0 * shade.clamp(0.0, 1.0);
        let stop = (position as usize).min(1);
        let mix = |channel: usize| {
            self.0[stop][channel]
                + (self.0[stop + 1][channel] - self.0[stop][channel]) * (position - stop as f64)
        };
        let [red, green, blue] = [0, 1, 2].map(mix);
        format!("#{:02x}{:02x}{:02x}", red as u8, green as u8, blue as u8)
    }
}

pub(crate) struct HeatMap {
    pub(crate) rows: Vec<String>,
    pub(crate) columns: Vec<String>,
    /// Row by row.
    pub(crate) tiles: Vec<Vec<Option<Tile>>>,
    pub(crate) shades: Shades,
}

impl HeatMap {
    /// Grows wider than a column where the text would otherwise have to shrink.
    pub(crate) fn draw(&self) -> Canvas {
        let fit =
            |labels: &[String], room| labels.iter().map(|label| fitted(label, room)).collect_vec();
        let (columns, count) = (fit(&self.columns, LONGEST_LABEL), self.columns.len() as f64);
        let least =
            (widest(self.tiles.iter().flatten().flatten().map(|tile| &tile.text)) + 3.0).max(11.0);
        let (sine, cosine) = SLANT.to_radians().sin_cos();
        let spare = COLUMN - (count - 0.5) * least - widest(&columns) * cosine - 8.0;
        let rows = fit(&self.rows, spare.clamp(SHORTEST_LABEL, LONGEST_LABEL));
        let left = widest(&rows) + 5.0;
        let is_level = (widest(&columns) + 3.0).max(least) * count <= COLUMN - left - 1.0;
        let reach = |label: &String| {
            if is_level {
                0.0
            } else {
                text_width(label) * cosine + 3.0
            }
        };
        let fitting = |(index, label)| (COLUMN - left - reach(label)) / (index as f64 + 0.5);
        let width = columns
            .iter()
            .enumerate()
            .map(fitting)
            .fold((COLUMN - left - 1.0) / count, f64::min)
            .max(least);
        let centre = |index: usize| left + (index as f64 + 0.5) * width;
        let right = columns
            .iter()
            .enumerate()
            .map(|(index, label)| centre(index) + reach(label));
        let top = if is_level {
            LINE_HEIGHT + 2.0
        } else {
            widest(&columns) * sine + 8.0
        };
        let mut canvas = Canvas::new(
            right.fold(left + count * width + 1.0, f64::max),
            top + rows.len() as f64 * TILE_HEIGHT + 1.0,
        );
        for (index, label) in columns.iter().enumerate() {
            let (y, anchor) = if is_level {
                (top - 6.0, Anchor::Middle)
            } else {
                (top - 3.5, Anchor::Rising(SLANT))
            };
            canvas.text((centre(index), y), label, anchor, INK);
        }
        for (row, (label, tiles)) in rows.iter().zip(&self.tiles).enumerate() {
            let y = top + (row as f64 + 0.5) * TILE_HEIGHT;
            canvas.text((left - 3.0, y), label, Anchor::End, INK);
            for (column, tile) in tiles.iter().enumerate() {
                tile.iter().for_each(|tile| {
                    tile.draw(&mut canvas, (centre(column), y), width, self.shades)
                });
            }
        }
        canvas
    }
}
