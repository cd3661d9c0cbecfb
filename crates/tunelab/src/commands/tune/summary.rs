//! The result of a tuning as text.

use itertools::{Itertools, izip};
use tunelab_records::Objective;
use tunelab_records::journal::{Results, UNCONFIRMED};
use tunelab_report::{number, quantity};
use tunelab_space::describe;
use tunelab_tasks::{Best, Measured, Member, Summary, Winner};

use crate::output::{HeadedLines, columns, describe_problem};
use crate::sizes::sizes_as_text;
use crate::summaries::{add_set_aside, add_spending};

pub(super) fn as_text(summary: &Summary, results: &Results) -> String {
    let mut lines = HeadedLines::default();
    let plan = results.plan();
    let is_replayed = plan.problems.iter().all(|problem| problem.replayed);
    for problem in &plan.problems {
        lines.add("problem", describe_problem(problem, summary.checked));
    }
    lines.add("objective", &summary.objective);
    if let Some(front) = &summary.front {
        lines.add("front", describe_front(front));
    }
    match &summary.best {
        Some(Best::Winner(winner)) => add_winner(&mut lines, summary, winner, is_replayed),
        Some(Best::Picked(member)) => {
            lines.add("picked", describe_member(member, &summary.objective))
        }
        None => {}
    }
    add_set_aside(&mut lines, &summary.set_aside, &summary.objective);
    if plan.strategies.len() > 1 {
        let labels = plan
            .strategies
            .iter()
            .map(|strategy| &strategy.label)
            .join(", ");
        lines.add(
            "strategies",
            format!("{labels}; this folder pools their evaluations"),
        );
    }
    add_spending(&mut lines, &summary.spent, is_replayed);
    match &summary.front {
        Some(front) if !front.is_empty() => {
            format!("{lines}\n\n{}", front_table(front, &summary.objective))
        }
        _ => match &summary.sizes {
            Some(sizes) => format!("{lines}\n\n{}", sizes_as_text(sizes, &summary.objective)),
            None => lines.to_string(),
        },
    }
}

fn add_winner(lines: &mut HeadedLines, summary: &Summary, winner: &Winner, is_replayed: bool) {
    let objective = &summary.objective;
    let heading = if summary.stopped {
        "best so far"
    } else {
        "best"
    };
    lines.add(heading, describe(&winner.configuration));
    let mut result = winner
        .objective
        .map(|value| quantity(value, objective))
        .unwrap_or_default();
    if let Some((low, high)) = winner.interval {
        let (low, high, rounds) = (number(low), number(high), winner.rounds);
        result += &format!(" (95% interval {low} to {high}, from {rounds} fresh rounds)");
    }
    lines.add("", result);
    let metrics = |between: &'static str| {
        let metrics = winner.metrics.iter();
        metrics.map(move |(name, value)| format!("{name}{between}{}", amount(*value)))
    };
    if is_replayed {
        let cells = metrics("=").chain([winner.remarks.clone()]).join(" ");
        lines.add_unless_empty("its row has", cells.trim());
    } else {
        lines.add_unless_empty("metrics", &metrics(" ").join(", "));
    }
    if !summary.confirmed {
        lines.add("", UNCONFIRMED);
    }
    let describe_finalist = |finalist: &Measured| {
        format!(
            "{} ({})",
            describe(&finalist.configuration),
            quantity(finalist.objective, objective)
        )
    };
    for tie in &winner.ties {
        lines.add("tied with", describe_finalist(tie));
    }
    if let Some(default) = &summary.default {
        let gain = winner.gain.map(|gain| format!("; the gain is {gain:.2}×"));
        lines.add(
            "default",
            describe_finalist(default) + &gain.unwrap_or_default(),
        );
    }
}

/// A count is given in full.
fn amount(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e9 {
        value.to_string()
    } else {
        number(value)
    }
}

/// How many members there are, and where their results come from.
fn describe_front(front: &[Member]) -> String {
    let is_fresh = front.iter().any(|member| member.intervals[0].is_some());
    let origin = if is_fresh {
        "measured afresh, with 95% intervals"
    } else {
        "as the search found them"
    };
    format!("{} of the configurations, {origin}", front.len())
}

fn describe_member(member: &Member, objective: &Objective) -> String {
    let goals = izip!(member.objectives.values(), objective.goals());
    let results = goals.map(|(mean, goal)| quantity(*mean, goal)).join(", ");
    format!("{} ({results})", describe(&member.configuration))
}

fn front_table(front: &[Member], objective: &Objective) -> String {
    let headings = objective.goals().iter().map(|goal| goal.name().to_owned());
    let mut rows = vec![headings.chain(["configuration".to_owned()]).collect_vec()];
    for member in front {
        let results = izip!(member.objectives.values(), member.intervals.values()).map(
            |(&mean, interval)| match *interval {
                Some((low, high)) if high > low => {
                    format!("{} ± {}", number(mean), number((high - low) / 2.0))
                }
                _ => number(mean),
            },
        );
        rows.push(results.chain([describe(&member.configuration)]).collect());
    }
    columns(rows)
}
