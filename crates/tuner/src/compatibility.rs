//! Finds what would make a journal's results and new ones incomparable.

use std::fmt;
use std::path::Path;

use itertools::Itertools;
use tunelab_records::journal::{Plan, ProblemPlan, Results, Shard, StrategyPlan};
use tunelab_strategies::{Factory, OptionValues};

use crate::error::TunerError;

const FIRST_RELEASE: &str = "0.1.0";

/// A reason not to add to a journal.
#[derive(Clone, Debug, PartialEq)]
pub enum Conflict {
    /// The first release has written it, whose plans say too little to be compared.
    Release,
    /// It is for the experiment or tuning with this name.
    Name(String),
    /// The seed has changed, from the first to the second.
    Seed(u64, u64),
    /// The journal is for the first shard, or for a whole experiment, and not for the second.
    Shard(Option<Shard>, Shard),
    /// In the problem with this name, these things have changed.
    Problem(String, Vec<String>),
    /// In the strategy with this label, these things have changed.
    Strategy(String, Vec<String>),
    /// The strategy with this label has been built anew, which need not have changed it.
    Build(String),
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release => write!(formatter, "tunelab {FIRST_RELEASE} wrote it"),
            Self::Name(name) => write!(formatter, "it holds the results of `{name}`"),
            Self::Seed(old, new) => write!(formatter, "the seed has changed from {old} to {new}"),
            Self::Shard(Some(old), new) => write!(formatter, "it holds shard {old}, not {new}"),
            Self::Shard(None, new) => write!(formatter, "it holds a whole experiment, not {new}"),
            Self::Problem(name, changes) => {
                write!(
                    formatter,
                    "in problem `{name}`, this has changed: {}",
                    changes.join(", ")
                )
            }
            Self::Strategy(label, changes) => {
                write!(
                    formatter,
                    "in strategy `{label}`, this has changed: {}",
                    changes.join(", ")
                )
            }
            Self::Build(label) => write!(formatter, "the build of strategy `{label}` has changed"),
        }
    }
}

/// Refuses to add the runs of `new` to a `folder` that holds `old`, for the gravest conflict that has a `remedy`.
///
/// `factory_of` gives the strategy with a label. An option that a later release has added to it is no change while it
/// has its default, and nor is one that a later release has removed.
pub fn check_resumable<'a>(
    folder: &Path,
    old: &Results,
    new: &Plan,
    factory_of: impl Fn(&str) -> Option<&'a Factory>,
    remedy: impl Fn(&Conflict) -> Option<String>,
) -> Result<(), TunerError> {
    let defaults = |label: &str| factory_of(label)?.resolve(&OptionValues::new()).ok();
    for conflict in conflicts(old, new, |label| defaults(label).unwrap_or_default()) {
        if let Some(remedy) = remedy(&conflict) {
            return Err(TunerError::Invalid(format!(
                "{} cannot be resumed: {conflict}; {remedy}",
                folder.display()
            )));
        }
    }
    Ok(())
}

fn conflicts(old: &Results, new: &Plan, defaults: impl Fn(&str) -> OptionValues) -> Vec<Conflict> {
    let with_results = |name: &str| old.problem(name).filter(|problem| !problem.rows.is_empty());
    let mut conflicts = Vec::new();
    let mut all_problems = old.plan().problems.iter().chain(&new.problems);
    if all_problems.any(|problem| with_results(&problem.name).is_some()) {
        if old.plan().version == FIRST_RELEASE {
            conflicts.push(Conflict::Release);
        }
        if (old.plan().is_tuning, &old.plan().name) != (new.is_tuning, &new.name) {
            conflicts.push(Conflict::Name(old.plan().name.clone()));
        }
        if old.plan().seed != new.seed {
            conflicts.push(Conflict::Seed(old.plan().seed, new.seed));
        }
        if let Some(shard) = new.shard
            && old.plan().shard != new.shard
        {
            conflicts.push(Conflict::Shard(old.plan().shard, shard));
        }
    }
    for problem in &new.problems {
        let Some(known) = with_results(&problem.name) else {
            continue;
        };
        let changes = problem_changes(&known.plan, problem);
        if !changes.is_empty() {
            conflicts.push(Conflict::Problem(problem.name.clone(), changes));
        }
    }
    for strategy in &new.strategies {
        let label = &strategy.label;
        let Some(known) = old.strategy(label) else {
            continue;
        };
        let changes = strategy_changes(known, strategy, defaults(label));
        if !changes.is_empty() {
            conflicts.push(Conflict::Strategy(label.clone(), changes));
        } else if known.build != strategy.build {
            conflicts.push(Conflict::Build(label.clone()));
        }
    }
    conflicts
}

