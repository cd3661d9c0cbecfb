//! The figures about recorded spaces.

use itertools::Itertools;

use crate::figure::{
    Chart, ChartAxis, Figure, FigureSize, HeatMap, Series, Shades, Style, Tile, bars,
};
use crate::landscape::{Landscape, MOST_TOGETHER, Survey, Transfer};

const MOST_BARS: usize = 12;
/// More siblings than this are numbered, since their names above the columns would outgrow a page.
const MOST_NAMED: usize = 8;

pub(super) fn distribution_figure(survey: &Survey, size: FigureSize) -> Figure {
    let mut series = Vec::new();
    for (number, (space, points)) in survey
        .landscapes
        .iter()
        .zip(&survey.distributions)
        .enumerate()
    {
        series.push(Series::exact(
            &space.name,
            Style::numbered(number),
            points.iter().copied(),
        ));
    }
    let shares = survey
        .distributions
        .iter()
        .flatten()
        .map(|&(_, share)| share);
    let x = ChartAxis::new("quality", 0.0, 1.0);
    let y = ChartAxis::new("share of configurations", 0.0, 1.0)
        .logarithmic(0.8 * shares.fold(0.1, f64::min));
    let mut caption =
        "The share of all configurations that have at least a quality, where 1 is the optimum."
            .to_owned();
    if survey.landscapes.len() > MOST_TOGETHER {
        caption += &format!(" Only the first {MOST_TOGETHER} problems are drawn.");
    }
    Figure::new(
        "space-distribution",
        caption,
        Chart::new(x, y, series).draw(size),
    )
}

pub(super) fn importance_figure(
    space: &Landscape,
    place: usize,
    size: FigureSize,
) -> Option<Figure> {
    let parts = space
        .importance
        .iter()
        .take(MOST_BARS)
        .chain(&space.interactions);
    let named = parts
        .map(|part| (part.parameters.join(" × "), part.share))
        .collect_vec();
    let rows = named
        .iter()
        .map(|(name, share)| (name.as_str(), *share))
        .collect_vec();
    rows.first()?;
    let caption = format!(
        "{}: what the strongest parameters explain alone, and pairs beyond that.",
        space.name
    );
    let drawing = bars(size, "Share of the variance in quality", &rows);
    let figure = Figure::new("space-importance", caption, drawing);
    Some(figure.of_problem(&space.name, place).without_runs())
}

pub(super) fn transfer_figures(pairs: &[Transfer], group: usize, size: FigureSize) -> [Figure; 2] {
    let names = pairs
        .iter()
        .map(|pair| pair.from.clone())
        .unique()
        .collect_vec();
    let (rows, columns) = sibling_labels(&names);
    let map = |shades, tile: fn(&Transfer) -> Option<Tile>| {
        let tile = |from: &String, to: &String| {
            tile(
                pairs
                    .iter()
                    .find(|pair| pair.from == *from && pair.to == *to)?,
            )
        };
        let tiles = names
            .iter()
            .map(|from| names.iter().map(|to| tile(from, to)).collect());
        let map = HeatMap {
            rows: rows.clone(),
            columns: columns.clone(),
            tiles: tiles.collect(),
            shades,
        };
        map.draw(size)
    };
    let rankings = map(Shades::BALANCE, |pair| {
        let correlation = pair.correlation?;
        Some(Tile::percent(correlation, 0.5 + 0.5 * correlation))
    });
    let winners = map(Shades::AMOUNT, |pair| {
        Some(Tile::percent(pair.winner?, pair.winner?))
    });
    let number = group + 1;
    [
        Figure::new(
            format!("space-rankings-{number}"),
            "Spearman's correlation, in percent, of the configurations that work in both of two recordings.",
            rankings,
        ),
        Figure::new(
            format!("space-winners-{number}"),
            "The quality, in percent, that the winner of a row's recording has in a column's. 0 means that it fails.",
            winners,
        ),
    ]
}

/// Those of the rows and of the columns.
fn sibling_labels(names: &[String]) -> (Vec<String>, Vec<String>) {
    if names.len() <= MOST_NAMED {
        return (names.to_vec(), names.to_vec());
    }
    let labels = |(name, number): (&String, u32)| (format!("{name}: {number}"), number.to_string());
    names.iter().zip(1..).map(labels).unzip()
}
