//! A matrix of shaded tiles, each with its value written in it.

use std::ops::Range;

use itertools::Itertools;

use super::canvas::{
    Canvas, Coordinates, FigureSize, INK, LINE_HEIGHT, TextAnchor, text_width, told_apart, widest,
};

pub(super) const TILE_HEIGHT: f64 = 11.5;
const SHORTEST_LABEL: f64 = 70.0;
const LONGEST_LABEL: f64 = 110.0;
/// The angles at which the labels of columns may rise, if they cannot be level.
const SLANTS: [f64; 2] = [65.0, 90.0];

#[derive(Clone)]
pub(crate) struct Tile {
    pub(crate) text: String,
    /// From 0 to 1.
    pub(crate) shade: f64,
}

impl Tile {
    /// A number near 1 as a whole percentage.
    pub(crate) fn percent(number: f64, shade: f64) -> Self {
        // Adding zero takes the sign off a negative zero.
        let text = format!("{}", (100.0 * number).round() + 0.0);
        Self { text, shade }
    }

    pub(super) fn draw(
        &self,
        canvas: &mut Canvas,
        (x, y): Coordinates,
        width: f64,
        shades: Shades,
    ) {
        let width = width - 0.6;
        let height = TILE_HEIGHT - 0.6;
        let corner = (x - width / 2.0, y - height / 2.0);
        canvas.rectangle(corner, (width, height), &shades.colour(self.shade));
        canvas.text((x, y), &self.text, TextAnchor::Middle, INK);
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
        let from = self.0[stop];
        let to = self.0[stop + 1];
        let part = position - stop as f64;
        let mix = |channel: usize| from[channel] + (to[channel] - from[channel]) * part;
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
    /// The same map with its rows as columns.
    pub(crate) fn transposed(self) -> Self {
        let mut tiles = self.columns.iter().map(|_| Vec::new()).collect_vec();
        for row in self.tiles {
            for (column, tile) in row.into_iter().enumerate() {
                tiles[column].push(tile);
            }
        }
        Self {
            rows: self.columns,
            columns: self.rows,
            tiles,
            shades: self.shades,
        }
    }

    /// Columns that do not fit side by side go on below, since text must not shrink.
    pub(crate) fn draw(&self, size: FigureSize) -> Canvas {
        let mut layouts = SLANTS.iter().map(|&slant| self.layout(size.width, slant));
        if let Some(layout) = layouts.find(|layout| layout.right() <= size.width + 0.01) {
            return self.draw_as(&layout);
        }
        if self.columns.len() < 2 {
            return self.draw_as(&self.layout(size.width, 90.0));
        }
        let middle = self.columns.len().div_ceil(2);
        let mut canvas = self.part(0..middle).draw(size);
        canvas.height += LINE_HEIGHT / 2.0;
        canvas.append(&self.part(middle..self.columns.len()).draw(size));
        canvas
    }

    /// These columns, with the rows that have a tile in them.
    fn part(&self, columns: Range<usize>) -> Self {
        let (rows, tiles) = (self.rows.iter().zip(&self.tiles))
            .map(|(label, tiles)| (label.clone(), tiles[columns.clone()].to_vec()))
            .filter(|(_, tiles)| tiles.iter().any(Option::is_some))
            .unzip();
        Self {
            rows,
            columns: self.columns[columns].to_vec(),
            tiles,
            shades: self.shades,
        }
    }

    fn draw_as(&self, layout: &HeatMapLayout) -> Canvas {
        let top = layout.top();
        let height = top + layout.rows.len() as f64 * TILE_HEIGHT + 1.0;
        let mut canvas = Canvas::new(layout.right(), height);
        for (column, label) in layout.columns.iter().enumerate() {
            let x = layout.centre(column);
            match layout.slant {
                Some(slant) => canvas.text((x, top - 3.5), label, TextAnchor::Rising(slant), INK),
                None => canvas.text((x, top - 6.0), label, TextAnchor::Middle, INK),
            }
        }
        for (row, (label, tiles)) in layout.rows.iter().zip(&self.tiles).enumerate() {
            let y = top + (row as f64 + 0.5) * TILE_HEIGHT;
            canvas.text((layout.left - 3.0, y), label, TextAnchor::End, INK);
            for (column, tile) in tiles.iter().enumerate() {
                if let Some(tile) = tile {
                    let centre = (layout.centre(column), y);
                    tile.draw(&mut canvas, centre, layout.tile_width, self.shades);
                }
            }
        }
        canvas
    }

    fn layout(&self, width: f64, slant: f64) -> HeatMapLayout {
        let columns = told_apart(&self.columns, LONGEST_LABEL);
        let count = columns.len() as f64;
        let texts = self.tiles.iter().flatten().flatten().map(|tile| &tile.text);
        let narrowest_tile = (widest(texts) + 2.0).max(11.0);
        let slanted_width = widest(&columns) * slant.to_radians().cos();
        let spare = width - count * narrowest_tile - slanted_width - 8.0;
        let rows = told_apart(&self.rows, spare.clamp(SHORTEST_LABEL, LONGEST_LABEL));
        let left = widest(&rows) + 5.0;
        let room = width - left - 1.0;
        let is_level = (widest(&columns) + 3.0).max(narrowest_tile) * count <= room;
        let slant = (!is_level).then_some(slant);

        let mut tile_width = room / count;
        for (column, label) in columns.iter().enumerate() {
            let fitting = (width - left - reach(label, slant)) / (column as f64 + 0.5);
            tile_width = tile_width.min(fitting);
        }
        HeatMapLayout {
            rows,
            columns,
            slant,
            left,
            tile_width: tile_width.max(narrowest_tile),
        }
    }
}

/// A heat map's labels, cut to fit, and the room that they leave for its tiles.
struct HeatMapLayout {
    rows: Vec<String>,
    columns: Vec<String>,
    /// The angle of the columns' labels, unless they fit level.
    slant: Option<f64>,
    left: f64,
    tile_width: f64,
}

impl HeatMapLayout {
    fn centre(&self, column: usize) -> f64 {
        self.left + (column as f64 + 0.5) * self.tile_width
    }

    fn top(&self) -> f64 {
        match self.slant {
            Some(slant) => widest(&self.columns) * slant.to_radians().sin() + 8.0,
            None => LINE_HEIGHT + 2.0,
        }
    }

    fn right(&self) -> f64 {
        let mut right = self.left + self.columns.len() as f64 * self.tile_width + 1.0;
        for (column, label) in self.columns.iter().enumerate() {
            right = right.max(self.centre(column) + reach(label, self.slant));
        }
        right
    }
}

/// How far a slanted label reaches to the right of its column's centre.
fn reach(label: &str, slant: Option<f64>) -> f64 {
    slant.map_or(0.0, |slant| {
        text_width(label) * slant.to_radians().cos() + 3.0
    })
}
