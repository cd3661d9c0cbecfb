//! Joins the shards of an experiment into one result folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::mem::take;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::file::{FILE_NAME, Journal};
use super::plan::{Plan, Shard};
use super::record::{Record, RunKey};
use super::results::{ProblemResults, Results, Run};
use crate::error::{Cause, RecordError};

/// The most missing shards that are named.
const LISTED: usize = 100;

/// Why shards were not merged. Nothing has been changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// The output folder has results of its own.
    #[error("{} already holds results, which a merge never overwrites; choose another folder", .0.display())]
    Occupied(PathBuf),
    /// Everything that is wrong with the shards.
    #[error("the shards cannot be merged:{}", .0.iter().map(|fault| format!("\n  {fault}")).join(""))]
    Shards(Vec<ShardFault>),
    /// The merged journal cannot be written.
    #[error(transparent)]
    Record(#[from] RecordError),
}

/// What is wrong with a shard.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShardFault {
    /// Its journal cannot be read.
    #[error("damaged or absent: {0}")]
    Damaged(RecordError),
    /// The folder was not made with `--shard`.
    #[error("foreign: {} holds no shard", .0.display())]
    NotAShard(PathBuf),
    /// It belongs to another experiment, build or device than the first shard.
    #[error("foreign: {} differs from {} in {difference}", folder.display(), first.display())]
    Foreign {
        /// The shard that differs.
        folder: PathBuf,
        /// The shard that it was compared with.
        first: PathBuf,
        /// What differs.
        difference: String,
    },
    /// Two folders hold it.
    #[error("repeated: shard {} is both in {} and in {}", .0, .1.display(), .2.display())]
    Repeated(Shard, PathBuf, PathBuf),
    /// No folder holds these.
    #[error("missing: shard {}", .0.iter().join(", "))]
    Missing(Vec<Shard>),
    /// So many of its runs have not ended.
    #[error("unfinished: shard {} in {} lacks {} of its runs; run it again to resume it", .0, .1.display(), .2)]
    Unfinished(Shard, PathBuf, usize),
}

/// Joins all shards of one experiment into `out`, which must not hold results yet.
///
/// They are read one at a time, and may differ only in what the merged [`Plan::mixtures`] names.
pub fn merge(shards: &[PathBuf], out: &Path) -> Result<Results, MergeError> {
    let target = out.join(FILE_NAME);
    if target.exists() {
        return Err(MergeError::Occupied(out.to_owned()));
    }
    let unwritable = |error| Cause::Write(error).in_file(&target);
    let scratch = fs::create_dir_all(out)
        .and_then(|()| tempfile::tempdir_in(out))
        .map_err(unwritable)?;
    let journal = Journal::open(scratch.path())?;
    let mut merger = Merger {
        journal,
        first: None,
        seen: BTreeMap::new(),
        loose: BTreeMap::new(),
        faults: Vec::new(),
    };
    shards.iter().try_for_each(|folder| merger.add(folder))?;
    let merged = merger.finish()?;
    // The journal appears whole or not at all, and never in place of one that has appeared meanwhile.
    let finished =
        tempfile::TempPath::try_from_path(scratch.path().join(FILE_NAME)).map_err(unwritable)?;
    finished
        .persist_noclobber(&target)
        .map_err(|failure| unwritable(failure.error))?;
    Ok(merged)
}

