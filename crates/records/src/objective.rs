//! What a search is after, and how much it may spend.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::defaults::is_default;
use crate::measurement::{Measurement, Status};

/// The result that a search optimises: `time` or the name of a metric.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Objective {
    /// Lower is better.
    #[serde(alias = "minimize")]
    Minimise(String),
    /// Higher is better.
    #[serde(alias = "maximize")]
    Maximise(String),
}

impl Default for Objective {
    fn default() -> Self {
        Self::Minimise("time".to_owned())
    }
}

impl Objective {
    /// The name of the result.
    pub fn name(&self) -> &str {
        let (Self::Minimise(name) | Self::Maximise(name)) = self;
        name
    }

    /// The objective's value, unless the evaluation failed.
    pub fn value(&self, measurement: &Measurement) -> Option<f64> {
        measurement.get(self.name())
    }

    /// The value with the sign that makes lower better, unless the evaluation failed.
    pub fn loss(&self, measurement: &Measurement) -> Option<f64> {
        self.value(measurement).map(|value| self.orient(value))
    }

    /// Turns a value into a loss, or a loss back into a value.
    pub fn orient(&self, number: f64) -> f64 {
        match self {
            Self::Minimise(_) => number,
            // Subtracting, unlike negating, never makes -0.0, which would sort apart from 0.0.
            Self::Maximise(_) => 0.0 - number,
        }
    }

    /// Turns a success into a failure if it lacks this objective or has an impossible result.
    pub fn judge(&self, measurement: &mut Measurement) {
        measurement.reject_impossible();
        if measurement.status == Status::Ok && self.value(measurement).is_none() {
            measurement.fail(
                Status::Runtime,
                format!("there is no result named `{}`", self.name()),
            );
        }
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = match self {
            Self::Minimise(_) => "minimise",
            Self::Maximise(_) => "maximise",
        };
        write!(formatter, "{direction} {}", self.name())
    }
}

/// When a run ends. The first limit reached counts; without any, it ends when the space is used up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Budget {
    /// The most distinct configurations evaluated, failures included.
    #[serde(skip_serializing_if = "is_default")]
    pub evaluations: Option<usize>,
    /// The time after which no evaluation starts.
    #[serde(skip_serializing_if = "is_default")]
    pub seconds: Option<f64>,
    /// A value of the objective that is good enough.
    #[serde(skip_serializing_if = "is_default")]
    pub target: Option<f64>,
}

impl Budget {
    /// A budget of so many evaluations.
    pub fn of_evaluations(evaluations: usize) -> Self {
        Self {
            evaluations: Some(evaluations),
            ..Self::default()
        }
    }
}
