//! Makes a recording of what a problem's runs evaluated.

use tunelab_records::journal::{Check, ProblemResults, Results};
use tunelab_records::{Measurement, Recording};
use tunelab_space::Parameter;

use super::error::ExportError;
use crate::collector::Collector;
use crate::read_options::ReadOptions;

/// The configurations that a problem's runs evaluated. Each has the result that counts for it.
pub fn to_recording(results: &Results, problem: &ProblemResults) -> Result<Recording, ExportError> {
    let plan = &problem.plan;
    let mut collector = Collector::default();
    let mut is_any_cut_short = false;
    for row in results.entries(problem) {
        let names = plan.parameters.iter().map(Parameter::name);
        let values = names.zip(row.values.iter().cloned());
        is_any_cut_short |= row.measurement.cut_short;
        let measurement = Measurement {
            recommended: false,
            ..row.measurement.into_owned()
        };
        collector
            .push(values, measurement)
            .map_err(ExportError::Unfit)?;
    }
    let covers_space = plan.count == Some(collector.measurements.len().to_string());
    collector.objective = Some(plan.objective.clone());
    collector.provenance = plan.provenance.clone();
    if !plan.replayed {
        let endings = results
            .runs(problem)
            .filter_map(|(_, _, run)| run.ending.as_ref());
        // Only an experiment's first run has to start the workers.
        collector.provenance.startup_s = endings.map(|ending| ending.startup_s).fold(0.0, f64::max);
    }
    collector.provenance.partial |= is_any_cut_short || !covers_space;
    collector.provenance.unverified = problem.check() == Check::Nothing;
    collector.provenance.variants_agree = problem.check() == Check::VariantsAgree;
    let conditional = plan
        .parameters
        .iter()
        .filter(|it| it.inactive_position().is_some());
    collector.provenance.conditional = conditional.map(|it| it.name().to_owned()).collect();
    collector
        .finish(&ReadOptions::default())
        .map_err(|cause| ExportError::Unfit(format!("{}: {cause}", plan.name)))
}
