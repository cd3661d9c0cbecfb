//! Turns a table's rows into measurements.

use itertools::Itertools;
use tunelab_records::{Measurement, Status};
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault, number_in};
use super::numbers;
use super::roles::Role;
use crate::collector::Collector;
use crate::import::cost::RecordedCost;
use crate::read_options::TimeUnit;
use crate::statuses::failure_named;

struct RowReader<'a> {
    table: &'a ColumnTable,
    roles: &'a [Role],
    objective: &'a str,
    collector: Collector,
}

pub(super) fn collect(
    table: &ColumnTable,
    roles: &[Role],
    objective: &str,
) -> Result<Collector, TableFault> {
    let mut reader = RowReader {
        table,
        roles,
        objective,
        collector: Collector::default(),
    };
    for row in 0..table.places.len() {
        reader
            .add(row)
            .map_err(|cause| table.fault_in_row(row, cause))?;
    }
    reader.collector.places = table.places.clone();
    reader.collector.provenance.partial = table.is_partial;
    Ok(reader.collector)
}

impl<'a> RowReader<'a> {
    fn columns(&self) -> impl Iterator<Item = (&'a Column, &'a Role)> + use<'a> {
        self.table.columns.iter().zip(self.roles)
    }

    fn add(&mut self, row: usize) -> Result<(), String> {
        let mut measurement = Measurement::default();
        let mut cost = RecordedCost::default();
        let mut values = Vec::new();
        for (column, role) in self.columns() {
            let cell = column.cells[row].as_ref();
            match role {
                Role::Parameter => {
                    let value = cell.cloned().unwrap_or_else(|| "".into());
                    values.push((column.heading.as_str(), value));
                }
                Role::Result { name, scale } => {
                    self.read_result(column, row, name, *scale, &mut measurement)?
                }
                Role::Metric => self.read_metric(column, row, &mut measurement)?,
                Role::Cost { name, scale } => {
                    if let Some(part) = cost.part(name) {
                        *part = strict_number(column, cell)?.map(|number| number * scale);
                    }
                }
                Role::Samples => {
                    let list = column
                        .text(row)
                        .and_then(|text| serde_json::from_str(text).ok());
                    measurement.samples = list.unwrap_or_default();
                }
                Role::TimeUnit | Role::Verdict(_) | Role::Unused => {}
            }
        }
        self.apply_verdicts(row, &mut measurement)?;
        if measurement.status == Status::Ok {
            measurement.remarks = self.remarks(row).into();
        }
        let sample_scale = self.time_scale();
        for sample in &mut measurement.samples {
            *sample *= sample_scale;
        }
        cost.benchmark = cost.benchmark.or(measurement.time);
        measurement.cost = cost.with_samples(&measurement.samples);
        self.collector.push(values, measurement)
    }

    /// The cells of a row that become no number of its measurement, so that a winner can be shown whole.
    fn remarks(&self, row: usize) -> String {
        let remark = |(column, role): (&Column, &Role)| {
            let is_remark = match role {
                Role::Metric => column.number(row).is_none(),
                Role::Verdict(_) | Role::Unused => {
                    !column.is_understood && !column.heading.is_empty()
                }
                _ => false,
            };
            let cell = column.cells[row].as_ref().filter(|_| is_remark)?;
            Some(format!("{}={cell}", column.heading))
        };
        self.columns().filter_map(remark).join(" ")
    }

    fn read_result(
        &mut self,
        column: &Column,
        row: usize,
        name: &str,
        scale: f64,
        measurement: &mut Measurement,
    ) -> Result<(), String> {
        let Some(number) = strict_number(column, column.cells[row].as_ref())? else {
            if name == self.objective {
                measurement.status = failure_named(column.text(row).unwrap_or_default());
            }
            return Ok(());
        };
        // A mark of failure is known by its value before any scaling.
        self.collector.set_result(measurement, name, number);
        if name == "time" && measurement.time.is_some() {
            measurement.time = Some(number * self.own_unit(row, scale)?);
        }
        Ok(())
    }

    fn read_metric(
        &mut self,
        column: &Column,
        row: usize,
        measurement: &mut Measurement,
    ) -> Result<(), String> {
        if let Some(number) = column.number(row) {
            self.collector
                .set_result(measurement, &column.heading, number);
        } else if let Some(text) = column.text(row)
            && numbers::has_thousands(text)
        {
            return Err(numbers::describe_doubt(text, &column.heading));
        }
        Ok(())
    }

    /// The milliseconds in the unit of the time's column.
    fn time_scale(&self) -> f64 {
        for role in self.roles {
            if let Role::Result { name, scale } = role
                && name == "time"
            {
                return *scale;
            }
        }
        1.0
    }

    /// The milliseconds in the unit that a row states for its time, or else `usual`.
    fn own_unit(&self, row: usize, usual: f64) -> Result<f64, String> {
        let Some((column, _)) = self.columns().find(|(_, role)| **role == Role::TimeUnit) else {
            return Ok(usual);
        };
        let stated = column.cells[row]
            .as_ref()
            .map(Value::to_string)
            .unwrap_or_default();
        stated
            .parse()
            .map(TimeUnit::milliseconds)
            .map_err(|cause| format!("under `{}`, {cause}", column.heading))
    }

    fn apply_verdicts(&self, row: usize, measurement: &mut Measurement) -> Result<(), String> {
        let has_no_result = measurement.status != Status::Ok;
        for (column, role) in self.columns() {
            let Role::Verdict(verdict) = role else {
                continue;
            };
            let has_failed = measurement.status != Status::Ok;
            let status = verdict.read(&column.heading, column.cells[row].as_ref(), has_failed)?;
            // A variant that never ran is not correct either, but it has given no wrong output.
            let is_implied =
                has_no_result && status == Status::Incorrect && !verdict.names_status();
            let is_known_wrong = measurement.status == Status::Incorrect;
            if status != Status::Ok && !is_implied && !is_known_wrong {
                measurement.status = status;
            }
        }
        Ok(())
    }
}

/// The number in a cell that has either one or the word for a failure.
fn strict_number(column: &Column, cell: Option<&Value>) -> Result<Option<f64>, String> {
    let Some(text) = cell.and_then(Value::as_str) else {
        return Ok(cell.and_then(number_in));
    };
    let without_brackets = text.trim_matches(['(', ')', '[', ']']);
    if without_brackets.parse::<TimeUnit>().is_ok() {
        return Err(format!(
            "this is a row of units; move `{text}` into the header, as in `time (us)`"
        ));
    }
    if numbers::has_thousands(text) {
        return Err(numbers::describe_doubt(text, &column.heading));
    }
    // `#DIV/0!` and `Error 5` are failures.
    if text.contains(char::is_numeric) && !text.starts_with(['#', 'E', 'e']) {
        return Err(format!(
            "`{text}` under `{}` is text, not a number; a unit belongs in the header",
            column.heading
        ));
    }
    Ok(None)
}
