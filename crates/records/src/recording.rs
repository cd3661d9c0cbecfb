//! A table of measured configurations.

use std::fmt;
use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tunelab_space::{Configuration, Space};

use crate::journal::Rank;
use crate::measurement::Measurement;
use crate::objective::Objective;
use crate::provenance::Provenance;

/// Measurements of every configuration of a space, to be replayed.
#[derive(Clone, Debug)]
pub struct Recording {
    space: Space,
    rows: Vec<(Configuration, Measurement)>,
    row_numbers: FxHashMap<Configuration, u32>,
    objective: Objective,
    /// Where the measurements come from.
    pub provenance: Provenance,
    /// How its file was read, if that is a table.
    pub table: Option<TableReading>,
}

impl Recording {
    /// `rows` must hold each configuration of `space` once, in ascending order.
    pub fn new(
        space: Space,
        rows: Vec<(Configuration, Measurement)>,
        objective: Objective,
        provenance: Provenance,
    ) -> Self {
        let row_numbers = rows
            .iter()
            .map(|(configuration, _)| configuration.clone())
            .zip(0..)
            .collect();
        Self {
            space,
            rows,
            row_numbers,
            objective,
            provenance,
            table: None,
        }
    }

    /// The recorded configurations, failures included.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The objective that every successful row has a value for.
    pub fn objective(&self) -> &Objective {
        &self.objective
    }

    /// Every configuration with its measurement, in an order that does not depend on the file's.
    pub fn rows(&self) -> &[(Configuration, Measurement)] {
        &self.rows
    }

    /// Where a configuration stands in [`rows`](Self::rows).
    pub fn row_of(&self, configuration: &Configuration) -> Option<usize> {
        self.row_numbers
            .get(configuration)
            .map(|&number| number as usize)
    }

    /// The row that wins.
    pub fn best(&self) -> Option<&(Configuration, Measurement)> {
        let rows = self.rows.iter();
        let ranked = rows.filter_map(|row| Some((Rank::of(&self.objective, &row.1)?, row)));
        let (_, best) = ranked.min_by(|(rank, one), (other_rank, other)| {
            rank.compare(*other_rank, || {
                [one, other].map(|row| self.space.assignment(&row.0))
            })
        })?;
        Some(best)
    }

    /// The objective's values in the successful rows, best first.
    pub fn ranked_values(&self) -> Vec<f64> {
        let losses = self
            .rows
            .iter()
            .filter_map(|(_, measurement)| self.objective.loss(measurement));
        losses
            .sorted_by(f64::total_cmp)
            .map(|loss| self.objective.orient(loss))
            .collect()
    }
}

/// What each column of a table was taken for. It displays as one line.
#[derive(Clone, Debug)]
pub struct TableReading {
    /// The table's file.
    pub path: PathBuf,
    /// Each role that occurs, in words, with the headings of its columns.
    pub roles: Vec<(&'static str, Vec<String>)>,
}

impl fmt::Display for TableReading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles = self
            .roles
            .iter()
            .map(|(role, headings)| format!("{role} `{}`", headings.join("`, `")));
        write!(formatter, "{}: {}", self.path.display(), roles.format("; "))
    }
}
