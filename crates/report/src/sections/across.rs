//! How strategies fare from problem to problem.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Block;
use super::ranking::baseline_label;
use crate::figure::{Chart, Figure, HeatMap, Series, Shades, Tile, critical_difference};
use crate::statistics::{Friedman, LEVEL, Mean};
use crate::study::{Problem, Study, Trace};
use crate::table::{Cell, Table, row};
use crate::words::{counted, p_value};

/// With fewer problems than this, the chi-squared approximation of Friedman's test does not hold.
const TOO_FEW_PROBLEMS: usize = 5;

/// So many strategies fit side by side in a heat map.
const MOST_COLUMNS: usize = 8;

/// A profile ends here even if a strategy is further behind.
const WIDEST_RATIO: f64 = 10.0;

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    if study.started == 0 {
        return Vec::new();
    }
    let friedman = study.friedman();
    let mut blocks = vec![Block::Figures(vec![heat_map(study)])];
    blocks.extend((study.started > 1).then(|| Block::Text(conclusion(study, friedman.as_ref()))));
    let mut tables = vec![Block::Table(scores(study))];
    if let Some(friedman) = friedman {
        let ranks = friedman
            .mean_ranks
            .iter()
            .enumerate()
            .map(|(strategy, &rank)| (study.label(strategy), rank));
        let caption = "Mean rank by AUC; 1 is best. A bar joins strategies that Nemenyi's test cannot tell apart \
                       at the 5% level.";
        let diagram =
            critical_difference(&ranks.clone().collect_vec(), friedman.critical_difference);
        let figures = [Figure::new("critical-difference", caption, diagram)]
            .into_iter()
            .chain(profiles(study));
        blocks.push(Block::Figures(figures.collect()));
        let rows = ranks.map(|(label, rank)| row![label, Cell::score(rank)]);
        let caption = conclusion(study, Some(&friedman));
        tables.push(Block::Table(Table::new(
            "mean-ranks",
            caption,
            ["Strategy", "Mean rank"],
            rows,
        )));
    }
    blocks.push(Block::Folded("The numbers".to_owned(), tables));
    blocks
}

fn conclusion(study: &Study, friedman: Option<&Friedman>) -> String {
    let count = study.common().count();
    let problems = counted(count, "problem");
    let too_few = format!(
        "too few to conclude anything about other problems; use {TOO_FEW_PROBLEMS} or more"
    );
    let Some(test) = friedman else {
        return format!("The ranking rests on {problems}, {too_few}.");
    };
    let finding = match test.p_value {
        _ if count < TOO_FEW_PROBLEMS => format!("These are {too_few}"),
        ..LEVEL => {
            format!(
                "The strategies differ; the critical difference is {:.2} ranks",
                test.critical_difference
            )
        }
        _ => "These problems show no consistent order among the strategies".to_owned(),
    };
    let (statistic, p) = (test.statistic, p_value(test.p_value));
    format!(
        "Friedman's test on {problems}: chi-squared({}) = {statistic:.2}, {p}. {finding}.",
        study.started - 1
    )
}

fn scores(study: &Study) -> Table {
    let rows = study.entries().map(|(problem, label, entry)| {
        let [area, last] =
            [entry.area(), entry.mean(Trace::last)].map(|mean| mean.map(Mean::estimate));
        row![
            problem.name(),
            label,
            area,
            last,
            problem.measure(),
            problem.axis.name(),
            entry.runs.len()
        ]
    });
    let caption = "Each strategy on each problem, with 95% intervals across runs.";
    Table::new(
        "scores",
        caption,
        [
            "Problem", "Strategy", "AUC", "Final", "Measure", "Over", "Runs",
        ],
        rows,
    )
}

