//! The rows that every table of all evaluations has.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use tunelab_space::{Assignment, Value};

use crate::journal::{Entry, ProblemResults, Results, Trial};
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

/// The headings that follow the metrics, where any run has made requests, recommended or counted its launches.
pub const REQUEST_COLUMNS: [&str; 4] = ["launches", "at_size", "compile_only", "recommended"];

/// Whether the table of these results has the [`REQUEST_COLUMNS`].
pub fn has_requests(results: &Results) -> bool {
    results.problems().any(|problem| {
        let plan = &problem.plan;
        let counts_launches =
            plan.budget.launches.is_some() || plan.noise.is_some() || plan.machine.is_some();
        counts_launches
            || results
                .runs(problem)
                .any(|(_, _, run)| !run.is_plain() || run.recommends())
    })
}

/// One request of one run.
#[derive(Clone, Debug)]
pub struct Evaluation<'a> {
    /// The problem's name.
    pub problem: &'a str,
    /// The strategy's label.
    pub strategy: &'a str,
    /// The repeat, from 0.
    pub repeat: usize,
    /// What was asked and answered, and when.
    pub trial: Trial<'a>,
    /// The other size that it asked for, as a JSON object.
    pub size: Option<Rc<str>>,
    /// The configuration that the run would now recommend, as a JSON object.
    pub recommended: Option<Rc<str>>,
    /// The objective, unless it failed.
    pub objective: Option<f64>,
    /// The objective of the configuration that the run would now recommend.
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

impl Evaluation<'_> {
    /// Its `time` or a metric.
    pub fn result(&self, name: &str) -> Option<f64> {
        self.trial.measurement?.get(name)
    }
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
                || has_pooled(results, problem)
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

/// Whether a live configuration's result can come from several requests.
fn has_pooled(results: &Results, problem: &ProblemResults) -> bool {
    !problem.plan.replayed && results.runs(problem).any(|(_, _, run)| !run.is_plain())
}

/// The results of each finalist, each confirmed configuration and each that may be pooled, as JSON.
fn fresh_results<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> HashMap<&'a [Value], Rc<str>> {
    let finalists: HashSet<_> = problem.finalists.iter().map(|it| &it.values[..]).collect();
    let has_pooled = has_pooled(results, problem);
    let mut texts = HashMap::new();
    for Entry {
        values,
        measurement,
    } in results.entries(problem)
    {
        if has_pooled || measurement.confirmed.is_some() || finalists.contains(values) {
            let brief = Measurement {
                status: measurement.status,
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

/// Every request, in run order.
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
    let optimum = gauge.as_ref().and_then(Gauge::optimum);
    let trials = results
        .runs(problem)
        .flat_map(move |(strategy, repeat, run)| {
            let mut trials = problem.trials(run);
            let paid = problem.count_paid(&trials);
            let mut qualities = match &gauge {
                Some(gauge) => gauge.qualities(problem, &trials[..paid]),
                None => Vec::new(),
            };
            // What finished after the budget had ended has no part in the score.
            qualities.resize(trials.len(), qualities.last().copied().flatten());
            let last_choice = trials[..paid].last().and_then(|trial| trial.choice);
            trials[paid..]
                .iter_mut()
                .for_each(|trial| trial.choice = last_choice);
            trials
                .into_iter()
                .zip(qualities)
                .map(move |(trial, quality)| (&*strategy.label, repeat, trial, quality))
        });
    let sizes = problem
        .plan
        .sizes
        .iter()
        .map(|size| as_json(&size.values))
        .collect_vec();
    // Replayed runs visit the same rows many times, so each is made into JSON only once.
    let mut texts: Vec<Option<Rc<str>>> = vec![None; problem.rows.len()];
    let mut text_of = move |row: usize| {
        texts[row]
            .get_or_insert_with(|| as_json(&problem.assignment(&problem.rows[row].values)))
            .clone()
    };
    trials.map(move |(strategy, repeat, trial, quality)| Evaluation {
        problem: &problem.plan.name,
        strategy,
        repeat,
        trial,
        size: trial.demand.size.and_then(|size| sizes.get(size).cloned()),
        recommended: trial.choice.map(&mut text_of),
        objective: trial
            .measurement
            .filter(|_| !trial.demand.compile_only)
            .and_then(|measured| problem.plan.objective.value(measured)),
        best: trial.choice.and_then(|row| problem.value_at(row)),
        optimum,
        quality: quality.unwrap_or(0.0),
        configuration: trial
            .row
            .map_or_else(|| as_json(&problem.assignment(trial.values)), &mut text_of),
        fresh: fresh
            .get(trial.values)
            .filter(|_| trial.row.is_some())
            .cloned(),
        aim: aim.clone(),
    })
}

fn as_json(values: &Assignment) -> Rc<str> {
    serde_json::json!(values).to_string().into()
}

/// Each metric that occurs, with a heading that no other column has.
pub fn metric_columns(results: &Results) -> Vec<(&str, String)> {
    let rows = results
        .problems()
        .flat_map(|problem| problem.rows.iter().chain(problem.unscored()));
    let names = rows
        .flat_map(|row| row.measurement.metrics.iter().map(|(name, _)| name))
        .unique();
    let has_requests = has_requests(results);
    let heading = |name| {
        let for_replay = [ReplayColumn::Fresh, ReplayColumn::Aim].map(ReplayColumn::heading);
        if COLUMNS.contains(&name)
            || (has_requests && REQUEST_COLUMNS.contains(&name))
            || for_replay.contains(&name)
        {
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
