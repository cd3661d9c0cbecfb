//! How quality grows as the budget is spent.

use itertools::Itertools;

use super::block::PageBlock;
use super::ranking::baseline_name;
use crate::figure::{Chart, ChartAxis, Figure, Series, Style};
use crate::statistics::Mean;
use crate::study::{ProgressAxis, StudiedProblem, Study};
use crate::words::counted;

const POINTS: u32 = 64;

/// In a crowded frame only so many curves have bands, which would otherwise hide the rest.
const FEW_BANDS: usize = 3;

/// The part of the budget, at its start, in which curves may lie below the frame.
const STEEP_START: f64 = 0.04;
const STEEP_LOGARITHMIC_START: f64 = 0.15;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut each = Vec::new();
    for (place, problem) in study.problems.iter().enumerate() {
        for axis in study.axes() {
            if problem.started() > 0 && problem.shown(axis) > 0.0 {
                each.push(of_problem(study, problem, place, axis));
            }
        }
    }
    if each.is_empty() {
        return Vec::new();
    }
    let common = study.common().count();
    let subject = format!("Mean over {}", counted(common, "problem"));
    let mut overall = Vec::new();
    let mut panels = Vec::new();
    for axis in study.axes() {
        let Some(chart) = of_all(study, axis) else {
            continue;
        };
        if study.is_crowded() {
            panels.push(apart(study, axis, &chart));
        }
        if common > 1 {
            let name = format!("overall-{}", axis.name());
            overall.push(together(study, name, &subject, chart));
        }
    }
    if common < 2 {
        return vec![PageBlock::Figures(each), PageBlock::Figures(panels)];
    }
    vec![
        PageBlock::Figures(overall),
        PageBlock::Figures(panels),
        PageBlock::Folded("Each problem".to_owned(), vec![PageBlock::Figures(each)]),
    ]
}

/// The budget along an axis, and where curves are read off it.
struct BudgetAxis {
    axis: ChartAxis,
    grid: Vec<f64>,
    /// Where the steep start is over.
    settled: f64,
}

impl BudgetAxis {
    /// Positions lie closer together at the start, where curves are steep.
    fn new(study: &Study, label: &str, end: f64, is_whole: bool) -> Self {
        let is_logarithmic = study.results.plan().figures.log_axis;
        let mut axis = ChartAxis::new(label, 0.0, end);
        let shares = (0..=POINTS).map(|index| f64::from(index) / f64::from(POINTS));
        let (grid, settled) = if is_logarithmic {
            axis = axis.logarithmic(if is_whole { 1.0 } else { end / 100.0 });
            let grid = shares.map(|share| axis.at(share).min(end));
            (
                grid.collect_vec(),
                axis.at(STEEP_LOGARITHMIC_START).min(end),
            )
        } else {
            let grid = shares.skip(1).map(|share| end * share.powi(2));
            (grid.collect_vec(), STEEP_START * end)
        };
        let grid = grid
            .into_iter()
            .map(|x| if is_whole { x.ceil() } else { x });
        Self {
            axis,
            grid: grid.dedup().collect(),
            settled,
        }
    }
}

fn of_problem(study: &Study, problem: &StudiedProblem, place: usize, axis: ProgressAxis) -> Figure {
    let budget = BudgetAxis::new(study, axis.name(), problem.shown(axis), axis.is_count());
    let mut series = curves(study, &budget.grid, |strategy, x| {
        problem.entries[strategy].mean(|trace| trace.at(axis, x))
    });
    series.extend(reference(baseline_name(axis), &budget.grid, |x| {
        problem.baseline.as_ref()?.at(axis, x)
    }));
    let chart = chart(budget, problem.measure(), series);
    let name = format!("convergence-{}", axis.name());
    let subject = format!("{}: mean over runs", problem.name());
    together(study, name, &subject, chart).of_problem(problem.name(), place)
}

