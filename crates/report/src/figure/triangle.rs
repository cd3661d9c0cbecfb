//! A tile for each pair of labels, like a road atlas's table of distances.

use itertools::Itertools;

use super::canvas::{Canvas, FigureSize, INK, TextAnchor, fitted, text_width, widest};
use super::heat_map::{HeatMap, Shades, TILE_HEIGHT, Tile};

const WIDEST_TILE: f64 = 30.0;
const SHORTEST_LABEL: f64 = 50.0;

/// Each label ends its row and heads its column. `tile` gets the number of the column, then that of the row.
pub(crate) fn triangle(
    size: FigureSize,
    labels: &[&str],
    shades: Shades,
    tile: impl Fn(usize, usize) -> Option<Tile>,
) -> Canvas {
    let rows = (0..labels.len())
        .map(|row| (0..row).map(|column| tile(column, row)).collect_vec())
        .collect_vec();
    let least = widest(rows.iter().flatten().flatten().map(|tile| &tile.text)) + 2.0;
    let fitting = labels
        .iter()
        .zip(0..)
        .skip(1)
        .map(|(label, row)| (size.width - 3.0 - text_width(label)) / f64::from(row));
    let width = fitting.fold(WIDEST_TILE, f64::min).max(least);
    let last = labels.len().saturating_sub(1);
    let last_label = labels.last().map_or(0.0, |label| text_width(label));
    if last as f64 * width + last_label.min(SHORTEST_LABEL) + 2.9 > size.width {
        return as_heat_map(labels, shades, rows).draw(size);
    }
    let mut canvas = Canvas::new(size.width, labels.len() as f64 * TILE_HEIGHT + 1.0);
    for (row, (label, tiles)) in labels.iter().zip(&rows).enumerate() {
        let x = row as f64 * width + 2.0;
        let y = (row as f64 + 0.5) * TILE_HEIGHT;
        for (column, tile) in tiles.iter().enumerate() {
            if let Some(tile) = tile {
                let centre = ((column as f64 + 0.5) * width, y);
                tile.draw(&mut canvas, centre, width, shades);
            }
        }
        let label = fitted(label, size.width - x - 0.9);
        canvas.text((x, y), &label, TextAnchor::Start, INK);
    }
    canvas
}

/// The same tiles with the labels outside, where they need no room beside the longest row.
fn as_heat_map(labels: &[&str], shades: Shades, mut rows: Vec<Vec<Option<Tile>>>) -> HeatMap {
    let labels = labels.iter().map(ToString::to_string).collect_vec();
    let last = labels.len() - 1;
    for row in &mut rows {
        row.resize(last, None);
    }
    HeatMap {
        rows: labels[1..].to_vec(),
        columns: labels[..last].to_vec(),
        tiles: rows.split_off(1),
        shades,
    }
}
