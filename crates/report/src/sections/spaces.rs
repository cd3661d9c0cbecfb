//! How hard the recorded spaces are.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::block::PageBlock;
use crate::figure::{
    Chart, ChartAxis, Figure, FigureSize, HeatMap, Series, Shades, Style, Tile, bars,
};
use crate::landscape::{Landscape, MARGINS, QUANTILES, Terrain, Transfer, siblings};
use crate::study::Study;
use crate::table::{Cell, ReportTable, row};

/// The most recordings in one figure, and in one comparison of siblings.
const MOST_TOGETHER: usize = 16;
const MOST_BARS: usize = 12;
const POINTS: u32 = 200;

/// The analysis of some recordings.
#[derive(Serialize)]
pub(crate) struct Spaces {
    #[serde(rename = "recordings")]
    landscapes: Vec<Landscape>,
    /// For each group of siblings, each of its pairs both ways.
    #[serde(rename = "siblings")]
    transfers: Vec<Vec<Transfer>>,
    /// Each quality with the share of all configurations that reach it, for the first recordings.
    #[serde(skip)]
    distributions: Vec<Vec<(f64, f64)>>,
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let (places, terrains): (Vec<_>, Vec<_>) = (study.problems.par_iter().enumerate())
        .filter(|(_, problem)| problem.results.plan.replayed && !problem.results.rows.is_empty())
        .map(|(place, problem)| (place, Terrain::of_problem(problem.results)))
        .unzip();
    if terrains.is_empty() {
        return Vec::new();
    }
    Spaces::of(&terrains).blocks(&places, study.size())
}

impl Spaces {
    pub(crate) fn of(terrains: &[Terrain]) -> Self {
        let transfers = |group: Vec<usize>| {
            let pairs = group.into_iter().take(MOST_TOGETHER).tuple_combinations();
            let pairs: Vec<(usize, usize)> = pairs.collect();
            let both_ways =
                |(one, other): (usize, usize)| Transfer::between(&terrains[one], &terrains[other]);
            pairs.into_par_iter().flat_map_iter(both_ways).collect()
        };
        Self {
            landscapes: terrains.par_iter().map(Landscape::of).collect(),
            transfers: siblings(terrains).into_iter().map(transfers).collect(),
            distributions: terrains
                .iter()
                .take(MOST_TOGETHER)
                .map(distribution)
                .collect(),
        }
    }

    /// `places` are those of the recordings among all problems.
    pub(crate) fn blocks(&self, places: &[usize], size: FigureSize) -> Vec<PageBlock> {
        let mut figures = vec![self.distribution_figure(size)];
        for (number, group) in self.transfers.iter().enumerate() {
            figures.extend(transfer_figures(group, number, size));
        }
        let each = self.landscapes.iter().zip(places);
        let each = each.filter_map(|(landscape, &place)| importance_figure(landscape, place, size));
        let [overview, descents, details @ ..] = self.tables();
        let mut details = details
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .map(PageBlock::Table)
            .collect_vec();
        details.insert(0, PageBlock::Figures(each.collect()));
        vec![
            PageBlock::Table(overview),
            PageBlock::Table(descents),
            PageBlock::Figures(
                figures
                    .into_iter()
                    .map(Figure::without_strategies)
                    .collect(),
            ),
            PageBlock::Folded("Results, parameters and siblings".to_owned(), details),
        ]
    }

    /// The last ones can be empty.
    pub(crate) fn tables(&self) -> [ReportTable; 5] {
        [
            self.overview(),
            self.descents(),
            self.quantiles(),
            self.importance(),
            self.transfer(),
        ]
    }

    fn overview(&self) -> ReportTable {
        let rows = self.landscapes.iter().map(|space| {
            let failed = Cell::Share(space.failed as f64 / space.configurations as f64);
            let mut row = row![&*space.name, space.configurations, failed];
            row.extend(
                space
                    .near_optimum
                    .iter()
                    .map(|near| Cell::Share(near.share)),
            );
            row
        });
        let mut headings = ["Problem", "Size", "Failed"].map(String::from).to_vec();
        headings.extend(MARGINS.map(|percent| format!("Within {percent}%")));
        let caption = "The share of all configurations that fail, and that are near the optimum.";
        ReportTable::new("space", caption, headings, rows)
    }

