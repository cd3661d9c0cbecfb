//! The winners of a problem with many sizes, and the few variants that serve them all.

use itertools::Itertools;
use tunelab_records::journal::ProblemResults;
use tunelab_records::score::{PORTFOLIO_COUNTS, Portfolio};
use tunelab_space::describe;

use super::block::PageBlock;
use super::caveats::caveats;
use crate::study::Study;
use crate::table::{ReportTable, row};
use crate::words::counted;

/// A problem with its portfolios.
struct Served<'a> {
    problem: &'a ProblemResults,
    fewest: Portfolio<'a>,
    smaller: [Portfolio<'a>; 4],
}

/// In a comparison, they draw on the runs of all strategies.
pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let problems = study.problems.iter().map(|problem| problem.results);
    let served = problems
        .filter(|problem| problem.plan.has_many_sizes())
        .map(|problem| {
            let standings = study.results.standings(problem);
            Served {
                problem,
                fewest: standings.fewest_within(problem.plan.loss()),
                smaller: PORTFOLIO_COUNTS.map(|count| standings.best_of(count)),
            }
        });
    let served = served.collect_vec();
    if served.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![PageBlock::Verdict(
        served.iter().map(|each| verdict(study, each)).join(" "),
    )];
    blocks.extend(
        [smaller(&served), members(&served), winners(study, &served)].map(PageBlock::Table),
    );
    if study.results.plan().is_tuning {
        blocks.push(PageBlock::Caveats(caveats(study)));
    }
    blocks
}

fn verdict(
    study: &Study,
    Served {
        problem, fewest, ..
    }: &Served<'_>,
) -> String {
    let winners = problem
        .parts
        .iter()
        .filter_map(|part| study.results.winner(part))
        .collect_vec();
    format!(
        "{} has a winner at {} of {}, from {}. Every winner is matched within {:.1}% by a portfolio of {}.",
        problem.plan.name,
        winners.len(),
        counted(problem.parts.len(), "size"),
        counted(
            winners.iter().map(|(values, _)| values).unique().count(),
            "distinct variant"
        ),
        100.0 * problem.plan.loss(),
        counted(fewest.members.len(), "variant"),
    )
}

fn winners(study: &Study, served: &[Served<'_>]) -> ReportTable {
    let mut rows = Vec::new();
    for Served {
        problem, fewest, ..
    } in served
    {
        for (place, (size, part)) in problem.plan.sizes.iter().zip(&problem.parts).enumerate() {
            let winner = study.results.winner(part);
            let note = match winner {
                None => "no variant works",
                Some(_) if study.results.caution(part).is_some() => "unconfirmed",
                Some(_) => "",
            };
            let member = fewest
                .members
                .iter()
                .position(|(_, sizes)| sizes.contains(&place));
            rows.push(row![
                problem.plan.name.clone(),
                describe(&size.values),
                size.weight,
                winner.map(|(_, value)| value),
                winner.map(|(values, _)| describe(&part.assignment(values))),
                member.map(|member| member + 1),
                note
            ]);
        }
    }
    let headings = [
        "Problem",
        "Size",
        "Weight",
        "Result",
        "Winner",
        "Served by",
        "Note",
    ];
    ReportTable::new(
        "sizes",
        "The winner at each size, and the variant of the portfolio that serves it.",
        headings,
        rows,
    )
}

fn members(served: &[Served<'_>]) -> ReportTable {
    let mut rows = Vec::new();
    for Served {
        problem, fewest, ..
    } in served
    {
        for (number, (values, sizes)) in fewest.members.iter().enumerate() {
            let sizes = sizes
                .iter()
                .map(|&size| problem.plan.sizes[size].values.values().join("×"))
                .join(", ");
            rows.push(row![
                problem.plan.name.clone(),
                number + 1,
                describe(&problem.assignment(values)),
                sizes
            ]);
        }
    }
    let caption =
        "The portfolio: the fewest variants that come within the chosen loss of every winner.";
    ReportTable::new(
        "portfolio",
        caption,
        ["Problem", "Variant", "Configuration", "Sizes"],
        rows,
    )
}

fn smaller(served: &[Served<'_>]) -> ReportTable {
    let mut rows = Vec::new();
    for Served {
        problem, smaller, ..
    } in served
    {
        for (count, portfolio) in PORTFOLIO_COUNTS.into_iter().zip(smaller) {
            rows.push(row![
                problem.plan.name.clone(),
                count,
                portfolio.mean,
                portfolio.worst
            ]);
        }
    }
    let caption = "What a few variants reach, where each size's winner has 1. They are chosen for their weighted mean, and so can differ from the portfolio.";
    ReportTable::new(
        "portfolio-counts",
        caption,
        ["Problem", "Variants", "Mean", "Worst size"],
        rows,
    )
}
