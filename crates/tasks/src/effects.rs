//! Refuses settings that would change nothing.

use itertools::Itertools;
use tunelab_eval::{Environment, Problem};
use tunelab_formats::ReadOptions;

use crate::error::Error;

pub(crate) const REPLAY: &str = "a replay, whose results are recorded";

/// Refuses a setting of the environment that changes nothing for any of these problems.
pub fn check_settings<'a>(
    environment: &Environment,
    problems: impl IntoIterator<Item = &'a Problem>,
) -> Result<(), Error> {
    let plans = problems.into_iter().map(Problem::plan);
    let live = plans.filter(|plan| !plan.replayed).collect_vec();
    let settings = [
        (
            "--device",
            environment.device.is_some()
                && live
                    .iter()
                    .all(|plan| plan.provenance.device.name.is_empty()),
            "a command that has no `device`",
        ),
        (
            "--launches",
            environment
                .launches
                .is_some_and(|count| live.iter().all(|plan| plan.deterministic && count > 1)),
            "a deterministic command, which is run once",
        ),
        (
            "--exempt",
            !environment.exempt.is_empty() && live.iter().all(|plan| plan.exempt.is_empty()),
            "a command",
        ),
    ];
    match settings.into_iter().find(|(_, is_idle, _)| *is_idle) {
        Some((flag, ..)) if live.is_empty() => Err(without_effect(flag, REPLAY)),
        Some((flag, _, subject)) => Err(without_effect(flag, subject)),
        None => Ok(()),
    }
}

/// Refuses an option that is for recordings, where the only file that is read describes a live problem.
pub fn check_reading(options: &ReadOptions, is_replayed: bool) -> Result<(), Error> {
    let flags = [
        ("--parameters", !options.parameters.is_empty()),
        ("--keep-best-duplicate", options.keep_best_duplicate),
        ("--decimal", options.decimal.is_some()),
        ("--time-unit", options.time_unit.is_some()),
    ];
    match flags
        .into_iter()
        .find(|(_, is_given)| *is_given && !is_replayed)
    {
        Some((flag, _)) => Err(without_effect(
            flag,
            "a live problem; it says how a recording is read",
        )),
        None => Ok(()),
    }
}

pub(crate) fn without_effect(flag: &str, subject: &str) -> Error {
    Error::Request(format!("{flag} has no effect on {subject}"))
}
