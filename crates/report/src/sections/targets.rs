//! How often and how soon runs come close to the best.

use itertools::Itertools;

use super::block::PageBlock;
use crate::statistics::IntervalEstimate;
use crate::study::{ProgressAxis, StrategyRuns, StudiedProblem, Study};
use crate::table::{Cell, ReportTable, row};

pub(super) const PERCENTS: [u8; 3] = [90, 95, 99];

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    if study.started == 0 {
        return Vec::new();
    }
    vec![
        PageBlock::Table(summary(study)),
        PageBlock::folded_if_long("Evaluations and time to each target", detail(study)),
    ]
}

fn summary(study: &Study) -> ReportTable {
    let mut rows = Vec::new();
    for strategy in 0..study.started {
        let mut row = row![study.name(strategy)];
        for percent in PERCENTS {
            let entries = study.common().map(|problem| &problem.entries[strategy]);
            row.push(success(entries, percent).into());
        }
        rows.push(row);
    }
    let mut headings = vec!["Strategy".to_owned()];
    headings.extend(PERCENTS.map(|percent| format!("Reached {percent}%")));
    let caption = format!(
        "The share of all runs that reach a {} within the budget, with Wilson's 95% interval.",
        study.measure()
    );
    ReportTable::new("success", caption, headings, rows)
}

fn detail(study: &Study) -> ReportTable {
    let mut rows = Vec::new();
    for (problem, label, entry) in study.entries() {
        for percent in PERCENTS {
            rows.push(row![
                problem.name(),
                label,
                usize::from(percent),
                success([entry], percent),
                median_wait(problem, entry, ProgressAxis::Evaluations, percent),
                median_wait(problem, entry, ProgressAxis::Seconds, percent)
            ]);
        }
    }
    let caption = "The share of runs that reach a target, with Wilson's 95% interval, and how long half of all runs \
                   need. A run that never gets there is censored at the end of the budget.";
    let headings = [
        "Problem",
        "Strategy",
        "Target %",
        "Success",
        "Median evaluations",
        "Median seconds",
    ];
    ReportTable::new("targets", caption, headings, rows)
}

/// When each run reached a target, if it did.
pub(super) fn waits(
    entry: &StrategyRuns,
    axis: ProgressAxis,
    percent: u8,
) -> impl Iterator<Item = Option<f64>> {
    entry
        .traces
        .iter()
        .map(move |trace| trace.reaches(axis, f64::from(percent) / 100.0))
}

fn success<'a>(
    entries: impl IntoIterator<Item = &'a StrategyRuns<'a>>,
    percent: u8,
) -> Option<IntervalEstimate> {
    let waits = entries
        .into_iter()
        .flat_map(|entry| waits(entry, ProgressAxis::Evaluations, percent))
        .collect_vec();
    if waits.is_empty() {
        return None;
    }
    let successes = waits.iter().flatten().count();
    Some(IntervalEstimate::rate(successes, waits.len()))
}

/// The median over all runs. Where most never arrive, it is only known to lie beyond what was observed.
fn median_wait(
    problem: &StudiedProblem,
    entry: &StrategyRuns,
    axis: ProgressAxis,
    percent: u8,
) -> Cell {
    if problem.end(axis) == 0.0 {
        return Cell::Empty;
    }
    let middle = |waits: Vec<f64>| {
        waits
            .into_iter()
            .sorted_by(f64::total_cmp)
            .nth((entry.runs.len() - 1) / 2)
    };
    match middle(waits(entry, axis, percent).flatten().collect()) {
        Some(wait) if axis.is_count() => Cell::Count(wait as usize),
        Some(wait) => Cell::Number(wait),
        None => {
            let runs = waits(entry, axis, percent).zip(&entry.runs);
            let least = runs.map(|(wait, run)| wait.unwrap_or_else(|| problem.observed(run, axis)));
            middle(least.collect()).map(Cell::Above).into()
        }
    }
}
