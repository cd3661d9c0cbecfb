//! Gathers rows from any format, and checks them as a whole.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;
use tunelab_space::{Parameter, Space, Value, suggestion};

use crate::direction::objective_among;
use crate::measurement::{Measurement, Status};
use crate::objective::Objective;
use crate::place::FilePlace;
use crate::provenance::Provenance;
use crate::python::INFINITE;
use crate::read_options::ReadOptions;
use crate::recording::Recording;

/// The value that Kernel Tuner gives a failed configuration.
const FAILED: f64 = 1e20;

#[derive(Default)]
pub(crate) struct Collector {
    /// Each parameter's values, in the order met.
    columns: IndexMap<String, IndexSet<Value, FxBuildHasher>, FxBuildHasher>,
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
        let mut positions = vec![u32::MAX; self.columns.len()];
        for (name, value) in values {
            if self.positions.is_empty() && !self.columns.contains_key(name) {
                self.columns.insert(name.to_owned(), IndexSet::default());
                positions.push(0);
            }
            let (column, _, known) = (self.columns.get_full_mut(name))
                .ok_or_else(|| format!("parameter `{name}` is in this row but not in the first"))?;
            positions[column] = known.insert_full(value).0 as u32;
        }
        if let Some((name, _)) = self
            .columns
            .keys()
            .zip(&positions)
            .find(|(_, position)| **position == u32::MAX)
        {
            return Err(format!("this row has no value for parameter `{name}`"));
        }
        self.positions.push(positions);
        self.measurements.push(measurement);
        Ok(())
    }

    /// Sets `time` or a metric, unless the number is a mark of failure. Rows share each metric's name.
    pub(crate) fn set_result(&mut self, measurement: &mut Measurement, name: &str, number: f64) {
        if number.abs() == FAILED || number.abs() >= INFINITE || number.is_nan() {
            if name == "time" && measurement.status == Status::Ok {
                measurement.status = Status::Runtime;
            }
        } else if name == "time" {
            measurement.time = Some(number);
        } else {
            let known = self.metric_names.get_index_of(name);
            let index = known.unwrap_or_else(|| self.metric_names.insert_full(name.into()).0);
            measurement
                .metrics
                .set(self.metric_names[index].clone(), number);
        }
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
        self.objective =
            noted.filter(|noted| self.objective_names.iter().all(|name| name == noted.name()));
    }

    /// Multiplies all times, samples and costs.
    pub(crate) fn scale_times(&mut self, factor: f64) {
        for measurement in &mut self.measurements {
            let cost = &mut measurement.cost;
            let costs = [
                &mut cost.compile,
                &mut cost.verify,
                &mut cost.measure,
                &mut cost.other,
            ];
            for time in measurement
                .time
                .iter_mut()
                .chain(&mut measurement.samples)
                .chain(costs)
            {
                *time *= factor;
            }
        }
    }

    /// Turns values such as `"32"` into numbers, unless that would make two of them one.
    pub(crate) fn parse_text_values(&mut self) {
        let parse = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.clone(), Value::from_text)
        };
        for values in self.columns.values_mut() {
            let parsed: IndexSet<Value, FxBuildHasher> = values.iter().map(parse).collect();
            if parsed.len() == values.len() {
                *values = parsed;
            }
        }
    }

    pub(crate) fn drop_parameter_if_constant(&mut self, name: &str) {
        if let Some((column, ..)) = self
            .columns
            .get_full(name)
            .filter(|(_, _, values)| values.len() == 1)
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
        let objective = match options.objective.clone().or(self.objective.take()) {
            Some(objective) => objective,
            None => objective_among(&self.objective_names)?,
        };
        self.check_objective(&objective)?;
        self.measurements
            .iter_mut()
            .for_each(|measurement| objective.judge(measurement));
        let parameters = self
            .columns
            .into_iter()
            .map(|(name, values)| Parameter::new(name, values))
            .collect_vec();
        let (space, configurations) =
            Space::from_rows(&parameters, self.positions).map_err(|e| e.to_string())?;

        let measurements = &mut self.measurements;
        let rank = |row: usize| {
            (
                objective.loss(&measurements[row]).unwrap_or(f64::INFINITY),
                measurements[row].status,
            )
        };
        let mut order = (0..configurations.len()).collect_vec();
        order.sort_by(|&a, &b| {
            let key = |row: usize| {
                (
                    &configurations[row],
                    rank(row),
                    measurements[row].cost.total(),
                )
            };
            key(a)
                .partial_cmp(&key(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        let mut repeated = order
            .iter()
            .copied()
            .tuple_windows()
            .filter(|&(a, b)| configurations[a] == configurations[b]);
        if let Some((a, b)) = repeated
            .find(|&(a, b)| rank(a) != rank(b))
            .filter(|_| !options.keep_best_duplicate)
        {
            let describe = |row: usize| {
                let result = objective
                    .value(&measurements[row])
                    .map(|value| value.to_string());
                let place = self
                    .places
                    .get(row)
                    .copied()
                    .unwrap_or(FilePlace::Row(row + 1));
                format!(
                    "{} in {place}",
                    result.unwrap_or_else(|| measurements[row].status.to_string())
                )
            };
            let values = space
                .assignment(&configurations[a])
                .iter()
                .map(|(n, v)| format!("{n}={v}"))
                .join(" ");
            let is_table = !self.places.is_empty();
            let hint = if is_table {
                "name all parameters with --parameters, "
            } else {
                ""
            };
            return Err(format!(
                "conflicting duplicate rows for {values}: `{}` is {} and {}; {hint}remove one, or give \
                 --keep-best-duplicate (on a problem, `keep_best_duplicate = true`)",
                objective.name(),
                describe(a.min(b)),
                describe(a.max(b)),
            ));
        }
        // A configuration that was caught wrong once stays wrong, however good its other rows look.
        order.sort_by_key(|&row| {
            (
                &configurations[row],
                measurements[row].status != Status::Incorrect,
            )
        });
        order.dedup_by_key(|row| &configurations[*row]);
        let rows = order.iter().map(|&row| {
            (
                configurations[row].clone(),
                std::mem::take(&mut measurements[row]),
            )
        });
        Ok(Recording::new(
            space,
            rows.collect(),
            objective,
            self.provenance,
        ))
    }

    fn check_objective(&self, objective: &Objective) -> Result<(), String> {
        let successes = || {
            self.measurements
                .iter()
                .filter(|measurement| measurement.status == Status::Ok)
        };
        if successes().next().is_none()
            || successes().any(|success| objective.value(success).is_some())
        {
            return Ok(());
        }
        let names = successes().flat_map(|m| {
            m.time
                .map(|_| "time")
                .into_iter()
                .chain(m.metrics.iter().map(|m| m.0))
        });
        Err(format!(
            "no row has a result named `{}`{}",
            objective.name(),
            suggestion(objective.name(), names.unique())
        ))
    }
}
