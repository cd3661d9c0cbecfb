//! Where the time and the launches of a run went.

use itertools::Itertools;
use tunelab_records::{Cost, Demand};

use super::block::PageBlock;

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
    let counts = study.counts_launches.then(|| requests(study));
    seconds(study)
        .into_iter()
        .chain(counts)
        .map(PageBlock::Table)
        .collect()
}

/// What each strategy asked for.
fn requests(study: &Study) -> ReportTable {
    let row_of = |strategy: usize| {
        let mut totals = [0; 6];
        for problem in &study.problems {
            for run in &problem.entries[strategy].runs {
                let trials = problem.results.trials(run);
                let count = |is_of_kind: fn(&Demand) -> bool| {
                    trials
                        .iter()
                        .filter(|trial| is_of_kind(&trial.demand))
                        .count()
                };
                let counts = [
                    trials.last().map_or(0, |trial| trial.evaluations),
                    trials.last().map_or(0, |trial| trial.launches_so_far),
                    trials.len(),
                    count(|demand| demand.is_scored()) - run.steps.len(),
                    count(|demand| demand.size.is_some()),
                    count(|demand| demand.compile_only),
                ];
                totals
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, count)| *total += count);
            }
        }
        let mut row = row![study.name(strategy)];
        row.extend(totals.map(|total| Cell::from(total as f64 / study.runs_of(strategy) as f64)));
        row
    };
    let headings = [
        "Strategy",
        "Configurations compiled",
        "Launches",
        "Requests",
        "For more launches",
        "For another size",
        "For a compile alone",
    ];
    ReportTable::new(
        "requests",
        "What each strategy asked for, as means per run. A request for more launches is one for a configuration that had a \
         result already. Requests that finished after the budget had ended count here, but not in the scores.",
        headings,
        (0..study.started).map(row_of),
    )
}

fn seconds(study: &Study) -> Option<ReportTable> {
    let seconds = (0..study.started)
        .map(|strategy| seconds_per_run(study, strategy))
        .collect_vec();
    let used = (0..ACTIVITIES.len())
        .filter(|&activity| seconds.iter().any(|row| row[activity] > 0.0))
        .collect_vec();
    if used.is_empty() {
        return None;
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
    Some(ReportTable::new("time", caption, headings, rows))
}

fn seconds_per_run(study: &Study, strategy: usize) -> [f64; ACTIVITIES.len()] {
    let mut cost = Cost::default();
    let mut clock = 0.0;
    let mut own = 0.0;
    let mut idle = 0.0;
    for problem in &study.problems {
        let entry = &problem.entries[strategy];
        for run in &entry.runs {
            let trials = problem.results.trials(run);
            trials.iter().for_each(|trial| cost += trial.cost);
            clock += trials.last().map_or(0.0, |trial| trial.elapsed_s);
        }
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
