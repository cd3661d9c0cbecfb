//! Makes replays of the spaces of public suites.

use itertools::Itertools;
use tunelab_formats::ReadOptions;
use tunelab_problems::{Catalogue, Place, ProblemEntry, PublicSpace};
use tunelab_records::{Objective, RecordError, Recording, slice};

use crate::budget::BudgetRule;
use crate::environment::Environment;
use crate::error::Error;

type Entry = ProblemEntry<BudgetRule>;

/// The spaces that an entry's `suite` stands for.
pub(super) fn spaces(
    entry: &Entry,
    environment: &Environment,
    place: &Place,
) -> Result<Vec<PublicSpace>, RecordError> {
    let catalogue = Catalogue::read(environment.catalogue.as_deref())?;
    let chosen = entry
        .suite
        .iter()
        .map(|choice| catalogue.select(choice))
        .flatten_ok();
    let chosen: Vec<_> = chosen
        .try_collect()
        .map_err(|cause| place.at("suite").error(cause))?;
    Ok(chosen
        .into_iter()
        .unique_by(|space| (&space.suite, &space.name))
        .cloned()
        .collect())
}

/// An entry with `replay` for each of those. What the experiment says outweighs the catalogue.
pub(super) fn entries(
    entry: &Entry,
    objective: Option<Objective>,
    environment: &Environment,
    place: &Place,
) -> Result<Vec<Entry>, RecordError> {
    let replay = |space: PublicSpace| {
        let path = std::path::absolute(space.cached()).unwrap_or_default();
        let suite = &space.suite;
        place.at("suite").require(
            path.is_file(),
            format!(
                "`{}` has not been fetched; run `tunelab suite fetch {suite}`",
                space.name
            ),
        )?;
        let mut own = entry.clone();
        own.suite = Default::default();
        own.replay = tunelab_problems::Several::Many(vec![path.to_string_lossy().into_owned()]);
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

/// Reads a space that has been fetched, as an experiment would.
pub fn read_public_space(space: &PublicSpace) -> Result<Recording, Error> {
    let mut options = ReadOptions::default();
    options.objective.clone_from(&space.objective);
    options.parameters.clone_from(&space.parameters);
    let whole = tunelab_formats::read_recording(&space.cached(), &options)?;
    slice(&whole, &space.set, &[])
        .map_err(|error| Error::Invalid(format!("`{}`: {error}", space.name)))
}
