//! What `tunelab space` says about a recording's measurements.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use tunelab_records::{Objective, Provenance, Recording, Status, median};
use tunelab_space::{Assignment, describe};

use crate::output::{describe_tally, quantity, tally};

#[derive(Serialize)]
pub(super) struct Recorded {
    objective: Objective,
    optimum: Option<f64>,
    best: Option<Assignment>,
    median: Option<f64>,
    statuses: IndexMap<Status, usize>,
    /// The share of all combinations of values that has a row.
    coverage: f64,
    provenance: Provenance,
}

impl Recorded {
    pub(super) fn new(recording: &Recording) -> Self {
        let (space, objective, ranked) = (
            recording.space(),
            recording.objective(),
            recording.ranked_values(),
        );
        let optimum = ranked.first().copied();
        let best = recording
            .rows()
            .iter()
            .find(|(_, measured)| optimum.is_some() && objective.value(measured) == optimum);
        let combinations: f64 = space
            .parameters()
            .iter()
            .map(|parameter| parameter.values().len() as f64)
            .product();
        Self {
            objective: objective.clone(),
            optimum,
            best: best.map(|(configuration, _)| space.assignment(configuration)),
            median: median(ranked),
            statuses: tally(recording.rows().iter().map(|(_, measured)| measured))
                .into_iter()
                .collect(),
            coverage: recording.rows().len() as f64 / combinations,
            provenance: recording.provenance.clone(),
        }
    }

    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let value = |value: Option<f64>| {
            value
                .map(|value| quantity(value, &self.objective))
                .unwrap_or_default()
        };
        let Provenance {
            kernel,
            device,
            command,
            credit,
            synthetic,
            partial,
            ..
        } = &self.provenance;
        let marks = [(*synthetic, "synthetic"), (*partial, "partial")]
            .into_iter()
            .filter(|(is_set, _)| *is_set);
        let mut facts = vec![
            (
                "coverage",
                format!(
                    "{:.3}% of the combinations have a row",
                    100.0 * self.coverage
                ),
            ),
            (
                "statuses",
                describe_tally(&self.statuses.clone().into_iter().collect_vec()),
            ),
            ("objective", self.objective.to_string()),
            ("optimum", value(self.optimum)),
            ("at", self.best.as_ref().map(describe).unwrap_or_default()),
            ("median", value(self.median)),
            ("kernel", kernel.clone()),
            (
                "device",
                if device.name.is_empty() {
                    String::new()
                } else {
                    device.to_string()
                },
            ),
            ("command", command.clone()),
            ("credit", credit.clone()),
            ("marked", marks.map(|(_, mark)| mark).join(", ")),
        ];
        facts.retain(|(_, text)| !text.is_empty());
        facts
    }
}
