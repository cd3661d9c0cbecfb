//! What follows a run: its report, and whether it has succeeded.

use std::path::Path;

use itertools::Itertools;
use tunelab_eval::Outcome;
use tunelab_records::journal::{ProblemResults, Results};
use tunelab_records::{Status, Tally};

use crate::caller::Caller;
use crate::error::Error;
use crate::notice::Notice;
use crate::spending::evaluated;

/// The most causes of failed runs that are listed.
const LISTED_FAILURES: usize = 10;

/// Writes the report, and fails if the run was stopped, a strategy failed or a problem has no working variant.
pub(crate) fn conclude(outcome: &Outcome, folder: &Path, caller: &Caller) -> Result<(), Error> {
    if outcome.stopped {
        return Err(Error::Stopped(folder.to_owned()));
    }
    let report = tunelab_report::write_html(&outcome.results, folder)?;
    caller.notify(Notice::Report(report));
    check_strategies(outcome, caller)?;
    let failures = outcome
        .results
        .single_sizes()
        .filter_map(|problem| check_problem(&outcome.results, problem).err());
    match failures.take(LISTED_FAILURES).join("\n") {
        causes if causes.is_empty() => Ok(()),
        causes => Err(Error::NoAnswer(causes)),
    }
}

fn check_strategies(outcome: &Outcome, caller: &Caller) -> Result<(), Error> {
    let distinct = outcome
        .failed_runs
        .iter()
        .unique_by(|(run, cause)| (&run.strategy, cause));
    for (run, cause) in distinct.take(LISTED_FAILURES) {
        caller.notify(Notice::FailedRun(run.clone(), cause.clone()));
    }
    if !outcome.failed_runs.is_empty() {
        return Err(Error::NoAnswer(format!(
            "a strategy failed in {} of the runs; the folder keeps such runs until `--redo LABEL` makes them again",
            outcome.failed_runs.len()
        )));
    }
    Ok(())
}

/// Fails if variants of the problem were evaluated and none worked.
fn check_problem(results: &Results, problem: &ProblemResults) -> Result<(), Error> {
    if results.winner(problem).is_some() {
        return Ok(());
    }
    let measurements = || evaluated(results, problem).map(|row| &row.measurement);
    let Some(first) = measurements().next() else {
        return Ok(());
    };
    let successes = measurements().filter(|measured| measured.status == Status::Ok);
    let mut unmet = successes
        .filter_map(|measured| problem.plan.objective.unmet(measured))
        .unique()
        .peekable();
    if unmet.peek().is_some() {
        return Err(Error::NoAnswer(format!(
            "no variant of `{}` that was tried meets the requirement {}",
            problem.plan.name,
            unmet.map(|text| format!("`{text}`")).join(" and ")
        )));
    }
    let statuses = Tally::from_iter(measurements());
    let mut message = format!("no variant of `{}` worked ({statuses})", problem.plan.name);
    if !first.log.is_empty() {
        message += &format!(". The first failure:\n{}", first.log);
    }
    Err(Error::NoAnswer(message))
}
