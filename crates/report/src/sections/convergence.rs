//! How quality grows as the budget is spent.

use itertools::Itertools;

use super::Block;
use super::ranking::baseline_name;
use crate::figure::{Chart, Figure, Series, Style};
use crate::statistics::Mean;
use crate::study::{Axis, Problem, Study};
use crate::words::counted;

const POINTS: u32 = 64;

/// In a crowded frame only so many curves have bands, which would otherwise hide the rest.
const FEW_BANDS: usize = 3;

/// The part of the budget, at its start, in which curves may lie below the frame.
const STEEP_START: f64 = 0.04;

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    let each = study
        .problems
        .iter()
        .enumerate()
        .filter(|(_, problem)| problem.entries.iter().any(|entry| !entry.runs.is_empty()));
    let each = each.flat_map(|(place, problem)| {
        let axes = Axis::BOTH
            .into_iter()
            .filter(|&axis| problem.shown(axis) > 0.0);
        axes.map(move |axis| of_problem(study, problem, place, axis))
    });
    let (each, overall) = (
        each.collect_vec(),
        Axis::BOTH
            .into_iter()
            .filter_map(|axis| of_all(study, axis))
            .collect_vec(),
    );
    if each.is_empty() {
        return Vec::new();
    }
    let apart = overall
        .iter()
        .filter(|_| study.is_crowded())
        .map(|(axis, chart)| {
            let caption = format!(
                "Each strategy with its pointwise 95% interval, before the others in grey.{}",
                study.undrawn()
            );
            Figure::new(
                format!("apart-{}", axis.name()),
                caption,
                chart.draw_panels(study.drawn()),
            )
        });
    let apart = Block::Figures(apart.collect());
    if study.common().count() < 2 {
        return vec![Block::Figures(each), apart];
    }
    let subject = format!("Mean over {}", counted(study.common().count(), "problem"));
    let overall = overall
        .into_iter()
        .map(|(axis, chart)| together(study, format!("overall-{}", axis.name()), &subject, chart));
    vec![
        Block::Figures(overall.collect()),
        apart,
        Block::Folded("Each problem".to_owned(), vec![Block::Figures(each)]),
    ]
}

/// Positions up to `end` that lie closer together at the start, where curves are steep.
fn grid(end: f64, is_whole: bool) -> Vec<f64> {
    let positions = (1..=POINTS).map(|index| end * (f64::from(index) / f64::from(POINTS)).powi(2));
    positions
        .map(|position| if is_whole { position.ceil() } else { position })
        .dedup()
        .collect()
}

fn of_problem(study: &Study, problem: &Problem, place: usize, axis: Axis) -> Figure {
    let grid = grid(problem.shown(axis), axis == Axis::Evaluations);
    let mut series = curves(study, &grid, |strategy, x| {
        problem.entries[strategy].mean(|trace| trace.at(axis, x))
    });
    series.extend(reference(baseline_name(axis), &grid, |x| {
        problem.baseline.as_ref()?.at(axis, x)
    }));
    let chart = chart(
        (axis.name(), problem.shown(axis)),
        problem.measure(),
        series,
    );
    let subject = format!("{}: mean over runs", problem.name());
    together(
        study,
        format!("convergence-{}", axis.name()),
        &subject,
        chart,
    )
    .of_problem(problem.name(), place)
}

/// The mean over problems, which are lined up by the part of their budget that is spent.
fn of_all(study: &Study, axis: Axis) -> Option<(Axis, Chart)> {
    let mut ends = study.common().map(|problem| problem.shown(axis));
    if ends.clone().reduce(f64::min)? == 0.0 {
        return None;
    }
    let shared_end = ends.all_equal_value().ok();
    let end = shared_end.unwrap_or(100.0);
    let grid = grid(end, shared_end.is_some() && axis == Axis::Evaluations);
    let own = |problem: &Problem, x: f64| x * problem.shown(axis) / end;
    let mut series = curves(study, &grid, |strategy, x| {
        study.pooled(strategy, |problem, entry| {
            entry.mean(|trace| trace.at(axis, own(problem, x)))
        })
    });
    series.extend(reference(baseline_name(axis), &grid, |x| {
        study.averaged(|problem| {
            let position = if axis == Axis::Evaluations {
                own(problem, x).floor()
            } else {
                own(problem, x)
            };
            problem.baseline.as_ref()?.at(axis, position)
        })
    }));
    let x_label = match shared_end {
        Some(_) => axis.name().to_owned(),
        None => format!("percent of each problem's {}", axis.name()),
    };
    Some((axis, chart((&x_label, end), study.measure(), series)))
}

/// All curves in one frame.
fn together(study: &Study, name: String, subject: &str, mut chart: Chart) -> Figure {
    let mut whose = String::new();
    if study.is_crowded() {
        chart
            .series
            .iter_mut()
            .skip(FEW_BANDS)
            .for_each(Series::remove_band);
        whose = format!(" for the best {FEW_BANDS} overall");
    }
    let caption = format!(
        "{subject}, with pointwise 95% intervals across runs{whose}. A run that has ended keeps its last value.{}",
        study.undrawn()
    );
    Figure::new(name, caption, chart.draw())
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
            study.label(strategy),
            study.style(strategy),
            points,
        ))
    };
    (0..study.drawn()).filter_map(curve).collect()
}

fn reference(label: &str, grid: &[f64], value_at: impl Fn(f64) -> Option<f64>) -> Option<Series> {
    let points = grid
        .iter()
        .map(|&x| Some((x, value_at(x)?)))
        .collect::<Option<Vec<_>>>()?;
    Some(Series::exact(label, Style::REFERENCE, points))
}

/// A frame that shows every curve's end, and the typical curve from soon after its start.
fn chart((x_label, end): (&str, f64), measure: &str, series: Vec<Series>) -> Chart {
    let from = |start: f64| {
        let value = move |series: &Series| {
            series
                .points
                .iter()
                .find(|(x, _)| *x >= start)
                .map(|(_, y)| y.value)
        };
        series.iter().filter_map(value)
    };
    let typical = tunelab_records::median(from(STEEP_START * end)).unwrap_or(0.0);
    let lowest = from(end / 2.0).fold(typical, f64::min);
    let bottom = ((lowest - 0.1 * (1.0 - lowest)) * 20.0)
        .floor()
        .clamp(0.0, 19.0)
        / 20.0;
    Chart::new((x_label, (0.0, end)), (measure, (bottom, 1.0)), series)
}
