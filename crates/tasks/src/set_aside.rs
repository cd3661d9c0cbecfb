//! The variants that would have done better than a winner, but whose outputs differ.

use serde::Serialize;
use tunelab_records::journal::{ProblemResults, Results, Row};
use tunelab_space::Assignment;

/// A variant that would have won if its outputs did not differ.
#[derive(Debug, Serialize)]
pub struct SetAside {
    /// Its values.
    pub configuration: Assignment,
    /// Its value of the objective.
    pub objective: Option<f64>,
    /// The buffers in which it differs.
    pub buffers: Vec<String>,
    /// How it differs.
    pub log: String,
    /// What lets it compete.
    pub remedy: String,
}

impl SetAside {
    /// Those of a problem, the best first.
    pub fn all(results: &Results, problem: &ProblemResults) -> Vec<Self> {
        let one = |part: &ProblemResults, row: Row| Self {
            configuration: part.assignment(&row.values),
            objective: part.plan.objective.value(&row.measurement),
            remedy: part.remedy(&row),
            buffers: row.measurement.differs_in,
            log: match problem.parts.is_empty() {
                true => row.measurement.log,
                false => format!("in `{}`, {}", part.plan.name, row.measurement.log),
            },
        };
        let of_part = |part| {
            results
                .set_aside(part)
                .into_iter()
                .map(move |row| one(part, row))
        };
        problem.single_sizes().iter().flat_map(of_part).collect()
    }
}
