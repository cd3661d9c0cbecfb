//! Configurations that failed, and runs that ended early.

use std::collections::BTreeMap;

use itertools::Itertools;
use tunelab_records::{Measurement, Status};

use super::Block;
use super::caveats::early_end;
use crate::study::{Entry, Problem, Study};
use crate::table::{Cell, Table, row};
use crate::words::capitalised;

/// The most letters of a log that a table quotes.
const QUOTED: usize = 160;

pub(super) fn blocks(study: &Study) -> Vec<Block> {
    let tables = [statuses(study), messages(study), early_ends(study)];
    let blocks = tables
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .map(Block::Table)
        .collect_vec();
    if blocks.is_empty() && study.started > 0 {
        return vec![Block::Text(
            "No evaluation failed, and no run ended early.".to_owned(),
        )];
    }
    blocks
}

/// The measurement of each evaluation of each run.
pub(super) fn measurements<'a>(
    problem: &'a Problem,
    entry: &'a Entry,
) -> impl Iterator<Item = &'a Measurement> {
    entry
        .runs
        .iter()
        .flat_map(|run| &run.steps)
        .map(|step| &problem.results.rows[step.row()].measurement)
}

fn statuses(study: &Study) -> Table {
    let count = |strategy: usize| {
        let all = study
            .problems
            .iter()
            .flat_map(|problem| measurements(problem, &problem.entries[strategy]));
        all.counts_by(|measurement| measurement.status)
    };
    let counts = (0..study.started).map(count).collect_vec();
    let seen = |status: &&Status| {
        **status != Status::Ok && counts.iter().any(|counts| counts.contains_key(status))
    };
    let failures = Status::ALL.iter().filter(seen).collect_vec();
    let rows = counts
        .iter()
        .enumerate()
        .filter(|_| !failures.is_empty())
        .map(|(strategy, counts)| {
            let total: usize = counts.values().sum();
            let each = failures
                .iter()
                .map(|status| counts.get(status).copied().unwrap_or(0));
            let share = each.clone().sum::<usize>() as f64 / total.max(1) as f64;
            row![study.label(strategy), total, Cell::score(share)]
                .into_iter()
                .chain(each.map(Cell::from))
                .collect()
        });
    let headings = ["Strategy", "Evaluations", "Share failed"]
        .map(String::from)
        .into_iter();
    let headings = headings.chain(
        failures
            .iter()
            .map(|status| capitalised(&status.to_string())),
    );
    Table::new(
        "failures",
        "Failed evaluations by their status. Each counts against the budget.",
        headings,
        rows,
    )
}

fn messages(study: &Study) -> Table {
    let rows = study.problems.iter().flat_map(|problem| {
        let all = problem
            .entries
            .iter()
            .filter(|_| !problem.results.plan.replayed)
            .flat_map(|entry| measurements(problem, entry));
        let mut first = BTreeMap::new();
        for failure in all
            .filter(|measurement| measurement.status != Status::Ok && !measurement.log.is_empty())
        {
            first.entry(failure.status).or_insert(&failure.log);
        }
        first.into_iter().map(|(status, log)| {
            row![
                problem.name(),
                status.to_string(),
                log.split_whitespace()
                    .join(" ")
                    .chars()
                    .take(QUOTED)
                    .collect::<String>()
            ]
        })
    });
    let caption =
        "How the first failure of each kind begins. The journal has every message in full.";
    Table::new(
        "failure-messages",
        caption,
        ["Problem", "Status", "Message"],
        rows,
    )
}

fn early_ends(study: &Study) -> Table {
    let rows = itertools::iproduct!(&study.problems, 0..study.strategies.len()).flat_map(
        |(problem, strategy)| {
            let entry = &problem.entries[strategy];
            let causes = entry
                .runs
                .iter()
                .filter_map(|run| early_end(run))
                .sorted()
                .dedup_with_count();
            let missing = (entry.missing > 0).then(|| (entry.missing, "missing".to_owned()));
            causes.chain(missing).map(move |(count, cause)| {
                row![problem.name(), study.label(strategy), count, cause]
            })
        },
    );
    let caption = "Runs that did not use their budget. All but the missing ones count, with their last value.";
    Table::new(
        "early-ends",
        caption,
        ["Problem", "Strategy", "Runs", "Cause"],
        rows,
    )
}
