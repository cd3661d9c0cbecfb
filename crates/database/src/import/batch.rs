//! One device's measurements at one size, on their way into a database.

use std::collections::BTreeSet;

use tunelab_records::journal::{ProblemResults, Results, confirmation_time};
use tunelab_records::{Measurement, Objective, Provenance, Recording, Status};
use tunelab_space::{self as space, Parameter};

use super::stored::{stored_device, to_stored};
use super::{needs, size_rules};
use crate::section::{Confirmed, RowResult, Section, Setting};
use crate::table::{KernelKey, KernelTable};
use crate::value::{Values, describe};
use crate::{Device, Error};

/// The digits of a source's hash that are kept.
const HASH_DIGITS: usize = 12;

/// One device's measurements of one kernel at one size.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The kernel, precision, size and device.
    pub provenance: Provenance,
    pub(super) objective: Objective,
    pub(super) parameters: Vec<String>,
    pub(super) rows: Vec<(Values, RowResult)>,
    /// The best configuration, where that is known better than by its number.
    pub(super) winner: Option<Values>,
    confirmed: Confirmed,
    /// The bytes of local memory that compilers have reported.
    local_memory: Vec<(Values, u64)>,
    /// A parameter that can be inactive, which a database has no value for.
    conditional: Option<String>,
}

impl Batch {
    /// A batch without measurements.
    pub fn new(provenance: &Provenance, objective: &Objective, parameters: &[Parameter]) -> Self {
        Self {
            provenance: provenance.clone(),
            objective: objective.clone(),
            parameters: parameters
                .iter()
                .map(|parameter| parameter.name().to_owned())
                .collect(),
            rows: Vec::new(),
            winner: None,
            confirmed: None,
            local_memory: Vec::new(),
            conditional: parameters
                .iter()
                .find(|parameter| parameter.inactive_position().is_some())
                .map(|parameter| parameter.name().to_owned()),
        }
    }

