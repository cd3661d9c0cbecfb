//! Counts of statuses.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::measurement::{Measurement, Status};

/// How many measurements have each status that occurs. It displays as `3 ok, 1 compile`.
#[derive(Clone, Debug, Serialize)]
pub struct Tally(BTreeMap<Status, usize>);

impl<'a> FromIterator<&'a Measurement> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a Measurement>>(measurements: I) -> Self {
        Self(
            measurements
                .into_iter()
                .counts_by(|measured| measured.status)
                .into_iter()
                .collect(),
        )
    }
}

impl Tally {
    /// How many it has counted.
    pub fn total(&self) -> usize {
        self.0.values().sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self
            .0
            .iter()
            .map(|(status, count)| format!("{count} {status}"));
        counts.format(", ").fmt(formatter)
    }
}
