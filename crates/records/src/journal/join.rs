//! Puts the strategies of several result folders side by side, on the problems that they share.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::agreement::{problem_difference, strategy_difference};
use super::plan::{Plan, StrategyPlan};
use super::problem_results::ProblemResults;
use super::record::{Record, RunKey};
use super::results::Results;
use crate::error::RecordError;

/// Why result folders cannot be reported on together.
#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    /// One of them cannot be read.
    #[error(transparent)]
    Unreadable(#[from] RecordError),
    /// Their results are not comparable.
    #[error("the folders cannot be joined: {0}")]
    Incomparable(String),
}

struct Part<'a> {
    folder: &'a Path,
    results: Results,
}

/// The results of all `folders` as if one experiment had made them. Nothing is written.
pub fn join(folders: &[PathBuf]) -> Result<Results, JoinError> {
    let mut parts = Vec::new();
    for folder in folders {
        let results = Results::read(folder)?;
        parts.push(Part { folder, results });
    }
    join_parts(&parts).map_err(JoinError::Incomparable)
}

fn join_parts(parts: &[Part]) -> Result<Results, String> {
    for part in parts {
        check_kind(part)?;
    }
    let first = parts.first().ok_or("there are none")?;
    let mut plan = first.results.plan().clone();
    let mut names = parts.iter().map(|part| &part.results.plan().name);
    plan.name = names.join(" + ");
    plan.source_hash.clear();
    keep_shared_problems(&mut plan, parts)?;
    let owners = gather_strategies(&mut plan, parts)?;
    note_origins(&mut plan, parts);

    let mut joined = Results::default();
    joined.apply(Record::Plan(Box::new(plan.clone())))?;
    for problem in &plan.problems {
        let name = &problem.name;
        let versions = parts.iter().filter_map(|part| part.results.problem(name));
        if let Some(recorded) = versions.clone().find(|known| !known.rows.is_empty())
            && problem.replayed
        {
            joined.apply(Record::Table(name.clone(), recorded.rows.clone()))?;
        }
        for doubt in versions.flat_map(ProblemResults::warnings) {
            joined.apply(Record::Doubted(name.clone(), doubt.clone()))?;
        }
        for (strategy, owner) in plan.strategies.iter().zip(&owners) {
            copy_runs(&mut joined, owner, name, &strategy.label)?;
        }
    }
    Ok(joined)
}

fn check_kind(part: &Part) -> Result<(), String> {
    let folder = part.folder.display();
    let plan = part.results.plan();
    if plan.is_tuning {
        return Err(format!("{folder} holds a tuning, not a comparison"));
    }
    match plan.shard {
        Some(shard) => Err(format!(
            "{folder} holds only shard {shard}; `tunelab merge` joins shards"
        )),
        None => Ok(()),
    }
}

fn has_problem(part: &Part, name: &str) -> bool {
    let problems = &part.results.plan().problems;
    problems.iter().any(|problem| problem.name == name)
}

fn keep_shared_problems(plan: &mut Plan, parts: &[Part]) -> Result<(), String> {
    let is_shared = |name: &str| parts.iter().all(|part| has_problem(part, name));
    let names = |part: &Part| {
        let problems = &part.results.plan().problems;
        problems.iter().map(|it| it.name.clone()).collect_vec()
    };
    plan.problems.retain(|problem| is_shared(&problem.name));
    if plan.problems.is_empty() {
        let listing =
            |part: &Part| format!("{} has {}", part.folder.display(), names(part).join(", "));
        let listings = parts.iter().map(listing).join("; ");
        return Err(format!("they share no problem: {listings}"));
    }
    for problem in &mut plan.problems {
        for (one, other) in parts.iter().tuple_combinations() {
            check_same_problem(&problem.name, one, other)?;
        }
        let versions = parts
            .iter()
            .filter_map(|part| part.results.problem(&problem.name));
        let tags = versions.flat_map(|known| &known.plan.tags).unique();
        problem.tags = tags.cloned().collect();
    }
    let all = parts.iter().flat_map(names).unique();
    let left_out = all.filter(|name| !is_shared(name)).join(", ");
    if !left_out.is_empty() {
        let note = format!("Left out, because not every folder has them: {left_out}.");
        plan.notes.push(note);
    }
    Ok(())
}