struct Merger<'a> {
    journal: Journal,
    /// The first readable shard, with which the others must agree.
    first: Option<(&'a Path, Plan)>,
    seen: BTreeMap<usize, &'a Path>,
    /// The values that each loose fact has had.
    loose: BTreeMap<(usize, &'static str), BTreeSet<String>>,
    faults: Vec<ShardFault>,
}

impl<'a> Merger<'a> {
    fn add(&mut self, folder: &'a Path) -> Result<(), RecordError> {
        match self.admit(folder) {
            Ok(shard) => self.copy(&shard),
            Err(fault) => {
                self.faults.push(fault);
                Ok(())
            }
        }
    }

    fn admit(&mut self, folder: &'a Path) -> Result<Results, ShardFault> {
        let results = Results::read(folder).map_err(ShardFault::Damaged)?;
        let shard = results
            .plan()
            .shard
            .ok_or_else(|| ShardFault::NotAShard(folder.to_owned()))?;
        let (first, expected) = self
            .first
            .get_or_insert_with(|| (folder, results.plan().clone()));
        let other_table = results.problems().find(|problem| {
            let known = self
                .journal
                .results()
                .problem(&problem.plan.name)
                .filter(|known| !known.rows.is_empty());
            problem.plan.replayed
                && !problem.rows.is_empty()
                && known.is_some_and(|known| known.rows != problem.rows)
        });
        let difference = first_difference("", &comparable(results.plan()), &comparable(expected))
            .or_else(|| {
                other_table.map(|problem| format!("the recording of `{}`", problem.plan.name))
            });
        if let Some(difference) = difference {
            return Err(ShardFault::Foreign {
                folder: folder.to_owned(),
                first: first.to_owned(),
                difference,
            });
        }
        if let Some(earlier) = self.seen.insert(shard.index(), folder) {
            return Err(ShardFault::Repeated(
                shard,
                earlier.to_owned(),
                folder.to_owned(),
            ));
        }
        match results.unfinished_runs() {
            0 => Ok(results),
            count => Err(ShardFault::Unfinished(shard, folder.to_owned(), count)),
        }
    }

    fn copy(&mut self, shard: &Results) -> Result<(), RecordError> {
        let plan = shard.plan();
        if self.loose.is_empty() {
            self.journal.append(Record::Plan(Box::new(Plan {
                shard: None,
                ..plan.clone()
            })))?;
        }
        for (place, (kind, value)) in take_loose_facts(&mut plan.clone()).into_iter().enumerate() {
            self.loose.entry((place, kind)).or_default().insert(value);
        }
        let problems = shard.problems().collect_vec();
        for problem in problems
            .iter()
            .filter(|problem| problem.plan.replayed && !problem.rows.is_empty())
        {
            if self
                .journal
                .results()
                .problem(&problem.plan.name)
                .is_some_and(|known| known.rows.is_empty())
            {
                self.journal.append(Record::Table(
                    problem.plan.name.clone(),
                    problem.rows.clone(),
                ))?;
            }
        }
        for (problem, strategy, repeat) in plan.runs() {
            let (problem, label) = (problems[problem], &plan.strategies[strategy].label);
            if let Some(run) = problem.run(label, repeat) {
                self.copy_run(problem, RunKey::new(&problem.plan.name, label, repeat), run)?;
            }
        }
        Ok(())
    }

    fn copy_run(
        &mut self,
        problem: &ProblemResults,
        key: RunKey,
        run: &Run,
    ) -> Result<(), RecordError> {
        let ending = run.ending.clone().unwrap_or_default();
        if problem.plan.replayed {
            return self
                .journal
                .append(Record::Replayed(key, run.steps.clone(), ending));
        }
        for (step, count) in run.steps.iter().zip(1..) {
            self.journal.append(Record::Evaluated(
                key.clone(),
                problem.rows[step.row()].clone(),
                step.elapsed_s(),
            ))?;
            if count == run.retold {
                self.journal.append(Record::Retold(key.clone()))?;
            }
        }
        self.journal.append(Record::Ended(key, ending))
    }

    fn finish(mut self) -> Result<Results, MergeError> {
        let count = self
            .first
            .as_ref()
            .and_then(|(_, plan)| plan.shard)
            .map_or(0, Shard::count);
        let missing = (0..count).filter(|index| !self.seen.contains_key(index));
        let missing = missing
            .filter_map(|index| Shard::new(index, count))
            .take(LISTED)
            .collect_vec();
        if !missing.is_empty() {
            self.faults.push(ShardFault::Missing(missing));
        }
        if !self.faults.is_empty() || self.first.is_none() {
            return Err(MergeError::Shards(self.faults));
        }
        let mixed = self.loose.iter().filter(|(_, values)| values.len() > 1);
        let mixtures = mixed.map(|((_, kind), values)| {
            format!(
                "the shards ran with different {kind}: {}",
                values.iter().join(" | ")
            )
        });
        let plan = Plan {
            mixtures: mixtures.unique().collect(),
            ..self.journal.results().plan().clone()
        };
        if !plan.mixtures.is_empty() {
            self.journal.append(Record::Plan(Box::new(plan)))?;
        }
        Ok(self.journal.close()?)
    }
}

/// Takes out of a plan what may differ between the shards of one experiment.
fn take_loose_facts(plan: &mut Plan) -> Vec<(&'static str, String)> {
    let mut facts = vec![
        ("executables", take(&mut plan.build)),
        (
            "versions of the experiment file",
            take(&mut plan.source_hash),
        ),
        ("processors", take(&mut plan.processor)),
    ];
    for problem in plan.problems.iter_mut().filter(|problem| !problem.replayed) {
        facts.push(("drivers", take(&mut problem.provenance.device.driver)));
        facts.push((
            "numbers of evaluations in flight",
            take(&mut problem.in_flight).to_string(),
        ));
        // It holds the shard's number.
        problem.provenance.command.clear();
    }
    facts
}

/// What the shards of one experiment must agree in.
fn comparable(plan: &Plan) -> Value {
    let mut common = Plan {
        shard: None,
        ..plan.clone()
    };
    take_loose_facts(&mut common);
    serde_json::json!({ "the number of shards": plan.shard.map(Shard::count), "the experiment's": common })
}

/// The place and the two values of the first thing that differs.
fn first_difference(place: &str, found: &Value, expected: &Value) -> Option<String> {
    let inside = |name: &str, found, expected| {
        first_difference(format!("{place} {name}").trim(), found, expected)
    };
    match (found, expected) {
        _ if found == expected => None,
        (Value::Object(one), Value::Object(other)) => one
            .keys()
            .chain(other.keys())
            .find_map(|key| inside(key, &found[key], &expected[key])),
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            one.iter().zip(other).find_map(|(found, expected)| {
                let name = expected["label"].as_str().or(expected["name"].as_str());
                inside(
                    &name.map(|name| format!("`{name}`")).unwrap_or_default(),
                    found,
                    expected,
                )
            })
        }
        (Value::Array(one), Value::Array(other)) => {
            Some(format!("{place}: {} against {}", one.len(), other.len()))
        }
        _ => Some(format!("{place}: {found} against {expected}")),
    }
}
