//! The rows that every table of all evaluations has.

use std::rc::Rc;

use itertools::Itertools;

use crate::journal::record::Step;
use crate::journal::results::{ProblemResults, Results};
use crate::measurement::Measurement;
use crate::score::Gauge;

pub(super) const COLUMNS: [&str; 13] = [
    "problem",
    "strategy",
    "repeat",
    "evaluation",
    "status",
    "objective",
    "best",
    "elapsed_s",
    "configuration",
    "time",
    "cost_s",
    "cut_short",
    "observed",
];

/// One evaluation of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation<'a> {
    /// The problem's name.
    pub problem: &'a str,
    /// The strategy's label.
    pub strategy: &'a str,
    /// The repeat, from 0.
    pub repeat: usize,
    /// Its place in the run, from 1.
    pub number: usize,
    /// When it finished, and what the strategy saw.
    pub step: Step,
    /// What it gave.
    pub measurement: &'a Measurement,
    /// The objective, unless it failed.
    pub objective: Option<f64>,
    /// The objective of the run's best configuration so far.
    pub best: Option<f64>,
    /// The best value of the objective that the problem is known to have.
    pub optimum: Option<f64>,
    /// How close `best` is to the optimum, from 0 to 1. With several goals, the share of the front's hypervolume.
    pub quality: f64,
    /// All parameters, as a JSON object.
    pub configuration: Rc<str>,
}

/// Every evaluation, in run order.
pub fn evaluations(results: &Results) -> impl Iterator<Item = Evaluation<'_>> {
    results
        .problems()
        .flat_map(|problem| of_problem(results, problem))
}

fn of_problem<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> impl Iterator<Item = Evaluation<'a>> {
    let gauge = Gauge::of(problem);
    let optimum = gauge.as_ref().map(|gauge| gauge.scale.best());
    let steps = results
        .runs(problem)
        .flat_map(move |(strategy, repeat, run)| {
            let qualities = match &gauge {
                Some(gauge) => gauge.qualities(problem, run),
                None => vec![None; run.steps.len()],
            };
            let steps = itertools::izip!(1.., &run.steps, problem.incumbents(run).zip(qualities));
            steps.map(move |(number, &step, best)| (&*strategy.label, repeat, number, step, best))
        });
    // Replayed runs visit the same rows many times, so each is made into JSON only once.
    let mut configurations: Vec<Option<Rc<str>>> = vec![None; problem.rows.len()];
    steps.map(move |(strategy, repeat, number, step, (best, quality))| {
        let best = best.and_then(|best| problem.value(best));
        let row = &problem.rows[step.row()];
        let as_json = || {
            serde_json::json!(problem.assignment(&row.values))
                .to_string()
                .into()
        };
        Evaluation {
            problem: &problem.plan.name,
            strategy,
            repeat,
            number,
            step,
            measurement: &row.measurement,
            objective: problem.value(step),
            best,
            optimum,
            quality: quality.unwrap_or(0.0),
            configuration: configurations[step.row()]
                .get_or_insert_with(as_json)
                .clone(),
        }
    })
}

/// Each metric that occurs, with a heading that no other column has.
pub fn metric_columns(results: &Results) -> Vec<(&str, String)> {
    let rows = results.problems().flat_map(|problem| &problem.rows);
    let names = rows
        .flat_map(|row| row.measurement.metrics.iter().map(|(name, _)| name))
        .unique();
    let heading = |name| {
        if COLUMNS.contains(&name) {
            format!("metric:{name}")
        } else {
            name.to_owned()
        }
    };
    names.map(|name| (name, heading(name))).collect()
}

/// The headings of the optimum and the quality, which follow the metrics. A metric keeps its own name.
pub fn score_columns(metrics: &[(&str, String)]) -> [String; 2] {
    ["optimum", "quality"].map(|name| {
        if metrics.iter().any(|(_, heading)| heading == name) {
            format!("score:{name}")
        } else {
            name.to_owned()
        }
    })
}
