//! The result of a tuning, as text and as JSON.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;
use tunelab_eval::{Outcome, Problem};
use tunelab_records::Status;
use tunelab_records::journal::{Finalist, FrontMember, ProblemResults};
use tunelab_report::internal::number;
use tunelab_space::{Value, describe};

use super::front;
use crate::output::{HeadedLines, describe_problem, quantity};
use crate::runner::spending::Spending;

/// How one problem's tuning has turned out.
pub(super) struct Summary<'a> {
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
        lines.add("problem", describe_problem(&problem.plan));
        lines.add("objective", &problem.plan.objective);
        match &self.front {
            Some(members) => lines.add("front", front::summary(members)),
            None => add_winner(&mut lines, outcome, problem),
        }
        if let Some(picked) = &self.picked {
            lines.add("picked", front::describe_member(problem, picked));
        }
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

    pub(super) fn as_json(&self, tuned: &Problem, folder: &Path) -> serde_json::Value {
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

fn add_winner(lines: &mut HeadedLines, outcome: &Outcome, problem: &ProblemResults) {
    add_best(lines, outcome, problem);
    if let Some((winner, _)) = outcome.results.winner(problem) {
        let metrics = metrics(problem, winner);
        let mut texts = metrics
            .iter()
            .map(|(name, value)| format!("{name} {}", amount(*value)));
        lines.add_unless_empty("metrics", &texts.join(", "));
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

fn add_best(lines: &mut HeadedLines, outcome: &Outcome, problem: &ProblemResults) {
    let objective = &problem.plan.objective;
    if let Some(winner) = problem.finalists.first() {
        let (low, high) = winner.interval;
        let result = format!(
            "{} (95% interval {} to {}, from {} fresh rounds)",
            quantity(winner.mean, objective),
            number(low),
            number(high),
            winner.rounds.len()
        );
        lines.add("best", describe(&problem.assignment(&winner.values)));
        lines.add("", result);
    } else if let Some((values, best)) = outcome.results.winner(problem) {
        let heading = if outcome.stopped {
            "best so far"
        } else {
            "best"
        };
        lines.add(heading, describe(&problem.assignment(values)));
        lines.add("", quantity(best, objective));
    }
}

/// The winner's results beside the objective: those of its fresh rounds, where the journal has them.
fn metrics<'a>(problem: &'a ProblemResults, values: &[Value]) -> IndexMap<&'a str, f64> {
    let mut rows = problem.rows.iter();
    let Some(row) =
        rows.rfind(|row| *row.values == *values && row.measurement.status == Status::Ok)
    else {
        return IndexMap::new();
    };
    let searched = row.measurement.results();
    let fresh = problem.finalists.iter().take(1);
    let all = searched.chain(fresh.flat_map(|winner| winner.results.iter()));
    all.filter(|(name, _)| *name != problem.plan.objective.name())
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
    let best = outcome.results.winner(problem).map(|(values, objective)| {
        json!({
            "configuration": problem.assignment(values),
            "objective": objective,
            "interval": problem.finalists.first().map(|winner| winner.interval),
            "ties": ties(problem).map(finalist).collect::<Vec<_>>(),
            "gain": gain(problem),
            "metrics": metrics(problem, values),
            "kernel": tuned.recipe(&problem.assignment(values)),
        })
    });
    json!({
        "problem": problem.plan.name,
        "device": problem.plan.provenance.device,
        "objective": problem.plan.objective,
        "verified": problem.plan.verified,
        "warnings": problem.warnings().collect::<Vec<_>>(),
        "best": best,
        "default": default_finalist(problem).map(finalist),
        "spent": Spending::new(&outcome.results, problem),
        "stopped": outcome.stopped,
        "folder": folder.to_string_lossy(),
    })
}
