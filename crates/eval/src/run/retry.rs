//! Measures failed configurations again, for when the machine was at fault.

use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;
use tunelab_device::Stop;
use tunelab_records::Status;
use tunelab_records::journal::{Journal, Record, Row};

use crate::{Error, Problem, Request};

/// Refuses a status that is not to be retried.
pub(super) fn check(statuses: &[Status]) -> Result<(), Error> {
    let cause = match statuses
        .iter()
        .find(|status| matches!(status, Status::Ok | Status::Incorrect))
    {
        Some(Status::Ok) => "only failures can be retried, not `ok`",
        Some(_) => {
            "a variant that was once caught wrong stays `incorrect`, since a race shows only now and then"
        }
        None => return Ok(()),
    };
    Err(Error::Invalid(format!(
        "{cause}; --restart measures everything anew"
    )))
}

/// Replaces each of a live problem's results that has one of `statuses`.
pub(super) fn run(
    problem: &Problem,
    statuses: &[Status],
    journal: &mut Journal,
    stop: &Stop,
) -> Result<(), Error> {
    let results = journal.results();
    let Some(known) = results.problem(&problem.plan.name) else {
        return Ok(());
    };
    let steps = results.runs(known).flat_map(|(_, _, run)| &run.steps);
    let failed = steps
        .map(|step| &known.rows[step.row()])
        .filter(|row| statuses.contains(&row.measurement.status));
    let failed = failed.unique_by(|row| (&row.values, row.measurement.status));
    let failed = failed
        .map(|row| (known.assignment(&row.values), row.measurement.status))
        .collect_vec();
    if failed.is_empty() {
        return Ok(());
    }
    let journal = Mutex::new(journal);
    problem.threads()?.install(|| {
        failed.par_iter().try_for_each(|(values, status)| {
            if stop.is_requested() {
                return Err(tunelab_device::DeviceError::Stopped.into());
            }
            let measurement = problem.evaluate(&Request::new(values).ending_at(stop))?;
            let row = Row::new(values.values().cloned(), measurement);
            Ok(journal
                .lock()
                .append(Record::Overruled(problem.plan.name.clone(), *status, row))?)
        })
    })
}