/// The longer of the two lists runs down the page, so that the figure stays narrow.
fn heat_map(study: &Study) -> Figure {
    let has_baseline = study
        .problems
        .iter()
        .any(|problem| problem.baseline.is_some());
    let labels = (0..study.started).map(|strategy| study.label(strategy));
    let labels = labels
        .chain(has_baseline.then(|| baseline_label(study)))
        .map(str::to_owned)
        .collect_vec();
    let names = study
        .problems
        .iter()
        .map(|problem| problem.name().to_owned())
        .collect_vec();
    let areas = |problem: &Problem| {
        let areas = problem.entries[..study.started]
            .iter()
            .map(|entry| Some(entry.area()?.value));
        areas.chain([problem.baseline_area()]).collect_vec()
    };
    let areas = study.problems.iter().map(areas).collect_vec();
    let tile = |problem: usize, strategy: usize| {
        let area = areas[problem][strategy]?;
        let others = areas[problem].iter().flatten();
        let [below, above] = [Ordering::Less, Ordering::Greater].map(|side| {
            others
                .clone()
                .filter(|other| other.total_cmp(&area) == side)
                .count() as f64
        });
        let text = if area < 0.995 {
            format!("{area:.2}").replacen('0', "", 1)
        } else {
            "1.0".to_owned()
        };
        Some(Tile {
            text,
            shade: if below + above > 0.0 {
                below / (below + above)
            } else {
                0.5
            },
        })
    };
    let is_turned = labels.len() > names.len().max(MOST_COLUMNS);
    let (rows, columns) = if is_turned {
        (labels, names)
    } else {
        (names, labels)
    };
    let line = |row| {
        (0..columns.len())
            .map(|column| {
                if is_turned {
                    tile(column, row)
                } else {
                    tile(row, column)
                }
            })
            .collect()
    };
    let map = HeatMap {
        tiles: (0..rows.len()).map(line).collect(),
        rows,
        columns,
        shades: Shades::AMOUNT,
    };
    let caption = "Mean AUC of each strategy on each problem. The better it ranks on the problem, the darker.";
    Figure::new("heat-map", caption, map.draw())
}

/// Dolan and Moré's performance profile.
fn profiles(study: &Study) -> Vec<Figure> {
    let areas = study.areas();
    let ratio = |areas: &Vec<f64>, strategy: usize| {
        let best = areas.iter().copied().fold(0.0, f64::max);
        if areas[strategy] == best {
            1.0
        } else {
            best / areas[strategy]
        }
    };
    let ratios = |strategy| {
        areas
            .iter()
            .map(|areas| ratio(areas, strategy))
            .sorted_by(f64::total_cmp)
            .collect_vec()
    };
    let all = (0..study.drawn())
        .flat_map(ratios)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let (most, last) = (all[all.len() * 9 / 10], all[all.len() - 1]);
    // A few stragglers must not squeeze all other curves against the axis.
    let widest = last.min(1.0 + 1.5 * (most - 1.0)).clamp(1.01, WIDEST_RATIO);
    let end = widest + 0.05 * (widest - 1.0);
    let series = (0..study.drawn()).map(|strategy| {
        let ratios = ratios(strategy);
        let within = |limit: f64| {
            ratios.partition_point(|&ratio| ratio <= limit) as f64 / ratios.len() as f64
        };
        let corners = [1.0]
            .into_iter()
            .chain(ratios.iter().copied().filter(|&ratio| ratio < end))
            .chain([end]);
        let points = corners
            .tuple_windows()
            .flat_map(|(from, to)| [(from, within(from)), (to, within(from))]);
        Series::exact(study.label(strategy), study.style(strategy), points)
    });
    let x = ("best AUC on the problem / own AUC", (1.0, end));
    let chart = Chart::new(x, ("share of problems", (-0.02, 1.0)), series.collect());
    let caption = format!(
        "Performance profile: the share of problems on which a strategy is within a factor of the best.{}",
        study.undrawn()
    );
    let apart = study
        .is_crowded()
        .then(|| Figure::new("apart-profile", &caption, chart.draw_panels(study.drawn())));
    [Figure::new("performance-profile", caption, chart.draw())]
        .into_iter()
        .chain(apart)
        .collect()
}
