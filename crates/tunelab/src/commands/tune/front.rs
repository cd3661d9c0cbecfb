//! The result of a tuning with several objectives, as text and as JSON.

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde_json::json;
use tunelab_eval::Problem;
use tunelab_records::journal::{Estimate, FrontMember, ProblemResults};
use tunelab_report::number;
use tunelab_space::describe;

use crate::output::{columns, quantity};

/// A row for each member.
pub(super) fn as_table(problem: &ProblemResults, front: &[FrontMember<'_>]) -> String {
    let goals = problem.plan.objective.goals().iter();
    let headings = goals.map(|goal| goal.name().to_owned());
    let mut rows = vec![headings.chain(["configuration".to_owned()]).collect_vec()];
    for member in front {
        let configuration = describe(&problem.assignment(member.values));
        rows.push(
            member
                .goals
                .iter()
                .map(with_margin)
                .chain([configuration])
                .collect(),
        );
    }
    columns(rows)
}

fn with_margin(estimate: &Estimate) -> String {
    match estimate.interval {
        Some((low, high)) if high > low => {
            format!("{} ± {}", number(estimate.mean), number((high - low) / 2.0))
        }
        _ => number(estimate.mean),
    }
}

/// How many members there are, and where their results come from.
pub(super) fn summary(front: &[FrontMember<'_>]) -> String {
    let is_fresh = front
        .iter()
        .any(|member| member.goals[0].interval.is_some());
    let origin = if is_fresh {
        "measured afresh, with 95% intervals"
    } else {
        "as the search found them"
    };
    format!("{} of the configurations, {origin}", front.len())
}

pub(super) fn describe_member(problem: &ProblemResults, member: &FrontMember<'_>) -> String {
    let goals = izip!(&member.goals, problem.plan.objective.goals());
    let results = goals
        .map(|(estimate, goal)| quantity(estimate.mean, goal))
        .join(", ");
    format!(
        "{} ({results})",
        describe(&problem.assignment(member.values))
    )
}

pub(super) fn as_json(
    tuned: &Problem,
    problem: &ProblemResults,
    member: &FrontMember<'_>,
) -> serde_json::Value {
    let names = problem
        .plan
        .objective
        .goals()
        .iter()
        .map(|goal| goal.name());
    let goals: IndexMap<_, _> = names.zip(&member.goals).collect();
    let configuration = problem.assignment(member.values);
    let means: IndexMap<_, _> = goals.iter().map(|(name, it)| (name, it.mean)).collect();
    let intervals: IndexMap<_, _> = goals.iter().map(|(name, it)| (name, it.interval)).collect();
    json!({
        "configuration": configuration,
        "objectives": means,
        "intervals": intervals,
        "kernel": tuned.recipe(&configuration),
    })
}
