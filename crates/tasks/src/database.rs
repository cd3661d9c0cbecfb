//! Looks configurations up in a database's file, and changes that.

use std::path::Path;

use tunelab_database::{Answer, Batch, Database, Device, Limits, OnRevision, Query, Selection};
use tunelab_device::{Api, select_devices};

use itertools::Itertools;
use tunelab_eval::Problem;

use crate::caller::Caller;
use crate::error::Error;
use crate::notice::Notice;

/// The best configuration for `query` within `limits`, of the database that was read from `path`.
///
/// `present` chooses a device of this machine. It adds its limits, and the fields that the query's device lacks.
pub fn look_up<'a>(
    database: &'a Database,
    path: &Path,
    mut query: Query,
    mut limits: tunelab_space::Limits,
    present: Option<&str>,
    caller: &Caller,
) -> Result<Answer<'a>, Error> {
    let find = |query: &Query| {
        database.lookup(query).map_err(|miss| {
            not_held(
                &format!("there is no answer for `{}`: {miss}", query.kernel),
                database,
                path,
            )
        })
    };
    if present.is_some() {
        let device = present_device(
            database.backend(&query.kernel, &query.precision),
            present,
            caller,
        )?;
        query.device = query.device.or(Device::from(&device.identity));
        if find(&query)?.needs.is_some() {
            limits = limits.intersect(&device.limits);
        } else {
            let warning =
                "the device's limits are not checked, since the kernel's needs are not known";
            caller.notify(Notice::Warning(warning.to_owned()));
        }
    }
    query.limits = Limits::from(limits);
    find(&query)
}

fn present_device(
    backend: Option<&str>,
    choice: Option<&str>,
    caller: &Caller,
) -> Result<tunelab_device::Device, Error> {
    let api = backend
        .map_or(Ok(Api::OpenCl), str::parse)
        .map_err(Error::of_request)?;
    let chosen = select_devices(caller.environment.devices_of(api)?, choice);
    Ok(chosen.map_err(tunelab_eval::Error::from)?.swap_remove(0))
}

/// Removes results from a database's file, and gives its contents before and after.
pub fn remove(path: &Path, selection: &Selection) -> Result<(Database, Database), Error> {
    let held = Database::read(path)?;
    if held.clone().remove(selection).is_empty() {
        return Err(not_held("there are no such results", &held, path));
    }
    Ok(Database::update(path, |mut database| {
        database.remove(selection);
        Ok(database)
    })?)
}

/// Adds fresh measurements to a database's file.
pub(crate) fn store(batches: impl Iterator<Item = Batch>, path: &Path) -> Result<(), Error> {
    Database::update(path, |mut database| {
        for batch in batches {
            database = database.add(batch, OnRevision::Refuse)?;
        }
        Ok(database)
    })?;
    Ok(())
}

/// A live problem can begin a database, and is refused now if that could not take its results.
pub(crate) fn open_for(problem: &Problem, path: &Path) -> Result<Database, Error> {
    let database = if path.exists() {
        Database::read(path)?
    } else {
        Database::default()
    };
    let plans = problem.single_sizes().iter().map(Problem::plan);
    // A size that nothing fits has no kernel.
    let plans =
        plans.filter(|plan| !problem.plan().has_many_sizes() || !plan.provenance.kernel.is_empty());
    let refuse = |cause: String| {
        let remedy = "tune without --db, and add the results with `tunelab db add`";
        Error::Request(format!(
            "{} cannot take the results, so {remedy}: {cause}",
            path.display()
        ))
    };
    let mut filings = plans
        .clone()
        .map(|plan| &plan.provenance)
        .map(|it| (&it.kernel, &it.precision, &it.size));
    if !filings.all_unique() {
        return Err(Error::Request(format!(
            "{} cannot take the results, since the problem's `size`, `precision` and `name` do not tell its sizes apart; \
             name the constants in the problem file, as in `size = [\"M\", \"N\"]`",
            path.display()
        )));
    }
    for plan in plans {
        let batch = Batch::new(&plan.provenance, &plan.objective, &plan.parameters);
        database
            .check(&batch)
            .map_err(|error| refuse(error.to_string()))?;
    }
    Ok(database)
}

/// A failure that says what there is in place of what was asked for.
pub fn not_held(cause: &str, database: &Database, path: &Path) -> Error {
    Error::NoAnswer(format!(
        "{cause}. {} holds:\n{}",
        path.display(),
        database.contents()
    ))
}
