//! What a reader must know before trusting the figures.

use itertools::Itertools;
use tunelab_records::journal::{Check, End, Run};

use super::shortened;
use crate::study::{StudiedProblem, Study};
use crate::words::{capitalised, counted, listed, printable};

/// With fewer runs than this of a strategy on a problem, no winner is named.
pub(super) const TOO_FEW_RUNS: usize = 5;

/// With fewer runs than this, intervals tend to be too narrow.
const FEW_RUNS: usize = 20;

/// The most letters of a line of a failure's cause that a sentence quotes.
const QUOTED: usize = 200;

/// Something to say about the problems that it applies to.
struct Mark {
    applies: fn(&StudiedProblem) -> bool,
    text: &'static str,
}

const MARKS: [Mark; 8] = [
    Mark {
        applies: |problem| problem.results.plan.provenance.synthetic,
        text: "Synthetic data, modelled and not measured",
    },
    Mark {
        applies: |problem| problem.results.plan.provenance.partial,
        text: "Partial data, so the best recorded configuration may not be the optimum",
    },
    Mark {
        applies: |problem| problem.results.check() == Check::Nothing,
        text: "Outputs were not verified, so a fast configuration may be wrong",
    },
    Mark {
        applies: |problem| problem.results.check() == Check::VariantsAgree,
        text: "Variants agree with each other, but there is no reference, so a mistake that all share goes unnoticed",
    },
    Mark {
        applies: |problem| problem.results.plan.has_noise(),
        text: "Noisy replay, scored by the true value of what seemed best; calculated random search sees no noise",
    },
    Mark {
        applies: |problem| problem.results.plan.charges_strategy_time,
        text: "The strategies' own time is on the clock, so results depend on the computer",
    },
    Mark {
        applies: |problem| problem.results.plan.budget.target.is_some(),
        text: "Runs stop at a target and hold their value from there",
    },
    Mark {
        applies: |problem| problem.gauge.is_none() && !problem.results.rows.is_empty(),
        text: "No configuration works, or meets the requirements",
    },
];

/// Marks that matter only where strategies are scored.
const SCORE_MARKS: [Mark; 4] = [
    Mark {
        applies: |problem| problem.has_front(),
        text: "Problems with several objectives are ranked apart from any others, by the fraction of the front's \
               hypervolume (each objective is scaled so that the front spans 0 to 1, and the reference point is at 1.1)",
    },
    Mark {
        applies: separates_none,
        text: "No two strategies differ significantly on these problems",
    },
    Mark {
        applies: |problem| !problem.results.plan.replayed,
        text: "Measured live, so scores refer to the best known value, not the optimum",
    },
    Mark {
        applies: |problem| problem.is_scaled_by_range(),
        text: "The objective is not always positive, so scores are the fraction of the range from worst to best",
    },
];

fn separates_none(problem: &StudiedProblem) -> bool {
    let mut runs = problem.entries.iter().map(|entry| entry.runs.len());
    let has_enough = problem.started() > 1 && runs.all(|count| count == 0 || count >= TOO_FEW_RUNS);
    has_enough && !problem.duels().iter().any(|duel| duel.is_decided())
}

/// Strategies that were not all given the same to learn from are no fair match.
fn own_priors(study: &Study) -> Option<String> {
    let priors = |strategy: usize| &study.strategies[strategy].plan.priors;
    if (0..study.started).map(priors).all_equal() {
        return None;
    }
    let own = (0..study.started).filter(|&strategy| priors(strategy).is_some());
    let names = listed(own.map(|strategy| study.name(strategy)));
    Some(format!(
        "Not all strategies had the same priors; these had a `prior` of their own: {names}."
    ))
}

fn scalarised(study: &Study) -> Option<String> {
    let is_scalarised = |&strategy: &usize| study.strategies[strategy].plan.is_scalarised;
    let strategies = (0..study.started).filter(is_scalarised);
    let names = listed(strategies.map(|strategy| study.name(strategy)));
    let applies = !names.is_empty() && study.problems.iter().any(StudiedProblem::has_front);
    applies.then(|| {
        format!("These strategies handle only one objective, so they minimise the sum of the objectives' logarithms: {names}.")
    })
}

pub(crate) fn caveats(study: &Study) -> Vec<String> {
    let is_comparison = !study.results.plan().is_tuning;
    let plans = || study.problems.iter().map(|problem| &problem.results.plan);
    let mut caveats = Vec::new();
    let warnings = study
        .problems
        .iter()
        .flat_map(|problem| problem.results.warnings());
    for warning in warnings.unique() {
        caveats.push(format!("Warning: {warning}."));
    }
    caveats.extend(study.results.plan().notes.iter().unique().cloned());
    caveats.extend(shortened::caveats(study));
    caveats.extend(gaps(study));
    caveats.extend((0..study.started).filter_map(|strategy| early_ends(study, strategy)));
    if is_comparison && let Some(few) = few_runs(study) {
        caveats.push(few);
    }
    caveats.extend(marked(study, &MARKS));
    caveats.extend(scalarised(study));
    if is_comparison {
        caveats.extend(marked(study, &SCORE_MARKS));
        caveats.extend(own_priors(study));
    }
    for credit in plans().map(|plan| plan.provenance.credit.trim()).unique() {
        if !credit.is_empty() {
            caveats.push(format!("Data: {credit}"));
        }
    }
    caveats.iter().map(|text| printable(text)).collect()
}

/// A sentence for each of the marks that applies to any problem.
fn marked(study: &Study, marks: &[Mark]) -> Vec<String> {
    let mut sentences = Vec::new();
    for Mark { applies, text } in marks {
        let problems = study.problems.iter().filter(|problem| applies(problem));
        let names = listed(problems.map(StudiedProblem::name));
        if !names.is_empty() {
            sentences.push(format!("{text}: {names}."));
        }
    }
    sentences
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
    for mixture in &study.results.plan().mixtures {
        gaps.push(capitalised(mixture) + ".");
    }
    let mut missing = 0;
    let mut places = Vec::new();
    for problem in &study.problems {
        for (strategy, entry) in problem.entries.iter().enumerate() {
            if entry.missing > 0 {
                missing += entry.missing;
                let label = study.name(strategy);
                places.push(format!(
                    "{} of {label} on {}",
                    entry.missing,
                    problem.name()
                ));
            }
        }
    }
    if missing > 0 {
        let total = counted(missing, "run");
        gaps.push(format!(
            "Unfinished, with {total} missing: {}.",
            listed(places)
        ));
    }
    let common = study.common().map(StudiedProblem::name).collect_vec();
    if !common.is_empty() && common.len() < study.alike().count() {
        let left_out = study
            .alike()
            .map(StudiedProblem::name)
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

/// Why a strategy's runs ended early, most common cause first, if any did.
fn early_ends(study: &Study, strategy: usize) -> Option<String> {
    let causes = study
        .problems
        .iter()
        .flat_map(|problem| &problem.entries[strategy].runs)
        .filter_map(|run| early_end(run))
        .map(|cause| gist(&cause))
        .sorted()
        .dedup_with_count()
        .sorted_by_key(|(count, _)| std::cmp::Reverse(*count));
    let causes = listed(causes.map(|(count, cause)| format!("{count} {cause}")));
    if causes.is_empty() {
        return None;
    }
    let label = study.name(strategy);
    let total = counted(study.runs_of(strategy), "run");
    Some(format!(
        "{label}, of {total} (each counts with its last value): {causes}."
    ))
}
