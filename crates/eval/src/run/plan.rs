//! An experiment's plan, and whether a result folder can be extended by it.

use std::path::Path;

use itertools::Itertools;
use tunelab_problems::unknown;
use tunelab_records::journal::{Plan, ProblemPlan, Results, StrategyPlan, labels_covered};
use tunelab_tuner::{Conflict, check_resumable, executable_hash, new_plan, problem_changes};

use super::options::RunOptions;
use super::{replay, retry};
use crate::error::Error;
use crate::experiment::Experiment;

const START_ANEW: &str =
    "choose another folder with --out, or set these results aside with --restart";

impl Experiment {
    /// Refuses options that name a strategy which this experiment lacks, or a status that cannot be retried.
    pub fn check_options(&self, options: &RunOptions) -> Result<(), Error> {
        self.with_labels(options).map(drop)
    }

    /// The same options, with the labels that their patterns and sweeps stand for.
    pub(super) fn with_labels(&self, options: &RunOptions) -> Result<RunOptions, Error> {
        retry::check(&options.retry)?;
        let mut expanded = options.clone();
        expanded.redo = self.labels_covered(&options.redo)?;
        expanded.reuse = self.labels_covered(&options.reuse)?;
        Ok(expanded)
    }

    fn labels_covered(&self, words: &[String]) -> Result<Vec<String>, Error> {
        let mut all = Vec::new();
        for word in words {
            let covered = labels_covered(word, &self.labels());
            if covered.is_empty() {
                let labels = self.strategies.iter().map(|strategy| &strategy.plan.label);
                return Err(Error::Invalid(unknown("label", word, labels)));
            }
            all.extend(covered);
        }
        Ok(all.into_iter().unique().map(str::to_owned).collect())
    }

    /// Whether `results`, read from `folder`, hold all runs of this experiment, or of their shard of it.
    ///
    /// It writes nothing, and refuses the changes that [`run`](Self::run) refuses, except those that can follow from
    /// another device: a cluster's login node seldom has that of its jobs.
    pub fn is_finished_in(
        &self,
        results: &Results,
        folder: &Path,
        options: &RunOptions,
    ) -> Result<bool, Error> {
        let old = results.plan();
        let options = &self.with_labels(options)?;
        let mut new = self.with_earlier_choices(results).plan(results, options)?;
        new.shard = old.shard;
        for problem in &mut new.problems {
            if let Some(known) = results.problem(&problem.name) {
                adopt_device(problem, &known.plan);
            }
        }
        self.check_resumable(results, &new, folder, options)?;
        let has_same_strategies = old
            .strategies
            .iter()
            .map(method)
            .eq(new.strategies.iter().map(method));
        let mut tunings = self.option_tunings.iter();
        let has_searched = tunings.all(|tuning| self.finished_search(tuning, results).is_some());
        let has_same_runs = old.seed == new.seed
            && old.repeats == new.repeats
            && has_same_strategies
            && has_searched;
        let has_same_problems = old.problems.len() == new.problems.len()
            && old
                .problems
                .iter()
                .zip(&new.problems)
                .all(|(old, new)| is_same(old, new));
        Ok(results.unfinished_runs() == 0 && has_same_runs && has_same_problems)
    }

    /// The plan with which a folder that holds `old` goes on.
    pub(super) fn plan(&self, old: &Results, options: &RunOptions) -> Result<Plan, Error> {
        let mut plan = new_plan(&self.name, self.seed, self.repeats);
        plan.is_tuning = self.is_tuning;
        plan.shard = options.shard;
        plan.mixtures = old.plan().mixtures.clone();
        plan.source_hash = self.source_hash.clone();
        plan.file = self.file.clone();
        plan.focus = self.focus.clone();
        plan.figures = self.figures.clone();
        if options.shard.is_some() {
            plan.build = executable_hash()?;
        }
        for problem in &self.problems {
            if options.shard.is_some() && problem.plan.has_many_sizes() && !problem.plan.replayed {
                let name = &problem.plan.name;
                return Err(Error::Invalid(format!(
                    "`{name}` is live and has `sizes`, so its runs cannot be split into shards"
                )));
            }
            plan.problems
                .push(problem_plan(&problem.plan, old, options));
        }
        let has_front = plan.problems.iter().any(|it| it.objective.has_front());
        for strategy in &self.strategies {
            let mut own = strategy.plan.clone();
            own.is_scalarised = has_front && !strategy.factory.takes_several_objectives();
            plan.strategies.push(own);
        }
        if self.is_tuning {
            self.pool_earlier_strategies(old, &mut plan);
        }
        Ok(plan)
    }

