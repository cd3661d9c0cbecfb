//! Makes an experiment of a file.

mod inputs;
mod kin;
mod problems;
mod searches;
mod simulation;
mod strategies;
mod suites;

use std::path::Path;

pub use inputs::StudyInputs;
use problems::{Loader, check_limits};
use strategies::Family;
pub use suites::read_suite_space;
use tunelab_problems::{ExperimentSpec, Place, read_toml};
use tunelab_records::{file_stem, hash_file};
use tunelab_space::suggestion;

use crate::budget::BudgetRule;
use crate::environment::Environment;
use crate::error::Error;
use crate::experiment::{Experiment, MAX_REPEATS};
use crate::problem::Problem;

impl Experiment {
    /// Reads an experiment file with all that it names. Every mistake in them is found here, before any work.
    pub fn read(path: &Path, environment: &Environment) -> Result<Self, Error> {
        let (spec, place) = read_toml(path)?;
        check(&spec, &place)?;
        let name = spec.name.clone().unwrap_or_else(|| file_stem(path));
        let mut experiment = Self::new(&name, spec.seed, spec.repeats.unwrap_or(1));
        experiment.source_hash = hash_file(path)?;
        experiment.file = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let mut families = Vec::new();
        for (number, entry) in spec.strategy.iter().enumerate() {
            let family = Family::new(entry, number, &place, environment)?;
            family.add_to(&mut experiment)?;
            families.push(family);
        }
        experiment.focus = focus(&spec, &experiment.labels(), &place)?;
        experiment.figures = spec
            .figures
            .settings(&experiment.labels(), &place.at("figures"))?;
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
        for name in environment.overrides.keys() {
            if !experiment
                .problems
                .iter()
                .any(|problem| can_override(problem, name))
            {
                let file = path.display();
                return Err(Error::Invalid(format!(
                    "no problem of {file} has a constant or parameter `{name}` that --set can change; a replay is \
                     sliced by `set` in the file"
                )));
            }
        }
        kin::join_copies(&mut experiment.problems);
        searches::add(&mut experiment, &families, environment)?;
        let stated: Vec<_> = spec
            .problem
            .iter()
            .filter_map(|entry| entry.family.as_deref())
            .collect();
        kin::check_copies(&experiment.problems, &stated).map_err(|cause| place.error(cause))?;
        Ok(experiment)
    }

    /// The JSON schema of experiment files.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(ExperimentSpec<BudgetRule>).to_value()
    }
}

fn check(spec: &ExperimentSpec<BudgetRule>, place: &Place) -> Result<(), Error> {
    let has_sound_repeats = spec
        .repeats
        .is_none_or(|repeats| (1..=MAX_REPEATS).contains(&repeats));
    place.at("repeats").require(
        has_sound_repeats,
        format!("`repeats` must be from 1 to {MAX_REPEATS}"),
    )?;
    check_limits(spec.in_flight, spec.budget.as_ref(), place)?;
    place.require(
        !spec.problem.is_empty(),
        "an experiment needs at least one [[problem]]",
    )?;
    place.require(
        !spec.strategy.is_empty(),
        "an experiment needs at least one [[strategy]]",
    )?;
    Ok(())
}

fn focus(
    spec: &ExperimentSpec<BudgetRule>,
    labels: &[&str],
    place: &Place,
) -> Result<String, Error> {
    let Some(label) = &spec.focus else {
        return Ok(String::new());
    };
    if !labels.contains(&label.as_str()) {
        let hint = suggestion(label, labels.iter().copied());
        let cause =
            format!("`focus` needs the label of one strategy, and `{label}` is not one{hint}");
        return Err(place.at("focus").error(cause).into());
    }
    Ok(label.clone())
}

fn can_override(problem: &Problem, name: &str) -> bool {
    let is_parameter = problem
        .space
        .parameters()
        .iter()
        .any(|known| known.name() == name);
    !problem.plan.replayed && (is_parameter || problem.space.constants().contains_key(name))
}
