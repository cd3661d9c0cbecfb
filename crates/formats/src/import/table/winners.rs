//! Finds the rows of a table that would win.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tunelab_records::{Measurement, Objective, Status};

use super::columns::{Column, cells_in_row};

pub(super) struct Standings {
    /// The rows that count as successes.
    pub(super) successes: Vec<usize>,
    /// Those of them that tie for the best result.
    pub(super) winners: Vec<usize>,
}

impl Standings {
    /// `measurements` has one for each row.
    pub(super) fn of(
        measurements: &[Measurement],
        parameters: &[&Column],
        objective: &Objective,
    ) -> Self {
        let caught_wrong: FxHashSet<_> = measurements
            .iter()
            .positions(|measurement| measurement.status == Status::Incorrect)
            .map(|row| cells_in_row(parameters, row))
            .collect();
        let mut losses = Vec::new();
        for (row, measurement) in measurements.iter().enumerate() {
            if !caught_wrong.is_empty() && caught_wrong.contains(&cells_in_row(parameters, row)) {
                continue;
            }
            let mut judged = measurement.clone();
            objective.judge(&mut judged);
            if let Some(loss) = objective.loss(&judged) {
                losses.push((row, loss));
            }
        }
        let best = losses.iter().min_set_by(|(_, a), (_, b)| a.total_cmp(b));
        Self {
            successes: losses.iter().map(|&(row, _)| row).collect(),
            winners: best.iter().map(|&&(row, _)| row).collect(),
        }
    }
}
