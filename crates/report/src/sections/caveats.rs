//! What a reader must know before trusting the figures.

use itertools::Itertools;
use tunelab_records::journal::{End, Run};

use crate::study::{Problem, Scale, Study};
use crate::words::{capitalised, counted, listed, printable};

/// With fewer runs than this of a strategy on a problem, no winner is named.
pub(super) const TOO_FEW_RUNS: usize = 5;

/// With fewer runs than this, intervals tend to be too narrow.
const FEW_RUNS: usize = 20;

/// The most letters of a line of a failure's cause that a sentence quotes.
const QUOTED: usize = 200;

type Mark = (fn(&Problem) -> bool, &'static str);

const MARKS: [Mark; 7] = [
    (
        |problem| problem.results.plan.provenance.synthetic,
        "Synthetic data, modelled and not measured",
    ),
    (
        |problem| problem.results.plan.provenance.partial,
        "Partial data, so the best recorded configuration may not be the optimum",
    ),
    (
        |problem| !problem.results.plan.replayed && !problem.results.plan.verified,
        "Outputs were not verified, so a fast configuration may be wrong",
    ),
    (
        |problem| problem.results.plan.noisy,
        "Noisy replay, scored by the true value of what seemed best; calculated random search sees no noise",
    ),
    (
        |problem| problem.results.plan.charges_strategy_time,
        "The strategies' own time is on the clock, so results depend on the computer",
    ),
    (
        |problem| problem.results.plan.budget.target.is_some(),
        "Runs stop at a target and hold their value from there",
    ),
    (
        |problem| problem.scale.is_none() && !problem.results.rows.is_empty(),
        "No configuration works",
    ),
];

/// Marks that matter only where strategies are scored.
const SCORE_MARKS: [Mark; 2] = [
    (
        |problem| !problem.results.plan.replayed,
        "Measured live, so scores refer to the best known value, not the optimum",
    ),
    (
        |problem| matches!(problem.scale, Some(Scale::Range { .. })),
        "The objective is not always positive, so scores are the fraction of the range from worst to best",
    ),
];

pub(crate) fn caveats(study: &Study) -> Vec<String> {
    let is_comparison = !study.results.plan().is_tuning;
    let marks = MARKS
        .iter()
        .chain(SCORE_MARKS.iter().filter(|_| is_comparison))
        .filter_map(|(applies, text)| {
            let names = listed(
                study
                    .problems
                    .iter()
                    .filter(|problem| applies(problem))
                    .map(Problem::name),
            );
            (!names.is_empty()).then(|| format!("{text}: {names}."))
        });
    let credits = study
        .problems
        .iter()
        .map(|problem| problem.results.plan.provenance.credit.trim());
    let credits = credits
        .filter(|credit| !credit.is_empty())
        .unique()
        .map(|credit| format!("Data: {credit}"));
    let few = few_runs(study).filter(|_| is_comparison);
    let warnings = study
        .problems
        .iter()
        .flat_map(|problem| &problem.results.plan.warnings)
        .unique();
    let warnings = warnings.map(|warning| format!("Warning: {warning}."));
    let all = warnings
        .chain(gaps(study))
        .chain(early_ends(study))
        .chain(few)
        .chain(marks)
        .chain(credits);
    all.map(|text| printable(&text)).collect()
}

fn few_runs(study: &Study) -> Option<String> {
    let fewest = study.fewest_runs();
    let consequence = match fewest {
        0 | FEW_RUNS.. => return None,
        1..TOO_FEW_RUNS => "too few to conclude anything",
        _ => "so tests are weak and intervals may be too narrow",
    };
    Some(format!(
        "Only {} of a strategy on a problem, {consequence}; use {FEW_RUNS} or more.",
        counted(fewest, "repeat")
    ))
}

/// What the folder lacks.
fn gaps(study: &Study) -> Vec<String> {
    let mut gaps = Vec::new();
    if let Some(shard) = study.results.plan().shard {
        gaps.push(format!(
            "This folder holds only shard {shard}; `tunelab merge` joins the shards."
        ));
    }
    gaps.extend(
        study
            .results
            .plan()
            .mixtures
            .iter()
            .map(|mixture| capitalised(mixture) + "."),
    );
    let missing = itertools::iproduct!(&study.problems, 0..study.strategies.len())
        .map(|(problem, strategy)| {
            (
                problem.entries[strategy].missing,
                study.label(strategy),
                problem.name(),
            )
        })
        .filter(|(count, ..)| *count > 0)
        .collect_vec();
    if !missing.is_empty() {
        let total = counted(missing.iter().map(|(count, ..)| count).sum(), "run");
        let places = missing
            .iter()
            .map(|(count, label, problem)| format!("{count} of {label} on {problem}"));
        gaps.push(format!(
            "Unfinished, with {total} missing: {}.",
            listed(places)
        ));
    }
    let common = study.common().map(Problem::name).collect_vec();
    if (1..study.problems.len()).contains(&common.len()) {
        let left_out = study
            .problems
            .iter()
            .map(Problem::name)
            .filter(|name| !common.contains(name));
        gaps.push(format!(
            "Left out of the ranking, because a strategy has no run there: {}.",
            listed(left_out)
        ));
    }
    gaps
}

/// Why a run did not use its budget, unless there was nothing left for it to do.
pub(super) fn early_end(run: &Run) -> Option<String> {
    match run.ending.as_ref().map(|ending| &ending.end) {
        None => Some("unfinished".to_owned()),
        Some(End::Budget | End::Target | End::Exhausted) => None,
        Some(End::Done) => Some("stopped early by choice".to_owned()),
        Some(end) => Some(end.to_string()),
    }
}

/// The first line says what happened, and the last line of a program's traceback says why.
fn gist(cause: &str) -> String {
    let mut lines = cause.lines();
    let ends = [lines.next(), lines.next_back()].into_iter().flatten();
    ends.map(|line| format!("{:.QUOTED$}", line.trim()))
        .join(" … ")
}

fn early_ends(study: &Study) -> impl Iterator<Item = String> {
    (0..study.started).filter_map(|strategy| {
        let runs = study
            .problems
            .iter()
            .flat_map(|problem| &problem.entries[strategy].runs);
        let causes = runs
            .filter_map(|run| early_end(run))
            .map(|cause| gist(&cause));
        let causes = causes
            .sorted()
            .dedup_with_count()
            .sorted_by_key(|(count, _)| std::cmp::Reverse(*count));
        let causes = listed(causes.map(|(count, cause)| format!("{count} {cause}")));
        let (label, total) = (
            study.label(strategy),
            counted(study.runs_of(strategy), "run"),
        );
        (!causes.is_empty())
            .then(|| format!("{label}, of {total} (each counts with its last value): {causes}."))
    })
}
