//! One device's measurements at one size, on their way into a database.

use itertools::Itertools;
use tunelab_records::journal::{ProblemResults, Results};
use tunelab_records::{DeviceIdentity, Measurement, Objective, Provenance, Recording, Status};
use tunelab_space::{self as space, Parameter};

use super::needs;
use crate::matching::{ALIASES, POCL_PREFIX};
use crate::table::{Kernel, Outcome, Section, Setting, Table};
use crate::value::{Kind, Value, Values, describe};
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
    pub(super) rows: Vec<(Values, Outcome)>,
    /// The best configuration, where that is known better than by its number.
    winner: Option<Values>,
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
        }
    }

    /// Adds a configuration, with one value for each parameter, and its value of the objective or its failure.
    pub fn push<'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a space::Value>,
        result: Result<f64, Status>,
    ) {
        let outcome = result.map_or_else(
            |status| Outcome::Failed(status.to_string()),
            Outcome::Worked,
        );
        self.rows
            .push((values.into_iter().map(to_stored).collect(), outcome));
    }

    /// For each problem that has any, what its runs evaluated. Finalists count with their fresh results.
    pub fn from_results(results: &Results) -> impl Iterator<Item = Self> {
        results
            .problems()
            .map(|problem| Self::from_problem(results, problem))
            .filter(|batch| !batch.rows.is_empty())
    }

    fn from_problem(results: &Results, problem: &ProblemResults) -> Self {
        let plan = &problem.plan;
        let mut batch = Self::new(&plan.provenance, &plan.objective, &plan.parameters);
        let evaluated = results
            .runs(problem)
            .flat_map(|(_, _, run)| &run.steps)
            .map(|step| step.row())
            .unique();
        for row in evaluated.map(|row| &problem.rows[row]) {
            let result = batch.result_of(&row.measurement);
            if result.is_err()
                || problem
                    .finalists
                    .iter()
                    .all(|finalist| finalist.values != row.values)
            {
                batch.push(&row.values, result);
            }
        }
        problem
            .finalists
            .iter()
            .for_each(|finalist| batch.push(&finalist.values, Ok(finalist.mean)));
        batch.winner = problem
            .finalists
            .first()
            .map(|winner| winner.values.iter().map(to_stored).collect());
        batch
    }

    fn result_of(&self, measurement: &Measurement) -> Result<f64, Status> {
        self.objective.value(measurement).ok_or(measurement.status)
    }

    pub(super) fn into_table(self) -> Result<(Kernel, Table), Error> {
        let Provenance {
            kernel,
            precision,
            size,
            constants,
            source_hash,
            device,
            credit,
            usage,
            ..
        } = self.provenance;
        let (kernel, device) = (
            Kernel {
                name: kernel,
                precision,
            },
            stored_device(&device),
        );
        if kernel.name.is_empty() {
            return Err(Error::Unfit(
                "the results do not name their kernel; give --kernel".to_owned(),
            ));
        }
        let unfit = |cause| Error::Unfit(format!("{kernel}: {cause}"));
        if device == Device::default() {
            return Err(unfit(
                "the results say nothing of their device; give --name".to_owned(),
            ));
        }
        let (mut table, order) = Table::sorting(&self.parameters).map_err(unfit)?;
        let sorted = |values: &Values| {
            order
                .iter()
                .filter_map(|&place| values.get(place).cloned())
                .collect_vec()
        };
        let mut section = Section {
            objective: self.objective.name().to_owned(),
            maximise: matches!(self.objective, Objective::Maximise(_)),
            constants: constants
                .iter()
                .map(|(name, value)| (name.clone(), to_stored(value)))
                .collect(),
            winners: self.winner.iter().map(sorted).collect(),
            ..Section::default()
        };
        for (values, outcome) in self.rows {
            let checked = table.check_width(&values).and_then(|()| outcome.check());
            checked.map_err(|cause| {
                unfit(format!("{}: {cause}", describe(&self.parameters, &values)))
            })?;
            section.record(sorted(&values), outcome);
        }
        section.winners = section
            .winner()
            .map(|(values, _)| values.clone())
            .into_iter()
            .collect();
        table
            .add_section(Setting { device, size }, section)
            .map_err(unfit)?;
        table
            .origin
            .sources
            .extend(Some(format!("{source_hash:.HASH_DIGITS$}")).filter(|hash| !hash.is_empty()));
        table
            .origin
            .credits
            .extend(Some(credit).filter(|credit| !credit.is_empty()));
        needs::work_out(&mut table, &usage, &constants)?;
        Ok((kernel, table))
    }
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
            batch.push(space.values(configuration), batch.result_of(measurement));
        }
        batch
    }
}

impl From<&DeviceIdentity> for Device {
    fn from(identity: &DeviceIdentity) -> Self {
        let DeviceIdentity {
            kind,
            vendor,
            architecture,
            name,
            ..
        } = identity.clone();
        Self {
            kind,
            vendor,
            architecture,
            name,
        }
    }
}

/// The device as CLBlast would spell it, so that its results and ours fall into the same layers.
pub(crate) fn stored_device(identity: &DeviceIdentity) -> Device {
    let spellings = ALIASES
        .into_iter()
        .chain(["GPU", "CPU", "accelerator"].map(|kind| (kind, kind)));
    let usual = |text: &str| {
        let known = spellings.clone().find(|(alias, usual)| {
            [alias, usual]
                .iter()
                .any(|t| t.eq_ignore_ascii_case(text.trim()))
        });
        known.map_or(text.trim(), |(_, usual)| usual).to_owned()
    };
    let name = identity.name.trim();
    Device {
        kind: usual(&identity.kind),
        vendor: usual(&identity.vendor),
        architecture: Some(usual(&identity.architecture))
            .filter(|text| text != "default")
            .unwrap_or_default(),
        name: name.strip_prefix(POCL_PREFIX).unwrap_or(name).to_owned(),
    }
}

fn to_stored(value: &space::Value) -> Value {
    Value(match *value {
        space::Value::Int(number) => Kind::Int(number),
        space::Value::Bool(flag) => Kind::Bool(flag),
        // JSON has no infinity.
        space::Value::Float(number) if number.is_finite() => Kind::Float(number.into()),
        _ => Kind::Str(value.to_string().into()),
    })
}

pub(crate) fn from_stored(value: &Value) -> space::Value {
    match &value.0 {
        Kind::Int(number) => (*number).into(),
        Kind::Bool(flag) => (*flag).into(),
        Kind::Float(number) => number.0.into(),
        Kind::Str(text) => (**text).into(),
    }
}
