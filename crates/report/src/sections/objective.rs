//! How the sections of a tuning show its objective and its parameters' values.

use itertools::Itertools;
use tunelab_records::Objective;
use tunelab_space::Value;

use crate::figure::ChartAxis;

/// The objective with its unit, where that is known.
pub(super) fn quantity(objective: &Objective) -> &str {
    if objective.name() == "time" {
        "time (ms)"
    } else {
        objective.name()
    }
}

/// An axis of the objective that covers these results.
pub(super) fn objective_axis(objective: &Objective, results: &[f64]) -> ChartAxis {
    let ends = results.iter().copied().minmax();
    let (low, high) = ends.into_option().unwrap_or_default();
    let margin = 0.04 * (high - low);
    ChartAxis::verbatim(quantity(objective), low - margin, high + margin)
}

/// An empty string is quoted, so that it can be seen.
pub(super) fn shown(value: &Value) -> String {
    if value.as_str() == Some("") {
        "\"\"".to_owned()
    } else {
        value.to_string()
    }
}
