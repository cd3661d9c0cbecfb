//! A tidy table with one row for each run, for analyses of one's own.

use itertools::{Itertools, izip};

use crate::name::value_text;
use crate::study::{ProgressAxis, Study};
use crate::table::{Cell, ReportTable, row};

const HEADINGS: [&str; 20] = [
    "problem",
    "strategy",
    "display",
    "method",
    "seed_group",
    "repeat",
    "auc",
    "final",
    "best",
    "optimum",
    "evaluations",
    "elapsed_s",
    "strategy_s",
    "end",
    "evaluations_to_90",
    "evaluations_to_95",
    "evaluations_to_99",
    "seconds_to_90",
    "seconds_to_95",
    "seconds_to_99",
];
const TARGETS: [f64; 3] = [0.9, 0.95, 0.99];

pub(crate) fn runs_table(study: &Study) -> ReportTable {
    let plans = study.strategies.iter().map(|entrant| entrant.plan);
    let options = plans
        .clone()
        .flat_map(|plan| plan.options.keys())
        .unique()
        .collect_vec();
    let mut rows = Vec::new();
    for problem in &study.problems {
        let results = problem.results;
        for (plan, entry) in plans.clone().zip(&problem.entries) {
            let own = plan.options_on(&results.plan);
            for (repeat, run, trace, area) in
                izip!(&entry.repeats, &entry.runs, &entry.traces, &entry.areas)
            {
                let last = results.paid_trials(run).pop();
                let ending = run.ending.as_ref();
                let whole = ending.filter(|_| results.plan.shortened_from.is_none());
                let mut row = row![
                    problem.name(),
                    &*plan.label,
                    plan.shown(),
                    &*plan.name,
                    plan.seed_key(),
                    *repeat,
                    *area,
                    trace.last(),
                    last.and_then(|trial| results.value_at(trial.choice?)),
                    problem.optimum(),
                    last.map_or(0, |trial| trial.evaluations),
                    last.map(|trial| trial.elapsed_s),
                    whole.map(|ending| ending.strategy_s),
                    ending.map(|ending| ending.end.to_string())
                ];
                for target in TARGETS {
                    let wait = trace.reaches(ProgressAxis::Evaluations, target);
                    row.push(wait.map(|count| count as usize).into());
                }
                row.extend(
                    TARGETS.map(|target| trace.reaches(ProgressAxis::Seconds, target).into()),
                );
                if study.counts_launches {
                    row.push(last.map_or(0, |trial| trial.launches_so_far).into());
                }
                row.extend(options.iter().map(|option| option_cell(own.get(*option))));
                rows.push(row);
            }
        }
    }
    let mut headings = HEADINGS.map(String::from).to_vec();
    headings.extend(study.counts_launches.then(|| "launches".to_owned()));
    headings.extend(options.iter().map(|option| format!("option:{option}")));
    ReportTable::new("runs", "Each run's scores.", headings, rows)
}

fn option_cell(value: Option<&serde_json::Value>) -> Cell {
    let Some(value) = value else {
        return Cell::Empty;
    };
    match (value.as_u64(), value.as_f64()) {
        (Some(count), _) => Cell::Count(count as usize),
        (_, Some(number)) => Cell::Number(number),
        _ => value
            .as_bool()
            .map_or_else(|| value_text(value).into(), Cell::Flag),
    }
}
