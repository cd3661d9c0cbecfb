//! Every evaluation of a tuning, and the best so far.

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Run};

use tunelab_records::score::RunPosition;

use super::block::PageBlock;
use super::objective::objective_axis;
use crate::figure::{Chart, ChartAxis, Figure, Series, Style};
use crate::study::{ProgressAxis, Study};

/// The share of the results that a chart of all evaluations has room for; the worst lie outside.
const SHOWN: f64 = 0.9;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let Some((problem, _, entry)) = study.entries().next() else {
        return Vec::new();
    };
    let run = entry.runs[0];
    let results = problem.results;
    let objective = &results.plan.objective;
    let best_first = run
        .steps
        .iter()
        .filter_map(|&step| results.value(step))
        .sorted_by(|a, b| objective.orient(*a).total_cmp(&objective.orient(*b)))
        .collect_vec();
    if best_first.is_empty() {
        return Vec::new();
    }
    let shown = &best_first[..(best_first.len() as f64 * SHOWN).ceil() as usize];
    let figures = study
        .axes()
        .filter_map(|axis| figure(study, results, run, axis, shown))
        .collect_vec();
    vec![PageBlock::Figures(figures)]
}

/// A figure whose frame covers the `shown` results, unless the run has no length on this axis.
fn figure(
    study: &Study,
    results: &ProblemResults,
    run: &Run,
    axis: ProgressAxis,
    shown: &[f64],
) -> Option<Figure> {
    let trials = results.trials(run);
    let positions = trials
        .iter()
        .map(|trial| RunPosition::after(trial).on(axis))
        .collect_vec();
    let end = positions.last().copied().filter(|&end| end > 0.0)?;
    let each = positions
        .iter()
        .zip(&trials)
        .filter(|(_, trial)| trial.row.is_some())
        .filter_map(|(&x, trial)| Some((x, results.plan.objective.value(trial.measurement?)?)));
    let bests = positions
        .iter()
        .zip(&trials)
        .filter_map(|(&x, trial)| Some((x, results.value_at(trial.choice?)?)));
    let series = vec![
        Series::exact(
            "best so far",
            Style::numbered(0).without_marker(),
            stairs(bests, end),
        ),
        Series::exact("one evaluation", Style::DOTS, each).marked(),
    ];
    let x = ChartAxis::new(axis.name(), 0.0, end);
    let y = objective_axis(&results.plan.objective, shown);
    let name = format!("search-{}", axis.name());
    let caption = "The search. Failures are left out, and the worst tenth of the results lies outside the frame.";
    Some(Figure::new(
        name,
        caption,
        Chart::new(x, y, series).draw(study.size()),
    ))
}

/// The corners of a line that holds each point's height until the next, and the last one's until `end`.
fn stairs(points: impl Iterator<Item = (f64, f64)>, end: f64) -> Vec<(f64, f64)> {
    let mut changes = points
        .dedup_by(|(_, y), (_, next_y)| y == next_y)
        .peekable();
    let mut corners = Vec::new();
    while let Some((x, y)) = changes.next() {
        let until = changes.peek().map_or(end, |&(next_x, _)| next_x);
        corners.push((x, y));
        corners.push((until, y));
    }
    corners
}
