//! The winners of a problem with many sizes, as text.

use itertools::Itertools;
use tunelab_records::Objective;
use tunelab_report::quantity;
use tunelab_space::describe;
use tunelab_tasks::{SizeWinner, SizesOutcome};

use crate::output::columns;

pub(crate) fn sizes_as_text(outcome: &SizesOutcome, objective: &Objective) -> String {
    let members = &outcome.portfolio.variants;
    let is_any_confirmed = outcome.sizes.iter().any(|winner| winner.confirmed);
    let winner_row = |winner: &SizeWinner| {
        let member = members
            .iter()
            .position(|member| member.sizes.contains(&winner.size));
        let best = match &winner.configuration {
            Some(values) if winner.confirmed || !is_any_confirmed => describe(values),
            Some(values) => format!("{} (unconfirmed)", describe(values)),
            None => "no variant works".to_owned(),
        };
        let result = winner.objective.map(|value| quantity(value, objective));
        vec![
            describe(&winner.size),
            result.unwrap_or_default(),
            best,
            member
                .map(|place| (place + 1).to_string())
                .unwrap_or_default(),
        ]
    };
    let heading = if is_any_confirmed {
        "winner"
    } else {
        "winner (unconfirmed)"
    };
    let member_rows = members.iter().zip(1..).map(|(member, number)| {
        vec![
            number.to_string(),
            member.sizes.len().to_string(),
            describe(&member.configuration),
        ]
    });
    let smaller = outcome
        .portfolios
        .iter()
        .dedup_by(|one, next| one.variants.len() == next.variants.len());
    let smaller_rows = smaller.map(|it| {
        vec![
            it.variants.len().to_string(),
            percent(it.mean),
            percent(it.worst),
        ]
    });
    [
        table(
            &["size", objective.name(), heading, "served by variant"],
            outcome.sizes.iter().map(winner_row),
        ),
        format!(
            "The fewest variants that come within {} of every winner:\n{}",
            percent(outcome.loss),
            table(&["variant", "sizes", "configuration"], member_rows)
        ),
        format!(
            "The speed if you ship only a few variants, where each size's own winner is 100%:\n{}",
            table(&["variants", "mean", "worst size"], smaller_rows)
        ),
    ]
    .join("\n\n")
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|&heading| heading.to_owned()).collect();
    columns([headings].into_iter().chain(rows).collect_vec())
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
