//! What follows a run: its report, and whether the command has succeeded.

use std::path::Path;

use itertools::Itertools;
use tunelab_eval::Outcome;

use super::spending::evaluated;
use crate::error::CommandError;
use crate::output::{describe_tally, notify, tally};

/// The most causes of failed runs that are listed.
const LISTED_FAILURES: usize = 10;

/// Writes the report, and fails if the run was stopped, a strategy failed or a problem has no working variant.
pub(crate) fn conclude(outcome: &Outcome, folder: &Path) -> Result<(), CommandError> {
    if outcome.stopped {
        return Err(CommandError::Other(format!(
            "stopped; the same command goes on from what {} holds",
            folder.display()
        )));
    }
    notify(format!(
        "report: {}",
        tunelab_report::write_html(&outcome.results, folder)?.display()
    ));
    let distinct = outcome
        .failed_runs
        .iter()
        .unique_by(|(run, cause)| (&run.strategy, cause));
    for (run, cause) in distinct.take(LISTED_FAILURES) {
        notify(format!(
            "strategy `{}` failed on `{}`, repeat {}: {cause}",
            run.strategy, run.problem, run.repeat
        ));
    }
    if !outcome.failed_runs.is_empty() {
        return Err(CommandError::Other(format!(
            "a strategy failed in {} of the runs; the folder keeps such runs until `--redo LABEL` makes them again",
            outcome.failed_runs.len()
        )));
    }
    for problem in outcome
        .results
        .problems()
        .filter(|problem| outcome.results.winner(problem).is_none())
    {
        let Some(first) = evaluated(&outcome.results, problem).next() else {
            continue;
        };
        let statuses = describe_tally(&tally(
            evaluated(&outcome.results, problem).map(|row| &row.measurement),
        ));
        let (name, log) = (&problem.plan.name, &first.measurement.log);
        return Err(CommandError::Other(format!(
            "no variant of `{name}` worked ({statuses}). The first failure:\n{log}"
        )));
    }
    Ok(())
}
