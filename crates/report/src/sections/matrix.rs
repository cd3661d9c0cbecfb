//! The table of problems by strategies.

use itertools::Itertools;

use super::caveats::TOO_FEW_RUNS;
use crate::statistics::LEVEL;
use crate::study::{StudiedProblem, Study};
use crate::table::{Cell, ReportTable, row};

/// Whether each strategy has the highest mean AUC on a problem, or is not significantly behind the one that has.
pub(super) fn best_or_tied(problem: &StudiedProblem) -> Vec<bool> {
    let areas = problem
        .entries
        .iter()
        .map(|entry| entry.area().map(|mean| mean.value));
    let areas = areas.collect_vec();
    let highest = areas.iter().flatten().copied().reduce(f64::max);
    let best = areas.iter().position(|&area| area == highest).unwrap_or(0);
    let has_few_runs = |strategy: usize| problem.entries[strategy].runs.len() < TOO_FEW_RUNS;
    let is_tied = |strategy: usize| {
        let duel = problem.duel(best, strategy);
        let has_lost = duel.is_some_and(|duel| duel.is_decided() && duel.test.favours_first);
        !has_lost || has_few_runs(best) || has_few_runs(strategy) || areas[strategy] == highest
    };
    (0..areas.len())
        .map(|strategy| areas[strategy].is_some() && is_tied(strategy))
        .collect()
}

pub(super) fn table(study: &Study) -> ReportTable {
    let order = study.in_order();
    let cell = |area: Option<f64>, is_best: bool| match area {
        Some(area) if is_best => Cell::Best(area),
        _ => area.map(Cell::score).into(),
    };
    let mut rows = Vec::new();
    for problem in &study.problems {
        let is_best = best_or_tied(problem);
        let mut row = row![problem.name()];
        for &strategy in &order {
            let area = problem.entries[strategy].area();
            row.push(cell(area.map(|mean| mean.value), is_best[strategy]));
        }
        rows.push(row);
    }
    if study.common().count() > 1 {
        let lead = study.lead();
        let mut row = row!["Mean"];
        for &strategy in &order {
            let is_best =
                strategy == 0 || lead[strategy - 1] >= LEVEL || study.fewest_runs() < TOO_FEW_RUNS;
            row.push(cell(study.area(strategy).map(|mean| mean.value), is_best));
        }
        rows.push(row);
    }
    let mut headings = row!["Problem"];
    headings.extend(
        order
            .iter()
            .map(|&strategy| Cell::from(study.name(strategy))),
    );
    let mut table = ReportTable::new(
        "matrix",
        "The mean AUC of each strategy on each problem.",
        headings,
        rows,
    );
    let note =
        "Bold: the highest, and those not significantly behind it at 5% after Holm's correction.";
    table.notes.push(note.to_owned());
    table
}
