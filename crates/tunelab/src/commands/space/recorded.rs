//! What `tunelab space` says about a recording's measurements.

use serde::Serialize;
use tunelab_records::{Objective, Provenance, Recording, Tally, median};
use tunelab_report::quantity;
use tunelab_space::{Assignment, describe};

use crate::output::HeadedLines;

#[derive(Serialize)]
pub(super) struct Recorded {
    objective: Objective,
    optimum: Option<f64>,
    best: Option<Assignment>,
    median: Option<f64>,
    statuses: Tally,
    /// The share of all combinations of values that has a row.
    coverage: f64,
    provenance: Provenance,
}

impl Recorded {
    pub(super) fn new(recording: &Recording) -> Self {
        let space = recording.space();
        let objective = recording.objective();
        let ranked = recording.ranked_values();
        let best = recording.best();
        let optimum = best.and_then(|(_, measured)| objective.value(measured));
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
            statuses: recording
                .rows()
                .iter()
                .map(|(_, measured)| measured)
                .collect(),
            coverage: recording.rows().len() as f64 / combinations,
            provenance: recording.provenance.clone(),
        }
    }

    pub(super) fn add_to(&self, lines: &mut HeadedLines) {
        let percent = 100.0 * self.coverage;
        lines.add(
            "coverage",
            format!("{percent:.3}% of the combinations have a row"),
        );
        lines.add("statuses", &self.statuses);
        lines.add("objective", &self.objective);
        if self.objective.has_front() {
            lines.add("", "the next lines are of the first alone; `tunelab tune --strategy exhaustive` shows the front");
        }
        if let Some(optimum) = self.optimum {
            lines.add("optimum", quantity(optimum, &self.objective));
        }
        if let Some(best) = &self.best {
            lines.add_unless_empty("at", &describe(best));
        }
        if let Some(median) = self.median {
            lines.add("median", quantity(median, &self.objective));
        }
        add_provenance(lines, &self.provenance);
    }
}

fn add_provenance(lines: &mut HeadedLines, provenance: &Provenance) {
    lines.add_unless_empty("kernel", &provenance.kernel);
    if !provenance.device.name.is_empty() {
        lines.add("device", &provenance.device);
    }
    lines.add_unless_empty("command", &provenance.command);
    lines.add_unless_empty("credit", &provenance.credit);
    let mut marks = Vec::new();
    if provenance.synthetic {
        marks.push("synthetic");
    }
    if provenance.partial {
        marks.push("partial");
    }
    if provenance.unverified {
        marks.push("unverified");
    }
    lines.add_unless_empty("marked", &marks.join(", "));
}
