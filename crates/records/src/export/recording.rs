//! Makes a recording of what a problem's runs evaluated.

use itertools::Itertools;
use tunelab_space::Parameter;

use super::error::ExportError;
use crate::collector::Collector;
use crate::journal::results::{ProblemResults, Results};
use crate::read_options::ReadOptions;
use crate::recording::Recording;

/// The configurations that a problem's runs evaluated. Of one measured several times, the first result counts.
pub fn to_recording(results: &Results, problem: &ProblemResults) -> Result<Recording, ExportError> {
    let plan = &problem.plan;
    let rows = results
        .runs(problem)
        .flat_map(|(_, _, run)| &run.steps)
        .map(|step| &problem.rows[step.row()]);
    let mut collector = Collector::default();
    let mut is_any_cut_short = false;
    for row in rows.unique_by(|row| &row.values) {
        let names = plan.parameters.iter().map(Parameter::name);
        let values = names.zip(row.values.iter().cloned());
        collector
            .push(values, row.measurement.clone())
            .map_err(ExportError::Unfit)?;
        is_any_cut_short |= row.measurement.cut_short;
    }
    let covers_space = plan.count == Some(collector.measurements.len().to_string());
    collector.objective = Some(plan.objective.clone());
    collector.provenance = plan.provenance.clone();
    collector.provenance.partial |= is_any_cut_short || !covers_space;
    collector.provenance.unverified = plan.is_unverified();
    collector
        .finish(&ReadOptions::default())
        .map_err(|cause| ExportError::Unfit(format!("{}: {cause}", plan.name)))
}
