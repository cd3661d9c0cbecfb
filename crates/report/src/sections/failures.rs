//! Configurations that failed, and runs that ended early.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tunelab_records::{Measurement, Status};

use super::block::PageBlock;
use super::caveats::early_end;
use crate::study::{StrategyRuns, StudiedProblem, Study};
use crate::table::{Cell, ReportTable, row};
use crate::words::capitalised;

/// The most letters of a log that a table quotes.
const QUOTED: usize = 160;

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let tables = [statuses(study), messages(study), early_ends(study)];
    let blocks = tables
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .map(PageBlock::Table)
        .collect_vec();
    if blocks.is_empty() && study.started > 0 {
        return vec![PageBlock::Text(
            "No evaluation failed, and no run ended early.".to_owned(),
        )];
    }
    blocks
}

/// The measurement of each evaluation of each run.
pub(super) fn measurements<'a>(
    problem: &'a StudiedProblem,
    entry: &'a StrategyRuns,
) -> impl Iterator<Item = &'a Measurement> {
    entry
        .runs
        .iter()
        .flat_map(|run| &run.steps)
        .map(|step| &problem.results.rows[step.row()].measurement)
}

fn statuses(study: &Study) -> ReportTable {
    let count = |strategy: usize| {
        let mut counts = FxHashMap::<Status, usize>::default();
        for problem in &study.problems {
            for measurement in measurements(problem, &problem.entries[strategy]) {
                *counts.entry(measurement.status).or_default() += 1;
            }
        }
        counts
    };
    let counts = (0..study.started).map(count).collect_vec();
    let mut headings = ["Strategy", "Evaluations", "Share failed"]
        .map(String::from)
        .to_vec();
    let mut failures = Vec::new();
    for status in Status::ALL.iter() {
        let has_occurred = counts.iter().any(|counts| counts.contains_key(status));
        if has_occurred && *status != Status::Ok {
            headings.push(capitalised(&status.to_string()));
            failures.push(status);
        }
    }
    let mut rows = Vec::new();
    if !failures.is_empty() {
        for (strategy, counts) in counts.iter().enumerate() {
            let total: usize = counts.values().sum();
            let each = failures
                .iter()
                .map(|status| counts.get(status).copied().unwrap_or(0));
            let share = each.clone().sum::<usize>() as f64 / total.max(1) as f64;
            let mut row = row![study.name(strategy), total, Cell::score(share)];
            row.extend(each.map(Cell::from));
            rows.push(row);
        }
    }
    let caption = "Failed evaluations by their status. Each counts against the budget.";
    ReportTable::new("failures", caption, headings, rows)
}

fn messages(study: &Study) -> ReportTable {
    let mut rows = Vec::new();
    for problem in &study.problems {
        if problem.results.plan.replayed {
            continue;
        }
        let mut first_logs = BTreeMap::new();
        for entry in &problem.entries {
            for Measurement { status, log, .. } in measurements(problem, entry) {
                if *status != Status::Ok && !log.is_empty() {
                    first_logs.entry(status).or_insert(log);
                }
            }
        }
        for (status, log) in first_logs {
            let one_line = log.split_whitespace().join(" ");
            let start: String = one_line.chars().take(QUOTED).collect();
            rows.push(row![problem.name(), status.to_string(), start]);
        }
    }
    let caption =
        "How the first failure of each kind begins. The journal has every message in full.";
    ReportTable::new(
        "failure-messages",
        caption,
        ["Problem", "Status", "Message"],
        rows,
    )
}

fn early_ends(study: &Study) -> ReportTable {
    let mut rows = Vec::new();
    for problem in &study.problems {
        for (strategy, entry) in problem.entries.iter().enumerate() {
            let label = study.name(strategy);
            let causes = entry.runs.iter().filter_map(|run| early_end(run));
            for (count, cause) in causes.sorted().dedup_with_count() {
                rows.push(row![problem.name(), label, count, cause]);
            }
            if entry.missing > 0 {
                rows.push(row![problem.name(), label, entry.missing, "missing"]);
            }
        }
    }
    let caption = "Runs that did not use their budget. All but the missing ones count, with their last value.";
    ReportTable::new(
        "early-ends",
        caption,
        ["Problem", "Strategy", "Runs", "Cause"],
        rows,
    )
}
