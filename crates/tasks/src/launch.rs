//! Runs one variant of a kernel for its outputs.

use std::path::Path;

use tunelab_eval::{Inspection, Problem, Request};
use tunelab_formats::ReadOptions;
use tunelab_records::Measurement;

use crate::caller::Caller;
use crate::error::Error;

/// Runs the first configuration of a problem file, and writes each buffer into `folder` as `NAME.after.npy`.
pub fn launch(problem: &Path, folder: &Path, caller: &Caller) -> Result<Measurement, Error> {
    let problem = Problem::read(problem, &ReadOptions::default(), &caller.environment)?;
    let space = problem.space();
    let values = space
        .iter()
        .next()
        .map(|first| space.assignment(&first))
        .unwrap_or_default();
    let mut inspection = Inspection::default();
    inspection.dump = Some(folder.to_owned());
    let mut request = Request::new(&values);
    (request.trial, request.only_checks) = (Some(&inspection), true);
    Ok(problem.evaluate(&request)?)
}
