//! The result of a tuning, as text and as JSON.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use serde_json::json;
use tunelab_eval::Outcome;
use tunelab_records::Objective;
use tunelab_records::journal::{Finalist, ProblemResults};
use tunelab_report::internal::number;
use tunelab_space::describe;

use crate::output::{columns, describe_problem, quantity};
use crate::runner::spending::Spending;

/// How many times better the winner is than the default. A ratio means nothing unless both are positive.
fn gain(problem: &ProblemResults) -> Option<f64> {
    let (winner, default) = (
        problem.finalists.first()?,
        problem
            .finalists
            .iter()
            .find(|finalist| finalist.is_default)?,
    );
    let is_minimised = matches!(problem.plan.objective, Objective::Minimise(_));
    let ratio = if is_minimised {
        default.mean / winner.mean
    } else {
        winner.mean / default.mean
    };
    (winner.mean > 0.0 && default.mean > 0.0).then_some(ratio)
}

fn ties(problem: &ProblemResults) -> impl Iterator<Item = &Finalist> {
    problem
        .finalists
        .iter()
        .skip(1)
        .filter(|finalist| finalist.tied)
}

pub(super) fn write_text(
    outcome: &Outcome,
    problem: &ProblemResults,
    output: &mut dyn Write,
) -> io::Result<()> {
    let objective = &problem.plan.objective;
    let values = |values| describe(&problem.assignment(values));
    let mut lines = vec![["problem".to_owned(), describe_problem(&problem.plan)]];
    let mut add = |heading: &str, text| lines.push([heading.to_owned(), text]);
    add("objective", objective.to_string());
    if let Some(winner) = problem.finalists.first() {
        let (low, high, rounds) = (
            number(winner.interval.0),
            number(winner.interval.1),
            winner.rounds.len(),
        );
        add("best", values(&winner.values));
        add(
            "",
            format!(
                "{} (95% interval {low} to {high}, from {rounds} fresh rounds)",
                quantity(winner.mean, objective)
            ),
        );
    } else if let Some((best, value)) = outcome.results.winner(problem) {
        add(
            if outcome.stopped {
                "best so far"
            } else {
                "best"
            },
            values(best),
        );
        add("", quantity(value, objective));
    }
    ties(problem).for_each(|tie| {
        add(
            "tied with",
            format!(
                "{} ({})",
                values(&tie.values),
                quantity(tie.mean, objective)
            ),
        )
    });
    if let Some(default) = problem
        .finalists
        .iter()
        .find(|finalist| finalist.is_default)
    {
        let gain = gain(problem).map_or(String::new(), |gain| format!("; the gain is {gain:.2}×"));
        add(
            "default",
            format!(
                "{} ({}){gain}",
                values(&default.values),
                quantity(default.mean, objective)
            ),
        );
    }
    if let strategies @ [_, _, ..] = &outcome.results.plan().strategies[..] {
        let labels = strategies.iter().map(|strategy| &strategy.label).join(", ");
        add(
            "strategies",
            format!("{labels}; this folder pools their evaluations"),
        );
    }
    lines.extend(Spending::new(&outcome.results, problem).lines());
    writeln!(output, "{}", columns(lines))
}

pub(super) fn as_json(
    outcome: &Outcome,
    problem: &ProblemResults,
    folder: &Path,
) -> serde_json::Value {
    let finalist = |finalist: &Finalist| {
        let configuration = problem.assignment(&finalist.values);
        json!({ "configuration": configuration, "objective": finalist.mean, "interval": finalist.interval })
    };
    let best = outcome.results.winner(problem).map(|(values, objective)| {
        json!({
            "configuration": problem.assignment(values),
            "objective": objective,
            "interval": problem.finalists.first().map(|winner| winner.interval),
            "ties": ties(problem).map(finalist).collect::<Vec<_>>(),
            "gain": gain(problem),
        })
    });
    json!({
        "problem": problem.plan.name,
        "device": problem.plan.provenance.device,
        "objective": problem.plan.objective,
        "verified": problem.plan.verified,
        "warnings": problem.plan.warnings,
        "best": best,
        "default": problem.finalists.iter().find(|finalist| finalist.is_default).map(finalist),
        "spent": Spending::new(&outcome.results, problem),
        "stopped": outcome.stopped,
        "folder": folder.to_string_lossy(),
    })
}
