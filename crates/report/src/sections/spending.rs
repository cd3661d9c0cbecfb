//! Where the time of a run went.

use itertools::Itertools;
use tunelab_records::Cost;

use super::block::PageBlock;
use super::failures::measurements;
use crate::study::Study;
use crate::table::{Cell, ReportTable, row};

const ACTIVITIES: [&str; 8] = [
    "Clock",
    "Compile",
    "Load",
    "Verify",
    "Measure",
    "Other",
    "Strategy's own",
    "Device idle",
];

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let seconds = (0..study.started)
        .map(|strategy| seconds_per_run(study, strategy))
        .collect_vec();
    let used = (0..ACTIVITIES.len())
        .filter(|&activity| seconds.iter().any(|row| row[activity] > 0.0))
        .collect_vec();
    if used.is_empty() {
        return Vec::new();
    }
    let rows = seconds.iter().enumerate().map(|(strategy, seconds)| {
        let mut row = row![study.name(strategy)];
        row.extend(used.iter().map(|&activity| Cell::from(seconds[activity])));
        row
    });
    let mut caption = "Mean seconds per run.".to_owned();
    if study
        .problems
        .iter()
        .any(|problem| problem.results.plan.replayed)
    {
        caption += " In a replay the clock and the costs are the recording's; only the strategy's own processor time is real.";
    }
    if study
        .problems
        .iter()
        .any(|problem| problem.results.plan.in_flight > 1)
    {
        caption += " Evaluations overlap, so the parts can add up to more than the clock.";
    }
    let headings = ["Strategy"]
        .into_iter()
        .chain(used.iter().map(|&activity| ACTIVITIES[activity]));
    vec![PageBlock::Table(ReportTable::new(
        "time", caption, headings, rows,
    ))]
}

fn seconds_per_run(study: &Study, strategy: usize) -> [f64; ACTIVITIES.len()] {
    let mut cost = Cost::default();
    let mut clock = 0.0;
    let mut own = 0.0;
    let mut idle = 0.0;
    for problem in &study.problems {
        let entry = &problem.entries[strategy];
        for measurement in measurements(problem, entry) {
            cost += measurement.cost;
        }
        clock += entry
            .runs
            .iter()
            .filter_map(|run| run.steps.last())
            .map(|step| step.elapsed_s())
            .sum::<f64>();
        for ending in entry.runs.iter().filter_map(|run| run.ending.as_ref()) {
            own += ending.strategy_s;
            idle += ending.waiting_s;
        }
    }
    [
        clock,
        cost.compile,
        cost.load,
        cost.verify,
        cost.measure,
        cost.other,
        own,
        idle,
    ]
    .map(|total| total / study.runs_of(strategy) as f64)
}
