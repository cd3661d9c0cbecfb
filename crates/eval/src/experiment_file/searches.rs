//! Makes searches for options of an experiment file's `tune` tables, and keeps their problems apart.

use itertools::Itertools;
use tunelab_problems::{Place, TuneSpec};
use tunelab_records::RecordError;
use tunelab_strategies::Prior;

use super::strategies::Family;
use crate::environment::Environment;
use crate::experiment::{Experiment, MAX_REPEATS, OptionTuning};
use crate::problem::{Problem, Source};

const DEFAULT_CANDIDATES: usize = 30;
const MAX_CANDIDATES: usize = 10_000;

/// Adds each family's search, and takes all training problems out of the comparison.
pub(super) fn add(
    experiment: &mut Experiment,
    families: &[Family],
    environment: &Environment,
) -> Result<(), RecordError> {
    let mut places = Vec::new();
    for family in families {
        if let Some(spec) = &family.entry.tune {
            let place = family.place.at("tune");
            let tuning = tuning(experiment, family, spec, &place, environment)?;
            experiment.option_tunings.push(tuning);
            places.push(place);
        }
    }
    let tunings = &experiment.option_tunings;
    experiment.problems.retain(|problem| {
        let mut training = tunings
            .iter()
            .filter(|tuning| !tuning.has_folds)
            .flat_map(|tuning| &tuning.problems);
        !training.any(|used| used.plan.name == problem.plan.name)
    });
    for (tuning, place) in tunings.iter().zip(places) {
        place.require(
            !experiment.problems.is_empty(),
            "every problem is for training, so none is left to test the chosen options on",
        )?;
        for training in &tuning.problems {
            let is_test =
                |test: &&Problem| !tuning.has_folds || test.plan.family() != training.plan.family();
            check_training(training, experiment.problems.iter().filter(is_test))
                .map_err(|cause| place.error(cause))?;
        }
    }
    Ok(())
}

fn tuning(
    experiment: &Experiment,
    family: &Family,
    spec: &TuneSpec,
    place: &Place,
    environment: &Environment,
) -> Result<OptionTuning, RecordError> {
    let count = |key: &str, given: usize, most: usize| {
        let cause = format!("`{key}` must be from 1 to {most}");
        place.at(key).require((1..=most).contains(&given), cause)?;
        Ok::<_, RecordError>(given)
    };
    let searcher = environment
        .strategy_from(place.folder(), spec.with.as_deref().unwrap_or("auto"))
        .map_err(|error| place.at("with").error(error))?;
    let tag = spec.tag.as_deref().unwrap_or("train");
    let mut problems = experiment.problems.clone();
    if spec.leave_one_out {
        let place = place.at("leave_one_out");
        place.require(
            spec.tag.is_none(),
            "`leave_one_out` trains on all other families, so it takes no `tag`",
        )?;
        place.require(
            family.arm_labels()?.is_empty(),
            "`leave_one_out` chooses several sets of options, so it has none to `ablate`",
        )?;
        place.require(
            !problems
                .iter()
                .map(|problem| problem.plan.family())
                .all_equal(),
            "`leave_one_out` needs problems of at least two kernels; `family` tells them apart",
        )?;
    } else {
        problems.retain(|problem| problem.plan.tags.iter().any(|own| own == tag));
    }
    place.at("tag").require(
        !problems.is_empty(),
        format!("no problem has the tag `{tag}`, so there is none to choose options on"),
    )?;
    let candidates = spec.candidates.unwrap_or(DEFAULT_CANDIDATES);
    let repeats = spec.repeats.unwrap_or(experiment.repeats);
    Ok(OptionTuning {
        label: family.label.to_owned(),
        arms: family.arm_labels()?,
        has_folds: spec.leave_one_out,
        searcher,
        space: spec.space(&family.factory, &family.entry.options, place)?,
        candidates: count("candidates", candidates, MAX_CANDIDATES)?,
        repeats: count("repeats", repeats, MAX_REPEATS)?,
        problems,
    })
}

/// A candidate's score must not depend on the other candidates, nor tell anything about a test problem.
fn check_training<'a>(
    training: &Problem,
    tests: impl Iterator<Item = &'a Problem>,
) -> Result<(), String> {
    let name = &training.plan.name;
    let Source::Replay(recording) = &training.source else {
        return Err(format!(
            "the training problem `{name}` is live; record it, and replay that"
        ));
    };
    let budget = training.plan.budget;
    let limits = [
        budget.evaluations.is_some(),
        budget.launches.is_some(),
        budget.seconds.is_some(),
    ];
    if limits.into_iter().filter(|&is_set| is_set).count() > 1 {
        return Err(format!(
            "the training problem `{name}` needs a budget in evaluations or in seconds, or else in launches, and not in several"
        ));
    }
    let measurements = Prior::from(&**recording);
    for test in tests {
        if test.check_prior(name, &measurements).is_err() {
            return Err(format!(
                "the test problem `{}` has the measurements of the training problem `{name}`, so it would flatter \
                 the chosen options",
                test.plan.name
            ));
        }
    }
    Ok(())
}
