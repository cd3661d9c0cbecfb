//! Gathers rows from any format, and checks them as a whole.

mod duplicates;

use std::sync::Arc;

use duplicates::GatheredRows;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;
use tunelab_records::{Measurement, Objective, Provenance, Recording, Status};
use tunelab_space::{Parameter, Space, Value, suggestion};

use crate::direction::objective_among;
use crate::place::FilePlace;
use crate::python::INFINITE;
use crate::read_options::ReadOptions;

/// The value that Kernel Tuner gives a failed configuration.
const FAILED: f64 = 1e20;
/// The position of a value that a row has not given.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Collector {
    /// What each column was taken for, if the rows are a table's.
    pub(crate) roles: Vec<(&'static str, Vec<String>)>,
    /// Each parameter's values, in the order met.
    columns: IndexMap<String, IndexSet<Value, FxBuildHasher>, FxBuildHasher>,
    /// For each row, where its values stand in `columns`.
    positions: Vec<Vec<u32>>,
    pub(crate) measurements: Vec<Measurement>,
    /// The place of each row of a table.
    pub(crate) places: Vec<FilePlace>,
    metric_names: IndexSet<Arc<str>, FxBuildHasher>,
    /// The objectives that the file names without a direction.
    pub(crate) objective_names: Vec<String>,
    pub(crate) objective: Option<Objective>,
    pub(crate) provenance: Provenance,
}

impl Collector {
    /// Adds a row. The first one decides which parameters there are, and their order.
    pub(crate) fn push<'a>(
        &mut self,
        values: impl IntoIterator<Item = (&'a str, Value)>,
        measurement: Measurement,
    ) -> Result<(), String> {
        let is_first_row = self.positions.is_empty();
        let mut positions = vec![ABSENT; self.columns.len()];
        for (name, value) in values {
            if is_first_row && !self.columns.contains_key(name) {
                self.columns.insert(name.to_owned(), IndexSet::default());
                positions.push(ABSENT);
            }
            let Some((column, _, known)) = self.columns.get_full_mut(name) else {
                return Err(format!(
                    "parameter `{name}` is in this row but not in the first"
                ));
            };
            let (position, _) = known.insert_full(value);
            positions[column] = position as u32;
        }
        if let Some(column) = positions.iter().position(|&position| position == ABSENT) {
            let name = &self.columns.keys()[column];
            return Err(format!("this row has no value for parameter `{name}`"));
        }
        self.positions.push(positions);
        self.measurements.push(measurement);
        Ok(())
    }

    /// Sets `time` or a metric, unless the number is a mark of failure. Rows share each metric's name.
    pub(crate) fn set_result(&mut self, measurement: &mut Measurement, name: &str, number: f64) {
        let marks_failure = number.abs() == FAILED || number.abs() >= INFINITE || number.is_nan();
        if marks_failure {
            if name == "time" && measurement.status == Status::Ok {
                measurement.status = Status::Runtime;
            }
        } else if name == "time" {
            measurement.time = Some(number);
        } else {
            measurement.metrics.set(self.shared_name(name), number);
        }
    }

    fn shared_name(&mut self, metric: &str) -> Arc<str> {
        if let Some(known) = self.metric_names.get(metric) {
            return known.clone();
        }
        let name = Arc::<str>::from(metric);
        self.metric_names.insert(name.clone());
        name
    }

    /// Notes the objectives in a name or a list of names.
    pub(crate) fn name_objectives(&mut self, names: Option<&Json>) -> Result<(), String> {
        let names = match names {
            None | Some(Json::Null) => &[],
            Some(Json::Array(names)) => names.as_slice(),
            Some(name) => std::slice::from_ref(name),
        };
        for name in names {
            let name = name
                .as_str()
                .ok_or_else(|| format!("the objective {name} is not a name"))?;
            if !self.objective_names.iter().any(|known| known == name) {
                self.objective_names.push(name.to_owned());
            }
        }
        Ok(())
    }

    /// Takes the objective that tunelab noted in another tool's format, unless the file now names another.
    pub(crate) fn adopt_objective(&mut self, noted: Option<Objective>) {
        let is_goal =
            |noted: &Objective, name: &String| noted.goals().iter().any(|goal| goal.name() == name);
        self.objective =
            noted.filter(|noted| self.objective_names.iter().all(|name| is_goal(noted, name)));
    }

