//! Splits a recording by the columns that say the size.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use tunelab_problems::SizesSpec;
use tunelab_records::{Measurement, Recording, Size, Status};
use tunelab_space::{Assignment, Parameter, Space, describe, suggestion};

use super::listed;
use crate::environment::Environment;
use crate::error::Error;
use crate::problem::{Problem, Source};

/// One size's measurements, by the positions of the other parameters.
type Sheet<'a> = IndexMap<Vec<u32>, &'a Measurement>;

impl Problem {
    /// Splits a replay by the environment's sizes, or without any, by those that its recording says it has.
    pub(crate) fn with_recorded_sizes(self, environment: &Environment) -> Result<Self, Error> {
        let columns = &self.plan.provenance.size_columns;
        let varies = |parameter: &Parameter| {
            parameter.values().len() > 1 && columns.iter().any(|name| name == parameter.name())
        };
        match environment.sizes_alone()? {
            Some(sizes) => self.split_by(sizes),
            None if self.space.parameters().iter().any(varies) => {
                self.split_by(&SizesSpec::Columns(columns.clone()))
            }
            None => Ok(self),
        }
    }

    /// The replay in which some of this one's parameters say the size. What a size lacks does not fit there.
    fn split_by(&self, spec: &SizesSpec) -> Result<Self, Error> {
        let Source::Replay(recording) = &self.source else {
            return Err(Error::Invalid("only a recording has columns".to_owned()));
        };
        let parameters = recording.space().parameters();
        let listed = match spec {
            SizesSpec::Columns(_) => None,
            SizesSpec::Listed(listed) => Some(listed::weighted(listed)?),
        };
        let names = match spec {
            SizesSpec::Columns(names) => names.iter().collect_vec(),
            SizesSpec::Listed(_) => listed
                .iter()
                .flatten()
                .flat_map(|size| size.values.keys())
                .collect(),
        };
        let columns: Vec<_> = names
            .into_iter()
            .unique()
            .map(|name| column(parameters, name))
            .try_collect()?;
        let others = (0..parameters.len())
            .filter(|place| !columns.contains(place))
            .collect_vec();
        if columns.is_empty() || others.is_empty() {
            return Err(Error::Invalid(
                "`sizes` must name some of the recording's parameters, but not all".to_owned(),
            ));
        }

        let mut sheets = IndexMap::<Vec<u32>, Sheet<'_>>::new();
        for (configuration, measured) in recording.rows() {
            let [size, rest] = [&columns, &others].map(|places| {
                places
                    .iter()
                    .map(|&at| configuration.positions()[at])
                    .collect()
            });
            sheets.entry(size).or_default().insert(rest, measured);
        }
        sheets.sort_unstable_keys();
        let values_of = |positions: &[u32]| -> Assignment {
            let pairs = columns
                .iter()
                .map(|&column| &parameters[column])
                .zip(positions);
            pairs
                .map(|(column, &at)| {
                    (
                        column.name().to_owned(),
                        column.values()[at as usize].clone(),
                    )
                })
                .collect()
        };
        let recorded = sheets
            .iter()
            .map(|(size, sheet)| (Size::weighted(values_of(size), 1.0), sheet))
            .collect_vec();
        let find = |wanted: Size| {
            let (size, sheet) = recorded
                .iter()
                .find(|(size, _)| size.values == wanted.values)
                .ok_or_else(|| {
                    Error::Invalid(format!(
                        "`sizes` has ({}), which the recording lacks",
                        describe(&wanted.values)
                    ))
                })?;
            Ok::<_, Error>((
                Size::weighted(size.values.clone(), wanted.weight.unwrap_or(1.0)),
                *sheet,
            ))
        };
        let (sizes, sheets): (Vec<_>, Vec<_>) = match listed {
            Some(listed) => listed.into_iter().map(find).try_collect()?,
            None => recorded.into_iter().unzip(),
        };
        listed::check(&sizes)?;
        let tuned = others
            .iter()
            .map(|&place| parameters[place].clone())
            .collect_vec();
        self.of_sheets(recording, &tuned, sizes, &sheets)
    }

    fn of_sheets(
        &self,
        recording: &Recording,
        tuned: &[Parameter],
        sizes: Vec<Size>,
        sheets: &[&Sheet<'_>],
    ) -> Result<Self, Error> {
        let variants = sheets
            .iter()
            .flat_map(|sheet| sheet.keys())
            .unique()
            .sorted()
            .collect_vec();
        let (space, configurations) = Space::from_rows(tuned, variants.iter().copied().cloned())
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let objective = recording.objective();
        let replay = |measurements: Vec<Measurement>| {
            let mut provenance = recording.provenance.clone();
            provenance.size_columns.clear();
            let rows = configurations.iter().cloned().zip(measurements).collect();
            let mut problem = Self::replay(
                &self.plan.name,
                Arc::new(Recording::new(
                    space.clone(),
                    rows,
                    objective.clone(),
                    provenance,
                )),
            );
            problem
                .plan
                .fingerprints
                .clone_from(&self.plan.fingerprints);
            problem
        };
        let lacking = Measurement::failed(Status::Limit, "the recording lacks it at this size");
        let cell = |sheet: &Sheet<'_>, variant: &Vec<u32>| {
            sheet.get(variant).copied().unwrap_or(&lacking).clone()
        };
        let part = |sheet: &&Sheet<'_>| {
            replay(
                variants
                    .iter()
                    .map(|variant| cell(sheet, variant))
                    .collect(),
            )
        };
        let parts = sheets.iter().map(part).collect();
        let at_all = |variant: &&Vec<u32>| {
            let mut whole = Measurement::of_sizes(
                sheets.iter().map(|sheet| cell(sheet, variant)).collect(),
                &sizes,
                objective,
            );
            // One build serves all sizes.
            whole.cost.compile = whole
                .at_sizes
                .iter()
                .map(|own| own.cost.compile)
                .fold(0.0, f64::max);
            whole
        };
        let mut whole = replay(variants.iter().map(at_all).collect());
        whole.tables.clone_from(&self.tables);
        Ok(whole.with_parts(sizes, parts))
    }
}

fn column(parameters: &[Parameter], name: &str) -> Result<usize, Error> {
    parameters
        .iter()
        .position(|parameter| parameter.name() == name)
        .ok_or_else(|| {
            let hint = suggestion(name, parameters.iter().map(Parameter::name));
            Error::Invalid(format!(
                "`sizes` has `{name}`, which is no parameter's column in the recording{hint}"
            ))
        })
}