/// The mean over problems, which are lined up by the part of their budget that is spent.
fn of_all(study: &Study, axis: ProgressAxis) -> Option<Chart> {
    let mut ends = study.common().map(|problem| problem.shown(axis));
    if ends.clone().reduce(f64::min)? == 0.0 {
        return None;
    }
    let shared_end = ends.all_equal_value().ok();
    let end = shared_end.unwrap_or(100.0);
    let x_label = match shared_end {
        Some(_) => axis.name().to_owned(),
        None => format!("percent of each problem's {}", axis.name()),
    };
    let is_whole = shared_end.is_some() && axis.is_count();
    let budget = BudgetAxis::new(study, &x_label, end, is_whole);
    let own_position = |problem: &StudiedProblem, x: f64| x * problem.shown(axis) / end;
    let mut series = curves(study, &budget.grid, |strategy, x| {
        study.pooled(strategy, |problem, entry| {
            entry.mean(|trace| trace.at(axis, own_position(problem, x)))
        })
    });
    series.extend(reference(baseline_name(axis), &budget.grid, |x| {
        study.averaged(|problem| {
            let position = if axis.is_count() {
                own_position(problem, x).floor()
            } else {
                own_position(problem, x)
            };
            problem.baseline.as_ref()?.at(axis, position)
        })
    }));
    Some(chart(budget, study.measure(), series))
}

/// Each curve in a frame of its own.
fn apart(study: &Study, axis: ProgressAxis, chart: &Chart) -> Figure {
    let name = format!("apart-{}", axis.name());
    let caption = format!(
        "Each strategy with its pointwise 95% interval, before the others in grey.{}",
        study.undrawn()
    );
    Figure::new(
        name,
        caption,
        chart.draw_panels(study.size(), study.drawn().len()),
    )
}

/// All curves in one frame.
fn together(study: &Study, name: String, subject: &str, mut chart: Chart) -> Figure {
    let mut whose = String::new();
    if study.is_crowded() {
        let banded = (0..FEW_BANDS).chain(study.focus());
        let banded = banded.map(|strategy| study.short(strategy)).collect_vec();
        for series in &mut chart.series {
            if !banded.contains(&series.label.as_str()) {
                series.remove_band();
            }
        }
        whose = format!(" for the best {FEW_BANDS} overall");
        if let Some(focus @ FEW_BANDS..) = study.focus() {
            whose += &format!(" and {}", study.name(focus));
        }
    }
    let caption = format!(
        "{subject}, with pointwise 95% intervals across runs{whose}. A run that has ended keeps its last value.{}",
        study.undrawn()
    );
    Figure::new(name, caption, chart.draw(study.size()))
}

fn curves(
    study: &Study,
    grid: &[f64],
    mean_at: impl Fn(usize, f64) -> Option<Mean>,
) -> Vec<Series> {
    let curve = |strategy: usize| {
        let points = grid
            .iter()
            .map(|&x| Some((x, mean_at(strategy, x)?.estimate())))
            .collect::<Option<Vec<_>>>()?;
        Some(Series::new(
            study.short(strategy),
            study.style(strategy),
            points,
        ))
    };
    study.drawn().into_iter().filter_map(curve).collect()
}

fn reference(label: &str, grid: &[f64], value_at: impl Fn(f64) -> Option<f64>) -> Option<Series> {
    let points = grid
        .iter()
        .map(|&x| Some((x, value_at(x)?)))
        .collect::<Option<Vec<_>>>()?;
    Some(Series::exact(label, Style::REFERENCE, points))
}

/// A frame that shows every curve's end, and the typical curve from soon after its start.
fn chart(budget: BudgetAxis, measure: &str, series: Vec<Series>) -> Chart {
    let values_from = |start: f64| {
        series
            .iter()
            .filter_map(move |series| series.value_from(start))
    };
    let typical = tunelab_records::median(values_from(budget.settled)).unwrap_or(0.0);
    let lowest = values_from(budget.axis.at(0.5)).fold(typical, f64::min);
    let with_margin = lowest - 0.1 * (1.0 - lowest);
    let twentieths = (with_margin * 20.0).floor().clamp(0.0, 19.0);
    let y = ChartAxis::new(measure, twentieths / 20.0, 1.0);
    Chart::new(budget.axis, y, series)
}
