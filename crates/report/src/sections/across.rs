//! How strategies fare from problem to problem.

use std::cmp::Ordering;

use itertools::Itertools;

use super::block::PageBlock;
use super::matrix;
use super::ranking::baseline_label;
use crate::figure::{Chart, ChartAxis, Figure, HeatMap, Series, Shades, Tile, critical_difference};
use crate::statistics::{Friedman, LEVEL, Mean};
use crate::study::{StudiedProblem, Study, Trace};
use crate::table::{Cell, ReportTable, row};
use crate::words::{counted, p_value};

/// With fewer problems than this, the chi-squared approximation of Friedman's test does not hold.
const TOO_FEW_PROBLEMS: usize = 5;

/// So many strategies fit side by side in a heat map.
const MOST_COLUMNS: usize = 8;

/// A profile ends here even if a strategy is further behind.
const WIDEST_RATIO: f64 = 10.0;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    if study.started == 0 {
        return Vec::new();
    }
    let friedman = study.friedman();
    let mut blocks = vec![
        PageBlock::Table(matrix::table(study)),
        PageBlock::Figures(vec![heat_map(study)]),
    ];
    if study.started > 1 {
        blocks.push(PageBlock::Text(conclusion(study, friedman.as_ref())));
    }
    let mut tables = vec![PageBlock::Table(scores(study))];
    if let Some(friedman) = &friedman {
        let mut figures = vec![ranks_figure(study, friedman)];
        figures.extend(profiles(study));
        blocks.push(PageBlock::Figures(figures));
        tables.push(PageBlock::Table(ranks_table(study, friedman)));
    }
    blocks.push(PageBlock::Folded("The numbers".to_owned(), tables));
    blocks
}

fn ranks_figure(study: &Study, friedman: &Friedman) -> Figure {
    let ranks = friedman
        .mean_ranks
        .iter()
        .enumerate()
        .map(|(strategy, &rank)| (study.short(strategy), rank))
        .collect_vec();
    let caption = "Mean rank by AUC; 1 is best. A bar joins strategies that Nemenyi's test cannot tell apart \
                   at the 5% level.";
    let diagram = critical_difference(study.size(), &ranks, friedman.critical_difference);
    Figure::new("critical-difference", caption, diagram)
}

fn ranks_table(study: &Study, friedman: &Friedman) -> ReportTable {
    let ranks = friedman.mean_ranks.iter().enumerate();
    let rows = ranks.map(|(strategy, &rank)| row![study.name(strategy), Cell::score(rank)]);
    let caption = conclusion(study, Some(friedman));
    ReportTable::new("mean-ranks", caption, ["Strategy", "Mean rank"], rows)
}

fn conclusion(study: &Study, friedman: Option<&Friedman>) -> String {
    let count = study.families().len();
    let mut problems = counted(study.common().count(), "problem");
    if count < study.common().count() {
        problems = format!("{} ({problems})", counted(count, "kernel"));
    }
    let too_few = format!(
        "too few to conclude anything about other problems; use {TOO_FEW_PROBLEMS} or more"
    );
    let Some(test) = friedman else {
        return format!("The ranking rests on {problems}, {too_few}.");
    };
    let finding = if count < TOO_FEW_PROBLEMS {
        format!("These are {too_few}")
    } else if test.p_value < LEVEL {
        format!(
            "The strategies differ; the critical difference is {:.2} ranks",
            test.critical_difference
        )
    } else {
        "These problems show no consistent order among the strategies".to_owned()
    };
    let statistic = test.statistic;
    let p = p_value(test.p_value);
    format!(
        "Friedman's test on {problems}: chi-squared({}) = {statistic:.2}, {p}. {finding}.",
        study.started - 1
    )
}

fn scores(study: &Study) -> ReportTable {
    let mut rows = Vec::new();
    for problem in &study.problems {
        let is_best = matrix::best_or_tied(problem);
        for (strategy, entry) in problem.entries.iter().enumerate() {
            let Some(area) = entry.area() else {
                continue;
            };
            rows.push(row![
                problem.name(),
                study.name(strategy),
                area.estimate(),
                entry.mean(Trace::last).map(Mean::estimate),
                problem.measure(),
                problem.axis.name(),
                entry.runs.len(),
                is_best[strategy].to_string()
            ]);
        }
    }
    let caption = "Each strategy on each problem, with 95% intervals across runs.";
    let headings = [
        "Problem",
        "Strategy",
        "AUC",
        "Final",
        "Measure",
        "Over",
        "Runs",
        "Best or tied",
    ];
    let mut table = ReportTable::new("scores", caption, headings, rows);
    table.unprinted = 1;
    table
}

