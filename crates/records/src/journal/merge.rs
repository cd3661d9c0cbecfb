//! Joins the shards of an experiment into one result folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::agreement::{LooseFacts, has_recording, plan_difference, recording_difference};
use super::file::{FILE_NAME, Journal};
use super::plan::{Plan, Shard};
use super::problem_results::ProblemResults;
use super::record::{Finalist, Record, RunKey};
use super::results::Results;
use crate::error::{Cause, RecordError};

/// The most missing shards that are named.
const LISTED: usize = 100;

/// Why shards were not merged. Nothing has been changed.
#[derive(Debug, thiserror::Error)]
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
    fs::create_dir_all(out).map_err(unwritable)?;
    let scratch = tempfile::tempdir_in(out).map_err(unwritable)?;
    let journal = Journal::open(scratch.path())?;
    let mut merger = Merger {
        journal,
        first: None,
        seen: BTreeMap::new(),
        loose: LooseFacts::default(),
        confirmed: BTreeMap::new(),
        faults: Vec::new(),
    };
    for folder in shards {
        merger.add(folder)?;
    }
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
    first: Option<FirstShard<'a>>,
    /// The folder of each shard, by its index.
    seen: BTreeMap<usize, &'a Path>,
    loose: LooseFacts,
    /// For each problem, the time of the last shard's confirmation, and all shards' finalists.
    confirmed: BTreeMap<String, (u64, Vec<Finalist>)>,
    faults: Vec<ShardFault>,
}

struct FirstShard<'a> {
    folder: &'a Path,
    plan: Plan,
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
        let first = self.first.get_or_insert_with(|| FirstShard {
            folder,
            plan: results.plan().clone(),
        });
        let difference = plan_difference(results.plan(), &first.plan)
            .or_else(|| recording_difference(&results, self.journal.results()));
        if let Some(difference) = difference {
            return Err(ShardFault::Foreign {
                folder: folder.to_owned(),
                first: first.folder.to_owned(),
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
        let is_first_copy = self.loose.is_empty();
        if is_first_copy {
            let whole = Plan {
                shard: None,
                ..plan.clone()
            };
            self.journal.append(Record::Plan(Box::new(whole)))?;
        }
        self.loose.add(plan);
        let problems = shard.problems().collect_vec();
        for problem in &problems {
            self.copy_recording(problem)?;
        }
        for problem in shard.problems() {
            for doubt in &problem.doubts {
                self.journal
                    .append(Record::Doubted(problem.plan.name.clone(), doubt.clone()))?;
            }
        }
        for (problem, strategy, repeat) in plan.runs() {
            let problem = problems[problem];
            let label = &plan.strategies[strategy].label;
            for record in problem.records_of(RunKey::new(&problem.plan.name, label, repeat)) {
                self.journal.append(record)?;
            }
        }
        for problem in problems {
            if let Some(time) = problem.confirmed {
                let (newest, finalists) =
                    self.confirmed.entry(problem.plan.name.clone()).or_default();
                *newest = time.max(*newest);
                finalists.extend(problem.finalists.iter().cloned());
            }
        }
        Ok(())
    }

    /// Each shard has measured its own best afresh, so those results compete as they are.
    fn pool_finalists(&mut self) -> Result<(), RecordError> {
        for (name, (time, mut finalists)) in std::mem::take(&mut self.confirmed) {
            let Some(problem) = self.journal.results().problem(&name) else {
                continue;
            };
            let loss = |finalist: &Finalist| problem.plan.objective.orient(finalist.mean);
            finalists.retain(|finalist| problem.caught_wrong(&finalist.values).is_none());
            let mut finalists = finalists
                .into_iter()
                .unique_by(|it| it.values.clone())
                .collect_vec();
            finalists.sort_by(|one, other| loss(one).total_cmp(&loss(other)));
            // Rounds of different shards make no pairs.
            if let Some((low, high)) = finalists.first().map(|winner| winner.interval) {
                for finalist in &mut finalists {
                    finalist.tied = finalist.interval.0 <= high && low <= finalist.interval.1;
                }
            }
            self.journal
                .append(Record::Finalists(name.clone(), finalists))?;
            self.journal.append(Record::Confirmed(name, time))?;
        }
        Ok(())
    }

    /// Copies a replayed problem's recording, unless an earlier shard had it.
    fn copy_recording(&mut self, problem: &ProblemResults) -> Result<(), RecordError> {
        let name = &problem.plan.name;
        let merged = self.journal.results().problem(name);
        let is_lacking = merged.is_some_and(|merged| merged.rows.is_empty());
        if is_lacking && has_recording(problem) {
            self.journal
                .append(Record::Table(name.clone(), problem.rows.clone()))?;
        }
        Ok(())
    }

    fn missing_shards(&self) -> Vec<Shard> {
        let first = self.first.as_ref().and_then(|first| first.plan.shard);
        let count = first.map_or(0, Shard::count);
        (0..count)
            .filter(|index| !self.seen.contains_key(index))
            .filter_map(|index| Shard::new(index, count))
            .take(LISTED)
            .collect()
    }

    fn finish(mut self) -> Result<Results, MergeError> {
        let missing = self.missing_shards();
        if !missing.is_empty() {
            self.faults.push(ShardFault::Missing(missing));
        }
        if !self.faults.is_empty() || self.first.is_none() {
            return Err(MergeError::Shards(self.faults));
        }
        self.pool_finalists()?;
        let mixtures = self.loose.mixtures();
        if !mixtures.is_empty() {
            let plan = Plan {
                mixtures,
                ..self.journal.results().plan().clone()
            };
            self.journal.append(Record::Plan(Box::new(plan)))?;
        }
        Ok(self.journal.close()?)
    }
}
