//! Decides whether a result folder can be extended by an experiment.

use std::path::Path;

use itertools::Itertools;
use tunelab_records::journal::{Plan, ProblemPlan, Results, StrategyPlan};

use super::{RunOptions, retry};
use crate::problem_file::unknown;
use crate::{Error, Experiment};

impl Experiment {
    /// Refuses options that name a strategy which this experiment lacks, or a status that cannot be retried.
    pub fn check_options(&self, options: &RunOptions) -> Result<(), Error> {
        retry::check(&options.retry)?;
        let labels = || self.strategies.iter().map(|(strategy, _)| &strategy.label);
        match options
            .redo
            .iter()
            .chain(&options.reuse)
            .find(|label| !labels().contains(label))
        {
            Some(label) => Err(Error::Invalid(unknown("label", label, labels()))),
            None => Ok(()),
        }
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
        let mut new = self.plan(results, options)?;
        new.shard = old.shard;
        for problem in &mut new.problems {
            if let Some(known) = results.problem(&problem.name) {
                adopt_device(problem, &known.plan);
            }
        }
        check(results, &new, options).map_err(|cause| {
            Error::Invalid(format!("{} cannot be resumed: {cause}", folder.display()))
        })?;
        let is_same = |(old, new): (&ProblemPlan, &ProblemPlan)| {
            old.name == new.name && old.budget == new.budget && problem_changes(old, new).is_empty()
        };
        Ok(results.unfinished_runs() == 0
            && old.seed == new.seed
            && old.repeats == new.repeats
            && old.strategies == new.strategies
            && old.problems.len() == new.problems.len()
            && old.problems.iter().zip(&new.problems).all(is_same))
    }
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

/// Names the first thing that would make old and new results incomparable, and what to do about it.
pub(super) fn check(old: &Results, new: &Plan, options: &RunOptions) -> Result<(), String> {
    const REMEDY: &str =
        "choose another folder with --out, or set these results aside with --restart";
    let has_results = |name: &str| {
        old.problem(name)
            .is_some_and(|problem| !problem.rows.is_empty())
    };
    if old
        .plan()
        .problems
        .iter()
        .chain(&new.problems)
        .any(|problem| has_results(&problem.name))
    {
        if old.plan().seed != new.seed {
            return Err(format!(
                "the seed has changed from {} to {}; {REMEDY}",
                old.plan().seed,
                new.seed
            ));
        }
        if let Some(shard) = new.shard.filter(|&shard| old.plan().shard != Some(shard)) {
            let held = old
                .plan()
                .shard
                .map_or("a whole experiment".to_owned(), |old| {
                    format!("shard {old}")
                });
            return Err(format!(
                "it holds {held}, not {shard}; give each shard its own folder with --out"
            ));
        }
    }
    for problem in new
        .problems
        .iter()
        .filter(|problem| has_results(&problem.name))
    {
        let changes = old
            .problem(&problem.name)
            .map(|old| problem_changes(&old.plan, problem))
            .unwrap_or_default();
        if !changes.is_empty() {
            return Err(format!(
                "in problem `{}`, this has changed: {}; {REMEDY}",
                problem.name,
                changes.join(", ")
            ));
        }
    }
    for strategy in new
        .strategies
        .iter()
        .filter(|strategy| !options.redo.contains(&strategy.label))
    {
        let (label, Some(old)) = (&strategy.label, old.strategy(&strategy.label)) else {
            continue;
        };
        let changes = strategy_changes(old, strategy);
        if !changes.is_empty() {
            return Err(format!(
                "in strategy `{label}`, this has changed: {}; run it again with --redo {label:?}",
                changes.join(", ")
            ));
        }
        if old.build != strategy.build && !options.reuse.contains(label) {
            return Err(format!(
                "the build of strategy `{label}` has changed; run it again with --redo {label:?}, or, if its method \
                 is the same, keep its runs with --reuse {label:?}"
            ));
        }
    }
    Ok(())
}

/// The names whose values differ, or that only one side has.
fn differing<'a, V: PartialEq + 'a>(
    old: impl IntoIterator<Item = (&'a String, &'a V)>,
    new: impl IntoIterator<Item = (&'a String, &'a V)>,
) -> Vec<&'a String> {
    let (old, new) = (old.into_iter().collect_vec(), new.into_iter().collect_vec());
    let one_sided = old
        .iter()
        .chain(&new)
        .filter(|entry| !old.contains(entry) || !new.contains(entry));
    one_sided.map(|(name, _)| *name).unique().collect()
}

fn problem_changes(old: &ProblemPlan, new: &ProblemPlan) -> Vec<String> {
    if old.replayed != new.replayed {
        let source = |plan: &ProblemPlan| {
            if plan.replayed {
                "a recording"
            } else {
                "live runs"
            }
        };
        return vec![format!(
            "the source of its results (from {} to {})",
            source(old),
            source(new)
        )];
    }
    let (old_device, new_device) = (&old.provenance.device, &new.provenance.device);
    let mut changes = differing(&old.fingerprints, &new.fingerprints)
        .into_iter()
        .cloned()
        .collect_vec();
    let constants = differing(&old.provenance.constants, &new.provenance.constants);
    changes.extend(constants.iter().map(|name| format!("constant `{name}`")));
    let names = old
        .parameters
        .iter()
        .zip(&new.parameters)
        .filter(|(old, new)| old != new);
    changes.extend(names.map(|(_, new)| format!("parameter `{}`", new.name())));
    let settings = [
        (
            old_device.name != new_device.name,
            format!("the device (from {old_device} to {new_device})"),
        ),
        (
            old_device.driver != new_device.driver,
            format!(
                "the driver (from {} to {})",
                old_device.driver, new_device.driver
            ),
        ),
        (
            old.parameters.len() != new.parameters.len(),
            "the number of parameters".to_owned(),
        ),
        (
            old.rules != new.rules || (changes.is_empty() && old.count != new.count),
            "the space's constraints or limits".to_owned(),
        ),
        (
            old.objective != new.objective,
            format!(
                "the objective (from `{}` to `{}`)",
                old.objective, new.objective
            ),
        ),
        (old.noisy != new.noisy, "`noisy`".to_owned()),
        (
            old.charges_strategy_time != new.charges_strategy_time,
            "`charge_strategy_time`".to_owned(),
        ),
        // A live problem's default follows the machine's cores, and resuming copes with a change.
        (
            new.replayed && old.in_flight != new.in_flight,
            "`in_flight`".to_owned(),
        ),
    ];
    changes.extend(
        settings
            .into_iter()
            .filter(|(has_changed, _)| *has_changed)
            .map(|(_, name)| name),
    );
    changes
}

fn strategy_changes(old: &StrategyPlan, new: &StrategyPlan) -> Vec<String> {
    if old.name != new.name {
        return vec![format!(
            "the method (from `{}` to `{}`)",
            old.name, new.name
        )];
    }
    let options = differing(&old.options, &new.options)
        .into_iter()
        .map(|name| format!("option `{name}`"));
    let revision = (old.revision != new.revision)
        .then(|| format!("the revision (from {} to {})", old.revision, new.revision));
    options.chain(revision).collect()
}
