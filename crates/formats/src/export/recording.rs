//! Makes a recording of what a problem's runs evaluated.

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_records::journal::{Check, ProblemResults, Results};
use tunelab_records::{Measurement, Recording, Status};
use tunelab_space::{Parameter, Value};

use super::error::ExportError;
use crate::collector::Collector;
use crate::read_options::ReadOptions;

/// The configurations that a problem's runs evaluated. Each has the result that counts for it.
pub fn to_recording(results: &Results, problem: &ProblemResults) -> Result<Recording, ExportError> {
    let plan = &problem.plan;
    let mut collector = Collector::default();
    let mut is_any_cut_short = false;
    // The constants that make each of many sizes become parameters.
    let weighted = plan.sizes.iter().filter(|size| size.weight.is_some());
    let size_columns = weighted
        .flat_map(|size| size.values.keys())
        .unique()
        .cloned()
        .collect_vec();
    for (number, part) in problem.single_sizes().iter().enumerate() {
        let value_of = |name: &String| {
            plan.sizes[number]
                .values
                .get(name)
                .or(part.plan.provenance.constants.get(name))
                .cloned()
        };
        let size = size_columns
            .iter()
            .filter_map(|name| Some((name.as_str(), value_of(name)?)))
            .collect_vec();
        for (values, measurement) in measurements(results, part) {
            let names = plan.parameters.iter().map(Parameter::name);
            let values = size
                .iter()
                .cloned()
                .chain(names.zip(values.iter().cloned()));
            is_any_cut_short |= measurement.cut_short;
            collector
                .push(values, measurement)
                .map_err(ExportError::Unfit)?;
        }
    }
    let covers_space = plan.count
        == Some((collector.measurements.len() / problem.single_sizes().len()).to_string());
    collector.objective = Some(plan.objective.clone());
    collector.provenance = plan.provenance.clone();
    collector.provenance.size_columns = size_columns.clone();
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

/// An earlier request, for a compile alone or for another size, may have paid for a build or seen it fail.
fn measurements<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> IndexMap<&'a [Value], Measurement> {
    let entries = results.entries(problem).into_iter();
    let mut found: IndexMap<_, _> = entries
        .map(|entry| {
            (
                entry.values,
                Measurement {
                    recommended: false,
                    ..entry.measurement.into_owned()
                },
            )
        })
        .collect();
    let runs = results.runs(problem).filter(|(_, _, run)| !run.is_plain());
    for trial in runs.flat_map(|(_, _, run)| problem.trials(run)) {
        let Some(measured) = trial.measurement else {
            continue;
        };
        if let Some(known) = found.get_mut(trial.values) {
            if known.cost.compile == 0.0 {
                known.cost.compile = measured.cost.compile;
            }
        } else if trial.demand.size.is_none() && measured.status != Status::Ok {
            found.insert(trial.values, measured.clone());
        }
    }
    found
}
