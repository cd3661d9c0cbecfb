//! The rows that every table of all evaluations has.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use tunelab_space::Value;

use crate::journal::{Entry, ProblemResults, Results, Step};
use crate::measurement::Measurement;
use crate::objective::Objective;
use crate::score::Gauge;

/// The headings that every table of evaluations begins with.
pub const COLUMNS: [&str; 13] = [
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
    /// For a finalist, the results of its fresh rounds, as a JSON object.
    pub fresh: Option<Rc<str>>,
    /// What was optimised, as a JSON object.
    pub aim: Rc<str>,
}

/// A column that gives a replay of the table the winner of its folder. A table has it only if it needs it.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplayColumn {
    /// See [`Evaluation::fresh`].
    Fresh,
    /// See [`Evaluation::aim`].
    Aim,
}

impl ReplayColumn {
    /// Those that the table of these results has.
    pub fn of(results: &Results) -> Vec<Self> {
        let has_fresh = |problem: &ProblemResults| {
            problem.confirmed.is_some()
                || problem
                    .rows
                    .iter()
                    .any(|row| row.measurement.confirmed.is_some())
        };
        let has_own_aim = |problem: &ProblemResults| problem.plan.objective != Objective::default();
        let fresh = results.problems().any(has_fresh).then_some(Self::Fresh);
        let aim = results.problems().any(has_own_aim).then_some(Self::Aim);
        fresh.into_iter().chain(aim).collect()
    }

    /// Its name.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Fresh => "fresh_results",
            Self::Aim => "optimised",
        }
    }

    /// What it holds for an evaluation.
    pub fn cell<'a>(self, row: &'a Evaluation<'_>) -> Option<&'a str> {
        match self {
            Self::Fresh => row.fresh.as_deref(),
            Self::Aim => Some(&row.aim),
        }
    }
}

/// The results of each finalist and each confirmed configuration, as JSON.
fn fresh_results<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> HashMap<&'a [Value], Rc<str>> {
    let finalists: HashSet<_> = problem.finalists.iter().map(|it| &it.values[..]).collect();
    let mut texts = HashMap::new();
    for Entry {
        values,
        measurement,
    } in results.entries(problem)
    {
        if measurement.confirmed.is_some() || finalists.contains(values) {
            let brief = Measurement {
                time: measurement.time,
                metrics: measurement.metrics.clone(),
                confirmed: measurement.confirmed,
                ..Measurement::default()
            };
            texts.insert(values, serde_json::json!(brief).to_string().into());
        }
    }
    texts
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
    let fresh = fresh_results(results, problem);
    let aim: Rc<str> = serde_json::json!(problem.plan.objective).to_string().into();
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
            fresh: fresh.get(&row.values[..]).cloned(),
            aim: aim.clone(),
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
        let for_replay = [ReplayColumn::Fresh, ReplayColumn::Aim].map(ReplayColumn::heading);
        if COLUMNS.contains(&name) || for_replay.contains(&name) {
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
