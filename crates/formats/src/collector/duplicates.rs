//! Settles which row counts, where a file has several for one configuration.

use std::cmp::Ordering;

use itertools::Itertools;
use tunelab_records::{Measurement, Objective, Status};
use tunelab_space::{Configuration, Space, describe};

use crate::place::FilePlace;

/// All rows of a file, in its order.
pub(super) struct GatheredRows<'a> {
    pub(super) space: &'a Space,
    pub(super) objective: &'a Objective,
    pub(super) configurations: Vec<Configuration>,
    pub(super) measurements: Vec<Measurement>,
    /// Empty unless the file is a table.
    pub(super) places: Vec<FilePlace>,
}

/// How good a row is. Lower is better, and rows of equal merit do not conflict.
#[derive(PartialEq, PartialOrd)]
struct Merit {
    losses: Vec<f64>,
    status: Status,
}

impl GatheredRows<'_> {
    /// One row for each configuration, in ascending order. Rows that conflict are an error unless `keep_best`.
    pub(super) fn into_distinct(
        mut self,
        keep_best: bool,
    ) -> Result<Vec<(Configuration, Measurement)>, String> {
        let mut order = (0..self.configurations.len()).collect_vec();
        order.sort_by(|&one, &other| self.compare(one, other));
        if !keep_best {
            self.refuse_conflicts(&order)?;
        }
        // A configuration that was caught wrong once stays wrong, however good its other rows look.
        order.sort_by_key(|&row| {
            let is_wrong = self.measurements[row].status == Status::Incorrect;
            (&self.configurations[row], !is_wrong)
        });
        order.dedup_by_key(|row| &self.configurations[*row]);
        let mut rows = Vec::with_capacity(order.len());
        for row in order {
            let measurement = std::mem::take(&mut self.measurements[row]);
            rows.push((self.configurations[row].clone(), measurement));
        }
        Ok(rows)
    }

    fn merit(&self, row: usize) -> Merit {
        let measurement = &self.measurements[row];
        Merit {
            losses: self
                .objective
                .losses(measurement)
                .unwrap_or(vec![f64::INFINITY]),
            status: measurement.status,
        }
    }

    /// By configuration, then the best first, then the cheapest.
    fn compare(&self, one: usize, other: usize) -> Ordering {
        let by_configuration = self.configurations[one].cmp(&self.configurations[other]);
        by_configuration.then_with(|| {
            let key = |row: usize| (self.merit(row), self.measurements[row].cost.total());
            key(one).partial_cmp(&key(other)).unwrap_or(Ordering::Equal)
        })
    }

    fn refuse_conflicts(&self, order: &[usize]) -> Result<(), String> {
        for (&one, &other) in order.iter().tuple_windows() {
            let is_repeat = self.configurations[one] == self.configurations[other];
            if is_repeat && self.merit(one) != self.merit(other) {
                return Err(self.describe_conflict(one, other));
            }
        }
        Ok(())
    }

    fn describe_conflict(&self, one: usize, other: usize) -> String {
        let values = describe(&self.space.assignment(&self.configurations[one]));
        let is_table = !self.places.is_empty();
        let hint = if is_table {
            "name all parameters with --parameters, "
        } else {
            ""
        };
        format!(
            "conflicting duplicate rows for {values}: `{}` is {} and {}; {hint}remove one, or give \
             --keep-best-duplicate (on a problem, `keep_best_duplicate = true`)",
            self.objective
                .goals()
                .iter()
                .map(Objective::name)
                .join("`, `"),
            self.describe_result(one.min(other)),
            self.describe_result(one.max(other)),
        )
    }

    fn describe_result(&self, row: usize) -> String {
        let measurement = &self.measurements[row];
        let place = self
            .places
            .get(row)
            .copied()
            .unwrap_or(FilePlace::Row(row + 1));
        let values = self
            .objective
            .goals()
            .iter()
            .map(|goal| goal.value(measurement));
        match values.collect::<Option<Vec<_>>>() {
            Some(values) => format!("{} in {place}", values.iter().join(", ")),
            None => format!("{} in {place}", measurement.status),
        }
    }
}
