//! The top level of an experiment file.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_records::{Objective, file_stem};

use super::problems::{Loader, ProblemEntry};
use super::strategies::StrategyEntry;
use super::{BudgetRule, Experiment};
use crate::place::{Place, read_toml};
use crate::problem::MAX_IN_FLIGHT;
use crate::{Environment, Error, schema};

const MAX_REPEATS: usize = 1_000_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExperimentSpec {
    name: Option<String>,
    /// What each run's seed derives from.
    #[serde(default)]
    seed: u64,
    /// The runs of each strategy on each problem.
    repeats: Option<usize>,
    /// The most evaluations pending at once.
    pub(super) in_flight: Option<usize>,
    pub(super) budget: Option<BudgetRule>,
    /// What every problem optimises.
    #[schemars(with = "Option<schema::Objective>")]
    pub(super) objective: Option<Objective>,
    /// An index, a type or part of a name; several with commas; or `all`.
    pub(super) device: Option<String>,
    /// Whether a replayed evaluation draws one of the recorded samples.
    #[serde(default)]
    pub(super) noisy: bool,
    /// Whether a strategy's own time joins the simulated clock.
    #[serde(default)]
    pub(super) charge_strategy_time: bool,
    #[serde(default)]
    problem: Vec<ProblemEntry>,
    #[serde(default)]
    strategy: Vec<StrategyEntry>,
}

pub(super) fn read(path: &Path, environment: &Environment) -> Result<Experiment, Error> {
    let (spec, place): (ExperimentSpec, _) = read_toml(path)?;
    let repeats = spec.repeats.unwrap_or(1);
    place.at("repeats").require(
        (1..=MAX_REPEATS).contains(&repeats),
        format!("`repeats` must be from 1 to {MAX_REPEATS}"),
    )?;
    check_limits(spec.in_flight, spec.budget.as_ref(), &place)?;
    place.require(
        !spec.problem.is_empty(),
        "an experiment needs at least one [[problem]]",
    )?;
    place.require(
        !spec.strategy.is_empty(),
        "an experiment needs at least one [[strategy]]",
    )?;

    let mut experiment = Experiment::new(
        &spec.name.clone().unwrap_or_else(|| file_stem(path)),
        spec.seed,
        repeats,
    );
    for (number, entry) in spec.strategy.iter().enumerate() {
        entry.add_to(
            &mut experiment,
            &place.at("strategy").at(number),
            environment,
        )?;
    }
    let mut sharing = environment.clone();
    sharing.crews = Some(Default::default());
    let mut loader = Loader::new(&spec, &place, &sharing);
    for (number, entry) in spec.problem.iter().enumerate() {
        let place = place.at("problem").at(number);
        for problem in loader.load(entry, &place)? {
            experiment
                .add_problem(problem)
                .map_err(|error| place.at("name").error(error))?;
        }
    }
    let is_used = |name: &&String| {
        let mut spaces = experiment
            .problems
            .iter()
            .filter(|problem| !problem.plan.replayed)
            .map(|problem| &problem.space);
        spaces.any(|space| {
            space.constants().contains_key(*name)
                || space.parameters().iter().any(|known| known.name() == *name)
        })
    };
    match environment.overrides.keys().find(|name| !is_used(name)) {
        Some(name) => Err(Error::Invalid(format!(
            "no problem of {} has a constant or parameter `{name}`",
            path.display()
        ))),
        None => Ok(experiment),
    }
}

/// Checks the keys that the file as a whole and each problem can have.
pub(super) fn check_limits(
    in_flight: Option<usize>,
    budget: Option<&BudgetRule>,
    place: &Place,
) -> Result<(), Error> {
    let is_sound = in_flight.is_none_or(|count| (1..=MAX_IN_FLIGHT).contains(&count));
    place.at("in_flight").require(
        is_sound,
        format!("`in_flight` must be from 1 to {MAX_IN_FLIGHT}"),
    )?;
    budget
        .map_or(Ok(()), BudgetRule::check)
        .map_err(|(key, cause)| place.at("budget").at(key).error(cause))
}