/// The longer of the two lists runs down the page, so that the figure stays narrow.
fn heat_map(study: &Study) -> Figure {
    let mut labels = (study.in_order().into_iter())
        .map(|strategy| study.short(strategy).to_owned())
        .collect_vec();
    if study
        .problems
        .iter()
        .any(|problem| problem.baseline.is_some())
    {
        labels.push(baseline_label(study).to_owned());
    }
    let mut names = Vec::new();
    let mut tiles = Vec::new();
    for problem in &study.problems {
        let areas = areas_with_baseline(study, problem);
        names.push(problem.name().to_owned());
        tiles.push(
            (0..labels.len())
                .map(|strategy| tile(&areas, strategy))
                .collect(),
        );
    }
    let mut map = HeatMap {
        rows: names,
        columns: labels,
        tiles,
        shades: Shades::AMOUNT,
    };
    if map.columns.len() > map.rows.len().max(MOST_COLUMNS) {
        map = map.transposed();
    }
    let caption = "Mean AUC, in percent, of each strategy on each problem. The better it ranks on the problem, the darker.";
    Figure::new("heat-map", caption, map.draw(study.size()))
}

/// The mean AUC of each started strategy, and then the baseline's.
fn areas_with_baseline(study: &Study, problem: &StudiedProblem) -> Vec<Option<f64>> {
    let mut areas = (study.in_order().into_iter())
        .map(|strategy| problem.entries[strategy].area().map(|mean| mean.value))
        .collect_vec();
    areas.push(problem.baseline_area());
    areas
}

/// One of a problem's areas, shaded by how it ranks among them.
fn tile(areas: &[Option<f64>], strategy: usize) -> Option<Tile> {
    let area = areas[strategy]?;
    let count = |side: Ordering| {
        let others = areas.iter().flatten();
        others
            .filter(|other| other.total_cmp(&area) == side)
            .count() as f64
    };
    let below = count(Ordering::Less);
    let above = count(Ordering::Greater);
    let shade = if below + above > 0.0 {
        below / (below + above)
    } else {
        0.5
    };
    Some(Tile::percent(area, shade))
}

/// Dolan and Moré's performance profile.
fn profiles(study: &Study) -> Vec<Figure> {
    let areas = study.areas();
    let drawn = study.drawn();
    let ratios = drawn
        .iter()
        .map(|&strategy| ratios_to_best(&areas, strategy))
        .collect_vec();
    let end = end_of_profiles(&ratios);
    let mut series = Vec::new();
    for (&strategy, ratios) in drawn.iter().zip(&ratios) {
        let points = profile(ratios, end);
        series.push(Series::exact(
            study.short(strategy),
            study.style(strategy),
            points,
        ));
    }
    let x = ChartAxis::new("best AUC on the kernel / own AUC", 1.0, end);
    let y = ChartAxis::new("share of kernels", -0.02, 1.0);
    let chart = Chart::new(x, y, series);
    let caption = format!(
        "Performance profile: the share of kernels on which a strategy is within a factor of the best.{}",
        study.undrawn()
    );
    let mut figures = vec![Figure::new(
        "performance-profile",
        &caption,
        chart.draw(study.size()),
    )];
    if study.is_crowded() {
        let panels = chart.draw_panels(study.size(), drawn.len());
        figures.push(Figure::new("apart-profile", &caption, panels));
    }
    figures
}

/// How many times its own AUC the best one is on each problem, in rising order.
fn ratios_to_best(areas_by_problem: &[Vec<f64>], strategy: usize) -> Vec<f64> {
    let mut ratios = Vec::new();
    for areas in areas_by_problem {
        let best = areas.iter().copied().fold(0.0, f64::max);
        let own = areas[strategy];
        ratios.push(if own == best { 1.0 } else { best / own });
    }
    ratios.sort_by(f64::total_cmp);
    ratios
}

/// A few stragglers must not squeeze all other curves against the axis.
fn end_of_profiles(ratios: &[Vec<f64>]) -> f64 {
    let mut all = ratios.concat();
    all.sort_by(f64::total_cmp);
    let most = all[all.len() * 9 / 10];
    let last = all[all.len() - 1];
    let widest = last.min(1.0 + 1.5 * (most - 1.0)).clamp(1.01, WIDEST_RATIO);
    widest + 0.05 * (widest - 1.0)
}

/// The steps of the share of rising `ratios` that lie within each limit from 1 to `end`.
fn profile(ratios: &[f64], end: f64) -> Vec<(f64, f64)> {
    let mut limits = vec![1.0];
    limits.extend(ratios.iter().filter(|&&ratio| ratio < end));
    limits.push(end);
    let mut points = Vec::new();
    for (from, to) in limits.into_iter().tuple_windows() {
        let share = ratios.partition_point(|&ratio| ratio <= from) as f64 / ratios.len() as f64;
        points.push((from, share));
        points.push((to, share));
    }
    points
}