    fn descents(&self) -> ReportTable {
        let rows = self.landscapes.iter().map(|space| {
            let mut row = row![&*space.name, space.local_optima];
            row.extend(
                space
                    .near_optimum
                    .iter()
                    .map(|near| Cell::Share(near.descent)),
            );
            row
        });
        let mut headings = ["Problem", "Local optima"].map(String::from).to_vec();
        headings.extend(MARGINS.map(|percent| format!("Ends within {percent}%")));
        let caption = "The chance that a descent from a random configuration ends near the optimum. It takes the \
                       best change of one parameter for as long as that improves the result.";
        ReportTable::new("space-descents", caption, headings, rows)
    }

    fn quantiles(&self) -> ReportTable {
        let working = self
            .landscapes
            .iter()
            .filter(|space| space.optimum.is_some());
        let rows = working.map(|space| {
            let mut row = row![&*space.name, space.optimum];
            row.extend(
                space
                    .quantiles
                    .iter()
                    .map(|quantile| Cell::from(quantile.value)),
            );
            row
        });
        let mut headings = ["Problem", "Optimum"].map(String::from).to_vec();
        headings.extend(QUANTILES.map(|percent| format!("{percent}%")));
        let caption = "Quantiles of the objective among the configurations that work. Times are in milliseconds.";
        ReportTable::new("space-results", caption, headings, rows)
    }

    fn importance(&self) -> ReportTable {
        let mut rows = Vec::new();
        for space in &self.landscapes {
            for part in space.importance.iter().chain(&space.interactions) {
                rows.push(row![
                    &*space.name,
                    part.parameters.join(" and "),
                    Cell::score(part.share)
                ]);
            }
        }
        let caption = "The share of the variance in quality that each parameter explains alone, and that the \
                       strongest pairs explain beyond their own two effects. Under constraints the shares overlap.";
        ReportTable::new(
            "space-importance",
            caption,
            ["Problem", "Parameters", "Share"],
            rows,
        )
    }

    fn transfer(&self) -> ReportTable {
        let rows = self
            .transfers
            .iter()
            .flatten()
            .sorted_by_key(|pair| &pair.from)
            .map(|pair| {
                let correlation = pair.correlation.map(Cell::score);
                row![
                    &*pair.from,
                    &*pair.to,
                    pair.shared,
                    correlation,
                    pair.winner.map(Cell::score)
                ]
            });
        let caption = format!(
            "Between recordings with the same parameters (the first {MOST_TOGETHER} at most): Spearman's correlation \
             of the configurations that work in both, and the quality that the first's winner has in the second."
        );
        let headings = ["From", "To", "Shared", "Correlation", "Winner"];
        ReportTable::new("space-transfer", caption, headings, rows)
    }

    fn distribution_figure(&self, size: FigureSize) -> Figure {
        let mut series = Vec::new();
        for (number, (space, points)) in self.landscapes.iter().zip(&self.distributions).enumerate()
        {
            series.push(Series::exact(
                &space.name,
                Style::numbered(number),
                points.iter().copied(),
            ));
        }
        let shares = self.distributions.iter().flatten().map(|&(_, share)| share);
        let x = ChartAxis::new("quality", 0.0, 1.0);
        let y = ChartAxis::new("share of configurations", 0.0, 1.0)
            .logarithmic(0.8 * shares.fold(0.1, f64::min));
        let mut caption =
            "The share of all configurations that have at least a quality, where 1 is the optimum."
                .to_owned();
        if self.landscapes.len() > MOST_TOGETHER {
            caption += &format!(" Only the first {MOST_TOGETHER} problems are drawn.");
        }
        Figure::new(
            "space-distribution",
            caption,
            Chart::new(x, y, series).draw(size),
        )
    }
}

fn distribution(terrain: &Terrain) -> Vec<(f64, f64)> {
    let working = terrain.qualities.iter().flatten().copied();
    let sorted = working.sorted_by(f64::total_cmp).collect_vec();
    let point = |step: u32| {
        let quality = f64::from(step) / f64::from(POINTS);
        let reaching = sorted.len() - sorted.partition_point(|&own| own < quality);
        (reaching > 0).then(|| (quality, reaching as f64 / terrain.qualities.len() as f64))
    };
    (0..=POINTS).filter_map(point).collect()
}

fn importance_figure(space: &Landscape, place: usize, size: FigureSize) -> Option<Figure> {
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
    Some(figure.of_problem(&space.name, place).without_strategies())
}

fn transfer_figures(pairs: &[Transfer], group: usize, size: FigureSize) -> [Figure; 2] {
    let names = pairs
        .iter()
        .map(|pair| pair.from.clone())
        .unique()
        .collect_vec();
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
            rows: names.clone(),
            columns: names.clone(),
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