fn check_same_problem(name: &str, one: &Part, other: &Part) -> Result<(), String> {
    let both = one.results.problem(name).zip(other.results.problem(name));
    match both.and_then(|(first, second)| problem_difference(first, second)) {
        Some(difference) => Err(format!(
            "problem `{name}` differs between {} and {} in {difference}",
            one.folder.display(),
            other.folder.display()
        )),
        None => Ok(()),
    }
}

/// Gives `plan` each label once, and returns the part that each one's runs come from.
fn gather_strategies<'a>(
    plan: &mut Plan,
    parts: &'a [Part<'a>],
) -> Result<Vec<&'a Part<'a>>, String> {
    let repeats = parts.iter().map(|part| part.results.plan().repeats);
    plan.repeats = repeats.max().unwrap_or(0);
    plan.strategies.clear();
    let mut owners: Vec<&Part> = Vec::new();
    for part in parts {
        let own = part.results.plan();
        for strategy in &own.strategies {
            let mut known = plan.strategies.iter().zip(&owners);
            if let Some((twin, owner)) = known.find(|(known, _)| known.label == strategy.label) {
                let note = note_on_twins(twin, owner, strategy, part)?;
                plan.notes.push(note);
                continue;
            }
            let mut strategy = strategy.clone();
            if own.repeats < plan.repeats {
                strategy.repeats = Some(own.repeats);
            }
            // Under another seed of the experiment, a group's runs have nothing in common.
            if own.seed != plan.seed {
                strategy.seed_group = format!("{} (seed {})", strategy.seed_key(), own.seed);
            }
            plan.strategies.push(strategy);
            owners.push(part);
        }
    }
    let mut shown = plan.strategies.iter().map(StrategyPlan::shown).duplicates();
    match shown.next() {
        Some(name) => Err(format!(
            "two strategies would be shown as `{name}`; change the `display` of one, and run its file again"
        )),
        None => Ok(owners),
    }
}

/// What to say about a label that two folders have, unless it means two things.
fn note_on_twins(
    kept: &StrategyPlan,
    owner: &Part,
    twin: &StrategyPlan,
    other: &Part,
) -> Result<String, String> {
    let label = &kept.label;
    let first = owner.folder.display();
    let second = other.folder.display();
    match strategy_difference(kept, twin) {
        Some(difference) => Err(format!(
            "strategy `{label}` differs between {first} and {second} in {difference}; give each a `label` of its own"
        )),
        None => Ok(format!(
            "{label} is also in {second}; only its runs in {first} count."
        )),
    }
}

/// Adds what the later parts' plans say, and what a reader must know about their being apart.
fn note_origins(plan: &mut Plan, parts: &[Part]) {
    for part in &parts[1..] {
        let own = part.results.plan();
        plan.mixtures.extend(own.mixtures.iter().cloned());
        plan.notes.extend(own.notes.iter().cloned());
        if plan.focus.is_empty() {
            plan.focus = own.focus.clone();
        }
        for (label, colour) in &own.figures.colours {
            let colours = &mut plan.figures.colours;
            colours.entry(label.clone()).or_insert(colour.clone());
        }
    }
    let origin = |part: &Part| {
        format!(
            "{} (seed {})",
            part.folder.display(),
            part.results.plan().seed
        )
    };
    let origins = parts.iter().map(origin).join(", ");
    plan.notes.push(format!("Joined from {origins}."));
    let mut processors = parts.iter().map(|part| &part.results.plan().processor);
    if !processors.all_equal() {
        let note = "The folders were made on different processors, so the strategies' own times do not compare.";
        plan.notes.push(note.to_owned());
    }
    if plan.problems.iter().any(|problem| !problem.replayed) {
        let note = "The folders' live runs did not take turns, so a device that drifted favours one folder.";
        plan.notes.push(note.to_owned());
    }
}

fn copy_runs(joined: &mut Results, owner: &Part, problem: &str, label: &str) -> Result<(), String> {
    let Some(known) = owner.results.problem(problem) else {
        return Ok(());
    };
    for repeat in 0..owner.results.plan().repeats {
        for record in known.records_of(RunKey::new(problem, label, repeat)) {
            joined.apply(record)?;
        }
    }
    Ok(())
}
