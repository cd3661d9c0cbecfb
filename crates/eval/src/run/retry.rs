//! Corrects a journal's live results before a run goes on from them.

use itertools::Itertools;
use rayon::prelude::*;
use tunelab_device::{DeviceError, Stop};
use tunelab_records::Status;
use tunelab_records::journal::{Journal, Record, Results, Row};
use tunelab_space::Assignment;
use tunelab_tuner::SharedJournal;

use crate::error::Error;
use crate::evaluator::Request;
use crate::problem::Problem;

/// A configuration, with the status that it failed with.
struct Failed {
    values: Assignment,
    status: Status,
}

/// Refuses a status that is not to be retried.
pub(super) fn check(statuses: &[Status]) -> Result<(), Error> {
    let cause = if statuses.contains(&Status::Ok) {
        "only failures can be retried, not `ok`"
    } else if statuses.contains(&Status::Incorrect) {
        "a variant that was once caught wrong stays `incorrect`, since a race shows only now and then"
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!(
        "{cause}; --restart measures everything anew"
    )))
}

/// Journals what is known from elsewhere to be wrong.
pub(super) fn note_caught_wrong(problem: &Problem, journal: &mut Journal) -> Result<(), Error> {
    let name = &problem.plan.name;
    for row in &problem.caught_wrong {
        let known = journal.results().problem(name);
        if known.is_some_and(|known| known.caught_wrong(&row.values).is_none()) {
            journal.append(Record::Overruled(name.clone(), Status::Ok, row.clone()))?;
        }
    }
    Ok(())
}

/// Measures again each configuration that failed with one of `statuses`, for when the machine was at fault, and
/// each that was set aside under another baseline or fewer exemptions.
pub(super) fn run(
    problem: &Problem,
    statuses: &[Status],
    journal: &SharedJournal,
    stop: &Stop,
) -> Result<(), Error> {
    let failures = failures(problem, statuses, journal.lock().results());
    if failures.is_empty() {
        return Ok(());
    }
    let retry = |failed: &Failed| {
        if stop.is_requested() {
            return Err(DeviceError::Stopped.into());
        }
        let measurement = problem.evaluate(&Request::new(&failed.values).ending_at(stop))?;
        let row = Row::new(failed.values.values().cloned(), measurement);
        let record = Record::Overruled(problem.plan.name.clone(), failed.status, row);
        let mut journal = journal.lock();
        problem.note_baseline(&mut journal)?;
        Ok(journal.append(record)?)
    };
    problem
        .threads()?
        .install(|| failures.par_iter().try_for_each(retry))
}

fn failures(problem: &Problem, statuses: &[Status], results: &Results) -> Vec<Failed> {
    let Some(known) = results.problem(&problem.plan.name) else {
        return Vec::new();
    };
    let steps = results.runs(known).flat_map(|(_, _, run)| &run.steps);
    let rows = steps.map(|step| &known.rows[step.row()]);
    let is_in_doubt = |row: &Row| {
        row.measurement.status == Status::Differs && known.to_compare_again.contains(&row.values)
    };
    rows.filter(|row| statuses.contains(&row.measurement.status) || is_in_doubt(row))
        .unique_by(|row| (&row.values, row.measurement.status))
        .map(|row| Failed {
            values: known.assignment(&row.values),
            status: row.measurement.status,
        })
        .collect()
}
