//! Makes replays of the spaces of suites.

use itertools::Itertools;
use tunelab_formats::ReadOptions;
use tunelab_problems::{Catalogue, Place, ProblemEntry, Several, SuiteSpace};
use tunelab_records::{Objective, RecordError, Recording, slice};

use crate::budget::BudgetRule;
use crate::environment::Environment;
use crate::error::Error;

const IN_SUITE: &str = "suite:";

type Entry = ProblemEntry<BudgetRule>;

/// The spaces that an entry's `suite` stands for.
pub(super) fn spaces(
    entry: &Entry,
    environment: &Environment,
    place: &Place,
) -> Result<Vec<SuiteSpace>, RecordError> {
    select(&entry.suite, environment, &place.at("suite"))
}

/// An entry with `replay` for each of those. What the experiment says outweighs the catalogue.
pub(super) fn entries(
    entry: &Entry,
    objective: Option<Objective>,
    has_budget: bool,
    environment: &Environment,
    place: &Place,
) -> Result<Vec<Entry>, RecordError> {
    let priors = prior_spaces(entry, environment, place)?;
    let replay = |space: SuiteSpace| {
        let path = file_of(&space).map_err(|cause| place.at("suite").error(cause))?;
        let mut own = entry.clone();
        // Only a suite with a budget of its own has a test part.
        if let Some(evaluations) = space.evaluations {
            let tags = entry.tags.iter().cloned().chain([space.part().to_owned()]);
            own.tags = Several::Many(tags.unique().collect());
            if !has_budget {
                own.budget = Some(BudgetRule {
                    evaluations: Some(evaluations),
                    ..BudgetRule::default()
                });
            }
        }
        own.suite = Default::default();
        own.prior = Several::Many(priors_of(entry, &space, &priors, place)?);
        own.replay = Several::Many(vec![path.to_string_lossy().into_owned()]);
        own.name = Some(entry.name.iter().chain([&space.name]).join("/"));
        own.objective = objective.clone().or(space.objective);
        own.family = own.family.or(Some(space.family));
        own.credit = own
            .credit
            .or(Some(format!("{}, {}", space.credit, space.licence)));
        own.partial |= space.partial;
        own.set = space.set.into_iter().chain(own.set).collect();
        if own.parameters.is_empty() {
            own.parameters = space.parameters;
        }
        Ok(own)
    };
    spaces(entry, environment, place)?
        .into_iter()
        .map(replay)
        .collect()
}

/// An entry's priors, with the files of the other spaces that each `suite:…` names.
fn priors_of(
    entry: &Entry,
    own: &SuiteSpace,
    named: &[SuiteSpace],
    place: &Place,
) -> Result<Vec<String>, RecordError> {
    let mut patterns = files_among_priors(entry);
    for other in named.iter().filter(|other| other.sha256 != own.sha256) {
        let path = file_of(other).map_err(|cause| place.at("prior").error(cause))?;
        patterns.push(path.to_string_lossy().into_owned());
    }
    Ok(patterns)
}

/// The spaces that an entry's `prior` names with `suite:`.
pub(super) fn prior_spaces(
    entry: &Entry,
    environment: &Environment,
    place: &Place,
) -> Result<Vec<SuiteSpace>, RecordError> {
    let choices = entry
        .prior
        .iter()
        .filter_map(|text| text.strip_prefix(IN_SUITE));
    select(
        &choices.map(str::to_owned).collect_vec(),
        environment,
        &place.at("prior"),
    )
}

/// The rest of its `prior`.
pub(super) fn files_among_priors(entry: &Entry) -> Vec<String> {
    entry
        .prior
        .iter()
        .filter(|text| !text.starts_with(IN_SUITE))
        .cloned()
        .collect()
}

fn select(
    choices: &[String],
    environment: &Environment,
    place: &Place,
) -> Result<Vec<SuiteSpace>, RecordError> {
    if choices.is_empty() {
        return Ok(Vec::new());
    }
    let catalogue = Catalogue::read(environment.catalogue.as_deref())?;
    catalogue
        .select(choices)
        .map_err(|cause| place.error(cause))
}

fn file_of(space: &SuiteSpace) -> Result<std::path::PathBuf, String> {
    let lacking = || {
        format!(
            "`{}` has not been fetched; run `tunelab suite fetch {}`",
            space.name, space.suite
        )
    };
    space.file()?.ok_or_else(lacking)
}

/// Reads a space that has been fetched, as an experiment would.
pub fn read_suite_space(space: &SuiteSpace) -> Result<Recording, Error> {
    let mut options = ReadOptions::default();
    options.objective.clone_from(&space.objective);
    options.parameters.clone_from(&space.parameters);
    let whole =
        tunelab_formats::read_recording(&file_of(space).map_err(Error::Invalid)?, &options)?;
    slice(&whole, &space.set, &[])
        .map_err(|error| Error::Invalid(format!("`{}`: {error}", space.name)))
}