    /// Tuning again with another strategy adds to what the earlier ones found, unless their runs are void.
    fn pool_earlier_strategies(&self, old: &Results, plan: &mut Plan) {
        let earlier = old.plan().strategies.iter();
        let others = earlier
            .filter(|old| self.contender(&old.label).is_none())
            .collect_vec();
        let has_new_budget = |problem: &&mut ProblemPlan| {
            let known = old.problem(&problem.name);
            problem.replayed && known.is_some_and(|known| known.plan.budget != problem.budget)
        };
        match plan.problems.iter_mut().find(has_new_budget) {
            Some(problem) if !others.is_empty() => {
                let labels = others.iter().map(|other| &other.label).join(", ");
                problem.warnings.push(format!(
                    "a replay under another budget starts again, so what these strategies found no longer counts: {labels}"
                ));
            }
            _ => plan.strategies.extend(others.into_iter().cloned()),
        }
    }

    /// Names the first thing that would make old and new results incomparable, and what to do about it.
    pub(super) fn check_resumable(
        &self,
        old: &Results,
        new: &Plan,
        folder: &Path,
        options: &RunOptions,
    ) -> Result<(), Error> {
        let factory_of = |label: &str| Some(&self.contender(label)?.factory);
        check_resumable(folder, old, new, factory_of, |conflict| {
            remedy(conflict, new, options)
        })?;
        for problem in &self.problems {
            let name = &problem.plan.name;
            let known = old.problem(name).filter(|known| !known.rows.is_empty());
            if known.is_some_and(|known| replay::is_read_otherwise(problem, &known.rows)) {
                return Err(Error::Invalid(format!(
                    "{} cannot be resumed: the recording of `{name}` was read otherwise, as with another decimal mark \
                     or unit; {START_ANEW}",
                    folder.display()
                )));
            }
        }
        Ok(())
    }
}

fn problem_plan(own: &ProblemPlan, old: &Results, options: &RunOptions) -> ProblemPlan {
    let mut plan = own.clone();
    if !plan.replayed {
        plan.provenance.command = options.command.clone();
    }
    let earlier = old
        .problem(&plan.name)
        .filter(|earlier| !earlier.rows.is_empty());
    // What has appeared since the first results, the commands have written themselves.
    if let Some(earlier) = earlier {
        let latest = |(name, old): (&String, &String)| {
            (name.clone(), own.inputs.get(name).unwrap_or(old).clone())
        };
        plan.inputs = earlier.plan.inputs.iter().map(latest).collect();
    }
    plan
}

/// What to do about a conflict, unless `options` already settle it.
fn remedy(conflict: &Conflict, plan: &Plan, options: &RunOptions) -> Option<String> {
    // What has changed in one arm has mostly changed in all.
    let family = |label: &String| {
        let strategy = plan.strategies.iter().find(|known| known.label == *label);
        let arm = strategy.and_then(|strategy| strategy.arm.as_ref());
        arm.map_or(label, |arm| &arm.family).clone()
    };
    match conflict {
        // An experiment can be renamed, and its problems and strategies go by their own names.
        Conflict::Name(_) => None,
        Conflict::Release | Conflict::Seed(..) | Conflict::Problem(..) => {
            Some(START_ANEW.to_owned())
        }
        Conflict::Shard(..) => Some("give each shard its own folder with --out".to_owned()),
        Conflict::Strategy(label, _) | Conflict::Build(label) if options.redo.contains(label) => {
            None
        }
        Conflict::Build(label) if options.reuse.contains(label) => None,
        Conflict::Strategy(label, _) => {
            Some(format!("run it again with --redo {:?}", family(label)))
        }
        Conflict::Build(label) => Some(format!(
            "run it again with --redo {0:?}, or, if its method is the same, keep its runs with --reuse {0:?}",
            family(label)
        )),
    }
}

/// A strategy without what only reports read.
fn method(strategy: &StrategyPlan) -> StrategyPlan {
    let mut method = strategy.clone();
    method.display.clear();
    method.arm = None;
    method
}

fn is_same(old: &ProblemPlan, new: &ProblemPlan) -> bool {
    old.name == new.name && old.budget == new.budget && problem_changes(old, new).is_empty()
}

/// Takes from `old` all that can differ only because `new` was read for another device or driver.
fn adopt_device(new: &mut ProblemPlan, old: &ProblemPlan) {
    if new.replayed || old.replayed {
        return;
    }
    let is_other_model = new.provenance.device.name != old.provenance.device.name;
    new.provenance.device = old.provenance.device.clone();
    if !is_other_model {
        return;
    }
    new.rules = old.rules.clone();
    new.count = old.count.clone();
    new.budget = old.budget;
    // Constants, values and sources can all derive from the device's facts.
    if new
        .provenance
        .constants
        .contains_key("device_compute_units")
    {
        new.provenance.constants = old.provenance.constants.clone();
        new.parameters = old.parameters.clone();
        new.fingerprints = old.fingerprints.clone();
    }
}
