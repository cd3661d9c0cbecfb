//! Makes strategies of an experiment file's `[[strategy]]` tables.

use tunelab_problems::{Place, StrategyEntry};
use tunelab_records::RecordError;

use crate::environment::Environment;
use crate::experiment::Experiment;

/// Adds the strategy, or with a sweep one for each combination.
pub(super) fn add(
    experiment: &mut Experiment,
    entry: &StrategyEntry,
    place: &Place,
    environment: &Environment,
) -> Result<(), RecordError> {
    let (factory, name) = match (&entry.name, &entry.command) {
        (Some(name), None) => {
            let factory = environment
                .strategy(name)
                .map_err(|error| place.at("use").error(error))?;
            (factory, name)
        }
        (None, Some(words)) => {
            let factory = tunelab_external::program(words, place.folder(), environment.host())
                .map_err(|error| place.at("command").error(error))?;
            (factory, &words[words.len() - 1])
        }
        _ => return Err(place.error("a strategy needs either `use` or `command`")),
    };
    let at_label = place.at(if entry.sweep.is_empty() {
        "label"
    } else {
        "sweep"
    });
    for point in entry.points(name, place)? {
        if let Err(error) = factory.resolve(&point.options) {
            let table = if entry.sweep.contains_key(&error.name) {
                "sweep"
            } else {
                "options"
            };
            return Err(place
                .at(table)
                .at(&error.name)
                .error(format!("{name}: {error}")));
        }
        experiment
            .add_strategy(&point.label, &factory, &point.options)
            .map_err(|error| at_label.error(error))?;
    }
    Ok(())
}