    /// Adds a configuration, with one value for each parameter, and its value of the objective or its failure.
    pub fn push<'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a space::Value>,
        result: Result<f64, Status>,
    ) {
        let outcome = match result {
            Ok(value) => RowResult::Worked(value),

            Err(status) => RowResult::Failed(status.to_string()),
        };
        let values = values.into_iter().map(to_stored).collect();
        self.rows.push((values, outcome));
    }

    /// Marks the results as measured against each other in fresh rounds just now, so that they replace older ones.
    pub fn confirm(&mut self) {
        self.confirmed = Some(confirmation_time());
    }

    /// For each problem that has any, what its runs evaluated. Finalists count with their fresh results.
    pub fn from_results(results: &Results) -> impl Iterator<Item = Self> {
        let of_part = |whole: &ProblemResults, part: &ProblemResults| {
            let mut batch = Self::from_problem(results, part);
            // A size that nothing fits says nothing against a variant, unless it went wrong there.
            if !whole.parts.is_empty() && batch.winner.is_none() {
                batch.rows.retain(|(_, result)| has_gone_wrong(result));
            }
            batch
        };
        results
            .problems()
            .flat_map(move |whole| {
                whole
                    .single_sizes()
                    .iter()
                    .map(move |part| of_part(whole, part))
            })
            .filter(|batch| !batch.rows.is_empty())
    }

    fn from_problem(results: &Results, problem: &ProblemResults) -> Self {
        let plan = &problem.plan;
        let mut batch = Self::new(&plan.provenance, &plan.objective, &plan.parameters);
        for entry in results.entries(problem) {
            batch.push_measured(entry.values, &entry.measurement);
        }
        if let Some(winner) = results.best(problem) {
            batch.crown(winner.values, &winner.measurement);
        }
        batch
    }

    /// Shortens one kernel's batches to the configurations that come within `loss` of the best in any of them, and those that went wrong.
    ///
    /// Where one of those does not fit, that is left out too, so whoever looks it up must check that it does.
    pub fn keep_contenders(batches: &mut [Self], loss: f64) {
        let mut kept = BTreeSet::new();
        for batch in &*batches {
            let working = batch
                .rows
                .iter()
                .filter_map(|(values, result)| match result {
                    RowResult::Worked(value) => Some((values, batch.objective.orient(*value))),
                    RowResult::Failed(_) => None,
                });
            let best = working
                .clone()
                .map(|(_, own)| own)
                .fold(f64::INFINITY, f64::min);
            let close = working.filter(|(_, own)| own - best <= loss * best.abs());
            kept.extend(
                close
                    .map(|(values, _)| values)
                    .chain(&batch.winner)
                    .cloned(),
            );
        }
        let unfit = RowResult::Failed(Status::Limit.to_string());
        for batch in batches {
            batch.rows.retain(|(values, result)| {
                has_gone_wrong(result) || (kept.contains(values) && *result != unfit)
            });
        }
    }

    fn crown<'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a space::Value>,
        measurement: &Measurement,
    ) {
        self.winner = Some(values.into_iter().map(to_stored).collect());
        self.confirmed = measurement.confirmed;
    }

    fn push_measured<'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a space::Value>,
        measurement: &Measurement,
    ) {
        self.push(
            values,
            self.objective.value(measurement).ok_or(measurement.status),
        );
        if let Some(((values, _), bytes)) = self.rows.last().zip(measurement.get("shared_bytes")) {
            self.local_memory.push((values.clone(), bytes as u64));
        }
    }

    pub(super) fn into_table(self) -> Result<(KernelKey, KernelTable), Error> {
        let provenance = &self.provenance;
        let kernel = KernelKey {
            name: provenance.kernel.clone(),
            precision: provenance.precision.clone(),
        };
        if kernel.name.is_empty() {
            return Err(Error::Unfit(
                "the results do not name their kernel; give --kernel".to_owned(),
            ));
        }
        let unfit = |cause| Error::Unfit(format!("{kernel}: {cause}"));
        if !provenance.size_columns.is_empty() {
            let remedy =
                "run `tunelab tune FILE --strategy exhaustive`, and add the folder that it makes";
            return Err(unfit(format!("the recording has many sizes; {remedy}")));
        }
        if let Objective::Compound(_) = self.objective {
            let objective = &self.objective;
            return Err(unfit(format!(
                "a database keeps one objective without requirements, and this is to {objective}"
            )));
        }
        let setting = Setting {
            device: stored_device(&provenance.device),
            size: provenance.size.clone(),
        };
        if setting.device == Device::default() {
            return Err(unfit(
                "the results say nothing of their device; give --name".to_owned(),
            ));
        }
        if let Some(name) = &self.conditional {
            return Err(unfit(format!(
                "a database gives every parameter a value, and `{name}` can have none; use `only_if` in place of `when`"
            )));
        }
        let (mut table, order) = KernelTable::sorting(&self.parameters).map_err(unfit)?;
        let section = self.section(&table, &order).map_err(unfit)?;
        table.add_section(setting, section).map_err(unfit)?;
        if !provenance.source_hash.is_empty() {
            let hash = format!("{:.HASH_DIGITS$}", provenance.source_hash);
            table.origin.sources.insert(hash);
            if provenance.device.backend != "OpenCL" {
                table.origin.backend = provenance.device.backend.clone();
            }
        }
        if !provenance.credit.is_empty() {
            table.origin.credits.insert(provenance.credit.clone());
        }
        needs::work_out(&mut table, &provenance.usage, &provenance.constants)?;
        for (values, bytes) in &self.local_memory {
            needs::note_reported(
                &mut table,
                &in_order(values, &order),
                *bytes,
                &provenance.limits,
            );
        }
        size_rules::work_out(&mut table, provenance);
        Ok((kernel, table))
    }

    /// The measurements as a section of `table`, whose parameters have these places in the batch's rows.
    fn section(&self, table: &KernelTable, order: &[usize]) -> Result<Section, String> {
        let sorted = |values| in_order(values, order);
        let constants = self.provenance.constants.iter();
        let mut section = Section {
            objective: self.objective.name().to_owned(),
            maximise: matches!(self.objective, Objective::Maximise(_)),
            constants: constants
                .map(|(name, value)| (name.clone(), to_stored(value)))
                .collect(),
            ..Section::default()
        };
        if let Some(winner) = &self.winner {
            section.add_winner(sorted(winner), self.confirmed);
        }
        for (values, outcome) in &self.rows {
            let in_row = |cause| format!("{}: {cause}", describe(&self.parameters, values));
            table.check_width(values).map_err(in_row)?;
            outcome.check().map_err(in_row)?;
            section.record(sorted(values), outcome.clone(), self.confirmed);
        }
        // The best row takes the place of a winner that is missing or has failed.
        let winner = section
            .winner()
            .map(|(values, _)| (values.clone(), self.confirmed));
        section.winners = winner.into_iter().collect();
        Ok(section)
    }
}

fn in_order(values: &Values, order: &[usize]) -> Values {
    order
        .iter()
        .filter_map(|&place| values.get(place).cloned())
        .collect()
}

fn has_gone_wrong(result: &RowResult) -> bool {
    let statuses = [Status::Incorrect, Status::Differs, Status::Crash];
    matches!(result, RowResult::Failed(status) if statuses.iter().any(|wrong| wrong.to_string() == *status))
}

impl From<&Recording> for Batch {
    fn from(recording: &Recording) -> Self {
        let space = recording.space();
        let mut batch = Self::new(
            &recording.provenance,
            recording.objective(),
            space.parameters(),
        );
        for (configuration, measurement) in recording.rows() {
            batch.push_measured(space.values(configuration), measurement);
        }
        if let Some((configuration, measurement)) = recording.best() {
            batch.crown(space.values(configuration), measurement);
        }
        batch
    }
}