    /// Multiplies all times, samples and costs.
    pub(crate) fn scale_times(&mut self, factor: f64) {
        for measurement in &mut self.measurements {
            if let Some(time) = &mut measurement.time {
                *time *= factor;
            }
            for sample in &mut measurement.samples {
                *sample *= factor;
            }
            measurement.cost.compile *= factor;
            measurement.cost.verify *= factor;
            measurement.cost.measure *= factor;
            measurement.cost.other *= factor;
        }
    }

    /// Turns values such as `"32"` into numbers, unless that would make two of them one.
    pub(crate) fn parse_text_values(&mut self) {
        let parse = |value: &Value| match value.as_str() {
            Some(text) => Value::from_text(text),
            None => value.clone(),
        };
        for values in self.columns.values_mut() {
            let parsed: IndexSet<Value, FxBuildHasher> = values.iter().map(parse).collect();
            if parsed.len() == values.len() {
                *values = parsed;
            }
        }
    }

    pub(crate) fn drop_parameter_if_constant(&mut self, name: &str) {
        if let Some((column, _, values)) = self.columns.get_full(name)
            && values.len() == 1
        {
            self.columns.shift_remove_index(column);
            for row in &mut self.positions {
                row.remove(column);
            }
        }
    }

    pub(crate) fn finish(mut self, options: &ReadOptions) -> Result<Recording, String> {
        if self.positions.is_empty() {
            return Err("there are no measurements".to_owned());
        }
        let own = match self.objective.take().or(options.objective.clone()) {
            Some(objective) => objective,
            None => objective_among(&self.objective_names)?,
        };
        let objective = options
            .objective_over(own.clone())
            .map_err(|error| error.to_string())?;
        // A winner stays one under more requirements if it meets them, but a front can gain members.
        if objective.goals() != own.goals() || (own.has_front() && objective != own) {
            for measurement in &mut self.measurements {
                measurement.confirmed = None;
            }
        }
        self.restore_inactive_values();
        self.check_objective(&objective)?;
        for measurement in &mut self.measurements {
            objective.judge(measurement);
        }
        check_requirements(&objective, &self.measurements)?;
        let parameters = self
            .columns
            .into_iter()
            .map(|(name, values)| Parameter::new(name, values))
            .collect_vec();
        let (space, configurations) =
            Space::from_rows(&parameters, self.positions).map_err(|error| error.to_string())?;

        let gathered = GatheredRows {
            space: &space,
            objective: &objective,
            configurations,
            measurements: self.measurements,
            places: self.places,
        };
        let rows = gathered.into_distinct(options.keep_best_duplicate)?;
        Ok(Recording::new(space, rows, objective, self.provenance))
    }

    /// Other tuners' formats hold an inactive parameter as Python's `None`, which was read as a word.
    fn restore_inactive_values(&mut self) {
        for name in &self.provenance.conditional {
            if let Some(values) = self.columns.get_mut(name)
                && let Some(place) = values.get_index_of(&Value::from("None"))
            {
                values.replace_index(place, Value::None).ok();
            }
        }
    }

    /// Refuses an objective that none of the successful rows has.
    fn check_objective(&self, objective: &Objective) -> Result<(), String> {
        let successes = || {
            self.measurements
                .iter()
                .filter(|measurement| measurement.status == Status::Ok)
        };
        let all_failed = successes().next().is_none();
        let is_result = |name: &str| successes().any(|success| success.get(name).is_some());
        let mut inputs = objective.inputs(is_result).into_iter();
        let Some(missing) = inputs.find(|name| !all_failed && !is_result(name)) else {
            return Ok(());
        };
        let mut names = IndexSet::new();
        for success in successes() {
            if success.time.is_some() {
                names.insert("time");
            }
            names.extend(success.metrics.iter().map(|(name, _)| name));
        }
        Err(format!(
            "no row has a result named `{missing}`{}",
            suggestion(&missing, names)
        ))
    }
}

/// Refuses requirements that leave nothing to find.
fn check_requirements(objective: &Objective, measurements: &[Measurement]) -> Result<(), String> {
    let successes = measurements.iter().filter(|each| each.status == Status::Ok);
    let unmet: Option<Vec<_>> = successes.map(|each| objective.unmet(each)).collect();
    match unmet {
        Some(unmet) if !unmet.is_empty() => {
            let broken = unmet
                .into_iter()
                .unique()
                .map(|text| format!("`{text}`"))
                .join(" and ");
            Err(format!("no row meets the requirement {broken}"))
        }
        _ => Ok(()),
    }
}
