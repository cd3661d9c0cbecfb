//! How often and how soon runs come close to the best.

use itertools::Itertools;

use super::Block;
use crate::statistics::Estimate;
use crate::study::{Axis, Entry, Problem, Study};
use crate::table::{Cell, Table, row};

const PERCENTS: [u8; 3] = [90, 95, 99];

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    if study.started == 0 {
        return Vec::new();
    }
    let summary = (0..study.started).map(|strategy| {
        let rate = |percent| {
            Cell::from(success(
                study.common().map(|problem| &problem.entries[strategy]),
                percent,
            ))
        };
        [study.label(strategy).into()]
            .into_iter()
            .chain(PERCENTS.map(rate))
            .collect()
    });
    let headings = ["Strategy".to_owned()]
        .into_iter()
        .chain(PERCENTS.map(|percent| format!("Reached {percent}%")));
    let caption = format!(
        "The share of all runs that reach a {} within the budget, with Wilson's 95% interval.",
        study.measure()
    );
    let summary = Table::new("success", caption, headings, summary);

    let rows = study.entries().flat_map(|(problem, label, entry)| {
        PERCENTS.map(|percent| {
            let [evaluations, seconds] =
                Axis::BOTH.map(|axis| median_wait(problem, entry, axis, percent));
            row![
                problem.name(),
                label,
                usize::from(percent),
                success([entry], percent),
                evaluations,
                seconds
            ]
        })
    });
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
    let detail = Table::new("targets", caption, headings, rows);
    vec![
        Block::Table(summary),
        Block::folded_if_long("Evaluations and time to each target", detail),
    ]
}

/// When each run reached a target, if it did.
fn waits(entry: &Entry, axis: Axis, percent: u8) -> impl Iterator<Item = Option<f64>> {
    entry
        .traces
        .iter()
        .map(move |trace| trace.reaches(axis, f64::from(percent) / 100.0))
}

fn success<'a>(entries: impl IntoIterator<Item = &'a Entry<'a>>, percent: u8) -> Option<Estimate> {
    let waits = entries
        .into_iter()
        .flat_map(|entry| waits(entry, Axis::Evaluations, percent))
        .collect_vec();
    (!waits.is_empty()).then(|| Estimate::rate(waits.iter().flatten().count(), waits.len()))
}

/// The median over all runs. Where most never arrive, it is only known to lie beyond what was observed.
fn median_wait(problem: &Problem, entry: &Entry, axis: Axis, percent: u8) -> Cell {
    let middle = |waits: Vec<f64>| {
        waits
            .into_iter()
            .sorted_by(f64::total_cmp)
            .nth((entry.runs.len() - 1) / 2)
    };
    match middle(waits(entry, axis, percent).flatten().collect()) {
        _ if problem.end(axis) == 0.0 => Cell::Empty,
        Some(wait) if axis == Axis::Evaluations => Cell::Count(wait as usize),
        Some(wait) => Cell::Number(wait),
        None => {
            let runs = waits(entry, axis, percent).zip(&entry.runs);
            let least = runs.map(|(wait, run)| wait.unwrap_or_else(|| problem.observed(run, axis)));
            middle(least.collect()).map(Cell::Above).into()
        }
    }
}
