//! The variants that would have done better than a winner, but whose outputs differ.

use serde_json::json;
use tunelab_records::journal::{ProblemResults, Results, Row};
use tunelab_space::describe;

use crate::output::{HeadedLines, quantity};

/// JSON has them all.
const SHOWN: usize = 5;

pub(crate) struct SetAside<'a> {
    problem: &'a ProblemResults,
    rows: Vec<Row>,
}

impl<'a> SetAside<'a> {
    pub(crate) fn new(results: &Results, problem: &'a ProblemResults) -> Self {
        Self {
            problem,
            rows: results.set_aside(problem),
        }
    }

    pub(crate) fn add_to(&self, lines: &mut HeadedLines) {
        let objective = &self.problem.plan.objective;
        for row in self.rows.iter().take(SHOWN) {
            let variant = describe(&self.problem.assignment(&row.values));
            let result = objective
                .value(&row.measurement)
                .map(|value| quantity(value, objective));
            let buffers = row.measurement.differs_in.join("`, `");
            lines.add(
                "set aside",
                format!(
                    "{variant} ({}): it differs in `{buffers}`",
                    result.unwrap_or_default()
                ),
            );
        }
        if self.rows.len() > SHOWN {
            lines.add(
                "",
                format!("and {} more, which --json lists", self.rows.len() - SHOWN),
            );
        }
        if let Some(first) = self.rows.first() {
            lines.add("", first.measurement.log.lines().next().unwrap_or_default());
            lines.add("", self.problem.remedy(first));
        }
    }

    pub(crate) fn as_json(&self) -> serde_json::Value {
        let one = |row: &Row| {
            json!({
                "configuration": self.problem.assignment(&row.values),
                "objective": self.problem.plan.objective.value(&row.measurement),
                "buffers": row.measurement.differs_in,
                "log": row.measurement.log,
                "remedy": self.problem.remedy(row),
            })
        };
        self.rows.iter().map(one).collect()
    }
}
