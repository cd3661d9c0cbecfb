//! The result of a tuning, as text and as JSON.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;
use tunelab_eval::{Outcome, Problem, Request};
use tunelab_records::journal::{Entry, Finalist, FrontMember, ProblemResults};
use tunelab_report::number;
use tunelab_space::describe;

use super::front;
use crate::output::{HeadedLines, describe_problem, quantity};
use crate::runner::set_aside::SetAside;
use crate::runner::spending::Spending;

/// How one problem's tuning has turned out.
pub(super) struct Summary<'a> {
    pub(super) tuned: &'a Problem,
    pub(super) outcome: &'a Outcome,
    pub(super) problem: &'a ProblemResults,
    /// With several objectives, it takes the winner's place.
    pub(super) front: Option<Vec<FrontMember<'a>>>,
    pub(super) picked: Option<FrontMember<'a>>,
}

impl Summary<'_> {
    pub(super) fn as_text(&self) -> String {
        let Self {
            outcome, problem, ..
        } = *self;
        let mut lines = HeadedLines::default();
        lines.add("problem", describe_problem(&problem.plan, problem.check()));
        lines.add("objective", &problem.plan.objective);
        match &self.front {
            Some(members) => lines.add("front", front::summary(members)),
            None => add_winner(&mut lines, self.tuned, outcome, problem),
        }
        if let Some(picked) = &self.picked {
            lines.add("picked", front::describe_member(problem, picked));
        }
        SetAside::new(&outcome.results, problem).add_to(&mut lines);
        let strategies = &outcome.results.plan().strategies;
        if strategies.len() > 1 {
            let labels = strategies.iter().map(|strategy| &strategy.label).join(", ");
            lines.add(
                "strategies",
                format!("{labels}; this folder pools their evaluations"),
            );
        }
        Spending::new(&outcome.results, problem).add_to(&mut lines);
        match &self.front {
            Some(members) if !members.is_empty() => {
                format!("{lines}\n\n{}", front::as_table(problem, members))
            }
            _ => lines.to_string(),
        }
    }

    pub(super) fn as_json(&self, folder: &Path) -> serde_json::Value {
        let tuned = self.tuned;
        let mut content = as_json(tuned, self.outcome, self.problem, folder);
        if let Some(members) = &self.front {
            let member = |member| front::as_json(tuned, self.problem, member);
            content["best"] = json!(self.picked.as_ref().map(member));
            content["front"] = members.iter().map(member).collect();
        }
        content
    }
}

/// How many times better the winner is than the default. A ratio means nothing unless both are positive.
fn gain(problem: &ProblemResults) -> Option<f64> {
    let winner = problem.finalists.first()?;
    let default = default_finalist(problem)?;
    let is_minimised = problem.plan.objective.is_minimised();
    let ratio = if is_minimised {
        default.mean / winner.mean
    } else {
        winner.mean / default.mean
    };
    (winner.mean > 0.0 && default.mean > 0.0).then_some(ratio)
}

fn default_finalist(problem: &ProblemResults) -> Option<&Finalist> {
    problem
        .finalists
        .iter()
        .find(|finalist| finalist.is_default)
}

fn ties(problem: &ProblemResults) -> impl Iterator<Item = &Finalist> {
    problem
        .finalists
        .iter()
        .skip(1)
        .filter(|finalist| finalist.tied)
}

fn add_winner(
    lines: &mut HeadedLines,
    tuned: &Problem,
    outcome: &Outcome,
    problem: &ProblemResults,
) {
    if let Some(winner) = outcome.results.best(problem) {
        let heading = if outcome.stopped {
            "best so far"
        } else {
            "best"
        };
        let values = problem.assignment(winner.values);
        lines.add(heading, describe(&values));
        lines.add("", describe_result(problem, &winner));
        let metrics = metrics(problem, &winner);
        if problem.plan.replayed {
            // A recording's own remarks are not in the journal.
            let remarks = tuned
                .evaluate(&Request::new(&values))
                .map(|recorded| recorded.remarks.into_string());
            let cells = metrics
                .iter()
                .map(|(name, value)| format!("{name}={}", amount(*value)));
            let cells = cells
                .chain(remarks.ok().filter(|remarks| !remarks.is_empty()))
                .join(" ");
            lines.add_unless_empty("its row has", &cells);
        } else {
            let mut texts = metrics
                .iter()
                .map(|(name, value)| format!("{name} {}", amount(*value)));
            lines.add_unless_empty("metrics", &texts.join(", "));
        }
        lines.add_unless_empty("", outcome.results.caution(problem).unwrap_or_default());
    }
    for tie in ties(problem) {
        lines.add("tied with", describe_finalist(problem, tie));
    }
    if let Some(default) = default_finalist(problem) {
        let mut text = describe_finalist(problem, default);
        if let Some(gain) = gain(problem) {
            text += &format!("; the gain is {gain:.2}×");
        }
        lines.add("default", text);
    }
}

fn describe_result(problem: &ProblemResults, winner: &Entry<'_>) -> String {
    let objective = &problem.plan.objective;
    let result = objective
        .value(&winner.measurement)
        .map(|value| quantity(value, objective));
    let result = result.unwrap_or_default();
    let Some(Finalist {
        interval: (low, high),
        rounds,
        ..
    }) = problem.finalists.first()
    else {
        return result;
    };
    format!(
        "{result} (95% interval {} to {}, from {} fresh rounds)",
        number(*low),
        number(*high),
        rounds.len()
    )
}

/// The winner's results beside the objective.
fn metrics<'a>(problem: &ProblemResults, winner: &'a Entry<'_>) -> IndexMap<&'a str, f64> {
    let results = winner.measurement.results();
    results
        .filter(|(name, _)| *name != problem.plan.objective.name())
        .collect()
}

/// A count is given in full.
fn amount(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e9 {
        value.to_string()
    } else {
        number(value)
    }
}

fn describe_finalist(problem: &ProblemResults, finalist: &Finalist) -> String {
    let values = describe(&problem.assignment(&finalist.values));
    let result = quantity(finalist.mean, &problem.plan.objective);
    format!("{values} ({result})")
}

fn as_json(
    tuned: &Problem,
    outcome: &Outcome,
    problem: &ProblemResults,
    folder: &Path,
) -> serde_json::Value {
    let finalist = |finalist: &Finalist| {
        json!({
            "configuration": problem.assignment(&finalist.values),
            "objective": finalist.mean,
            "interval": finalist.interval,
        })
    };
    let best = outcome.results.best(problem).map(|winner| {
        let values = winner.values;
        json!({
            "configuration": problem.assignment(values),
            "objective": problem.plan.objective.value(&winner.measurement),
            "interval": problem.finalists.first().map(|winner| winner.interval),
            "ties": ties(problem).map(finalist).collect::<Vec<_>>(),
            "gain": gain(problem),
            "metrics": metrics(problem, &winner),
            "kernel": tuned.recipe(&problem.assignment(values)),
        })
    });
    json!({
        "problem": problem.plan.name,
        "device": problem.plan.provenance.device,
        "objective": problem.plan.objective,
        "verified": problem.plan.verified,
        "checked": problem.check(),
        "confirmed": best.is_some() && outcome.results.caution(problem).is_none(),
        "cache": problem.plan.provenance.cache,
        "set_aside": SetAside::new(&outcome.results, problem).as_json(),
        "warnings": problem.warnings().collect::<Vec<_>>(),
        "best": best,
        "default": default_finalist(problem).map(finalist),
        "spent": Spending::new(&outcome.results, problem),
        "stopped": outcome.stopped,
        "folder": folder.to_string_lossy(),
    })
}