/// What has changed in a problem, in words.
pub fn problem_changes(old: &ProblemPlan, new: &ProblemPlan) -> Vec<String> {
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
    let mut changes = differing(&old.fingerprints, &new.fingerprints);
    changes.extend(differing(&old.inputs, &new.inputs));
    for name in old.exempt.iter().filter(|name| !new.exempt.contains(name)) {
        changes.push(format!("`exempt`, which had `{name}`"));
    }
    if new.compares_variants && !old.compares_variants && changes.is_empty() {
        changes.push("the check of outputs".to_owned());
    }
    for name in differing(&old.provenance.constants, &new.provenance.constants) {
        changes.push(format!("constant `{name}`"));
    }
    for (old, new) in old.parameters.iter().zip(&new.parameters) {
        if old != new {
            changes.push(format!("parameter `{}`", new.name()));
        }
    }
    // Any of the changes above can change the count too.
    let has_other_limits = changes.is_empty() && old.count != new.count;
    changes.extend(device_changes(old, new));
    if old.parameters.len() != new.parameters.len() {
        changes.push("the number of parameters".to_owned());
    }
    if old.rules != new.rules || has_other_limits {
        changes.push("the space's constraints or limits".to_owned());
    }
    if old.objective != new.objective {
        changes.push(format!(
            "the objective (from `{}` to `{}`)",
            old.objective, new.objective
        ));
    }
    if old.noisy != new.noisy {
        changes.push("`noisy`".to_owned());
    }
    if old.noise != new.noise {
        changes.push("`noise`".to_owned());
    }
    if old.machine != new.machine {
        changes.push("`machine`".to_owned());
    }
    if old.sizes != new.sizes {
        changes.push("its sizes".to_owned());
    } else if changes.is_empty() {
        let parts = old.parts.iter().zip(&new.parts);
        changes.extend(
            parts
                .flat_map(|(old, new)| problem_changes(old, new))
                .unique(),
        );
    }
    if old.charges_strategy_time != new.charges_strategy_time {
        changes.push("`charge_strategy_time`".to_owned());
    }
    // A live problem's default follows the machine's cores, and resuming copes with a change.
    if new.replayed && old.in_flight != new.in_flight {
        changes.push("`in_flight`".to_owned());
    }
    changes
}

fn device_changes(old: &ProblemPlan, new: &ProblemPlan) -> Vec<String> {
    let old = &old.provenance.device;
    let new = &new.provenance.device;
    let mut changes = Vec::new();
    if old.name != new.name {
        changes.push(format!("the device (from {old} to {new})"));
    }
    if old.backend != new.backend {
        changes.push(format!(
            "the back end (from {} to {})",
            old.backend, new.backend
        ));
    }
    if old.driver != new.driver {
        changes.push(format!(
            "the driver (from {} to {})",
            old.driver, new.driver
        ));
    }
    changes
}

fn strategy_changes(old: &StrategyPlan, new: &StrategyPlan, defaults: OptionValues) -> Vec<String> {
    if old.name != new.name {
        return vec![format!(
            "the method (from `{}` to `{}`)",
            old.name, new.name
        )];
    }
    let declared = defaults.clone();
    let mut old_options = defaults;
    old_options.extend(old.options.clone());
    if !declared.is_empty() {
        old_options.retain(|name, _| declared.contains_key(name));
    }
    let mut changes = Vec::new();
    for name in differing(&old_options, &new.options) {
        changes.push(format!("option `{name}`"));
    }
    let choices = |plan: &StrategyPlan| {
        let folds = plan.search.iter().flat_map(|search| &search.folds);
        folds
            .map(|(family, fold)| {
                (
                    family.clone(),
                    fold.chosen().map(|chosen| chosen.options.clone()),
                )
            })
            .collect_vec()
    };
    if choices(old) != choices(new) {
        changes.push("the options that were chosen for each family".to_owned());
    }
    if old.seed_key() != new.seed_key() {
        changes.push("`seed_group`".to_owned());
    }
    if old.priors != new.priors {
        changes.push("its priors".to_owned());
    }
    if old.revision != new.revision {
        changes.push(format!(
            "the revision (from {} to {})",
            old.revision, new.revision
        ));
    }
    changes
}

/// The names whose values differ, or that only one side has.
fn differing<'a, V: PartialEq + 'a>(
    old: impl IntoIterator<Item = (&'a String, &'a V)>,
    new: impl IntoIterator<Item = (&'a String, &'a V)>,
) -> Vec<String> {
    let old = old.into_iter().collect_vec();
    let new = new.into_iter().collect_vec();
    let one_sided = old
        .iter()
        .chain(&new)
        .filter(|entry| !old.contains(entry) || !new.contains(entry));
    one_sided.map(|(name, _)| *name).unique().cloned().collect()
}
