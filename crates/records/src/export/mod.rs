//! Writes results in formats that other programs read.

mod cache;
mod csv;
mod evaluations;
mod header;
mod json;

use std::io;

use itertools::Itertools;

use crate::import::Collector;
use crate::journal::{ProblemResults, Results};
use crate::{ReadOptions, Recording};
pub use cache::write_cache;
pub(crate) use cache::{CACHE_ENTRY_KEYS, SIZE_IS_UNKNOWN};
pub use csv::{inert_cell, write_csv};
pub use evaluations::{Evaluation, evaluations, metric_columns};
pub use header::write_header;
pub use json::{write_recording, write_t4};

pub(crate) const RECORDING_FORMAT: &str = "tunelab-recording";
pub(crate) const RECORDING_VERSION: u64 = 1;
/// The key that keeps a failure's status where another tool's format has no word for it.
pub(crate) const EXACT_STATUS: &str = "tunelab_status";

/// Why results cannot be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The output cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The results do not fit the format.
    #[error("{0}")]
    Unfit(String),
}

/// The configurations that a problem's runs evaluated. Of one measured several times, the first result counts.
pub fn to_recording(results: &Results, problem: &ProblemResults) -> Result<Recording, ExportError> {
    let plan = &problem.plan;
    let rows = results
        .runs(problem)
        .flat_map(|(_, _, run)| &run.steps)
        .map(|step| &problem.rows[step.row()]);
    let mut collector = Collector::default();
    let (mut count, mut cut_short) = (0usize, false);
    for row in rows.unique_by(|row| &row.values) {
        let values = plan
            .parameters
            .iter()
            .map(|parameter| parameter.name())
            .zip(row.values.iter().cloned());
        collector
            .push(values, row.measurement.clone())
            .map_err(ExportError::Unfit)?;
        (count, cut_short) = (count + 1, cut_short || row.measurement.cut_short);
    }
    collector.objective = Some(plan.objective.clone());
    collector.provenance = plan.provenance.clone();
    collector.provenance.partial |= cut_short || plan.count != Some(count.to_string());
    collector
        .finish(&ReadOptions::default())
        .map_err(|cause| ExportError::Unfit(format!("{}: {cause}", plan.name)))
}
