//! A recording as columns of small numbers.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tunelab_records::journal::ProblemResults;
use tunelab_records::score::Scale;
use tunelab_records::{Measurement, Objective, Recording};
use tunelab_space::{Parameter, Value};

/// One parameter's value in each row.
pub(super) struct Factor<'a> {
    pub(super) name: &'a str,
    pub(super) levels: IndexSet<&'a Value, FxBuildHasher>,
    /// Places in `levels`.
    pub(super) codes: Vec<u32>,
}

/// Every configuration of a recording, with its result unless it failed.
pub(crate) struct Terrain<'a> {
    pub(crate) name: &'a str,
    pub(super) factors: Vec<Factor<'a>>,
    pub(super) values: Vec<Option<f64>>,
    pub(crate) qualities: Vec<Option<f64>>,
    scale: Option<Scale>,
}

impl<'a> Terrain<'a> {
    pub(crate) fn of_problem(problem: &'a ProblemResults) -> Self {
        let plan = &problem.plan;
        let rows = problem
            .rows
            .iter()
            .map(|row| (row.values.iter(), &row.measurement));
        Self::new(&plan.name, &plan.parameters, &plan.objective, rows)
    }

    pub(crate) fn of_recording(name: &'a str, recording: &'a Recording) -> Self {
        let space = recording.space();
        let rows = recording
            .rows()
            .iter()
            .map(|(at, measured)| (space.values(at), measured));
        Self::new(name, space.parameters(), recording.objective(), rows)
    }

    pub(super) fn new(
        name: &'a str,
        parameters: &'a [Parameter],
        objective: &Objective,
        rows: impl Iterator<Item = (impl Iterator<Item = &'a Value>, &'a Measurement)>,
    ) -> Self {
        let factor = |parameter: &'a Parameter| Factor {
            name: parameter.name(),
            levels: IndexSet::default(),
            codes: Vec::new(),
        };
        let mut factors = parameters.iter().map(factor).collect_vec();
        let mut values = Vec::new();
        for (configuration, measurement) in rows {
            for (factor, value) in factors.iter_mut().zip(configuration) {
                factor.codes.push(factor.levels.insert_full(value).0 as u32);
            }
            values.push(objective.value(measurement));
        }
        let scale = Scale::of_values(objective, values.iter().flatten().copied());
        let qualities = values.iter().map(|value| Some(scale?.quality((*value)?)));
        Self {
            name,
            factors,
            qualities: qualities.collect(),
            values,
            scale,
        }
    }

    pub(super) fn varied(&self) -> Vec<&Factor<'a>> {
        self.factors
            .iter()
            .filter(|factor| factor.levels.len() > 1)
            .collect()
    }

    pub(super) fn optimum(&self) -> Option<f64> {
        self.scale.map(Scale::best)
    }

    /// Whether a row's result is off the optimum by at most a share of it, or of the range where that is the scale.
    pub(super) fn is_within(&self, row: usize, margin: f64) -> bool {
        const ROUNDING: f64 = 1e-12;
        let least = match self.scale {
            Some(Scale::Lowest(_)) => 1.0 / (1.0 + margin),
            _ => 1.0 - margin,
        };
        self.qualities[row].is_some_and(|quality| quality >= least - ROUNDING)
    }
}
