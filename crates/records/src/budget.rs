//! How much a search may spend.

use serde::{Deserialize, Serialize};

use crate::defaults::is_default;
use crate::objective::Objective;

/// When a run ends. The first limit reached counts; without any, it ends when the space is used up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// The most distinct configurations evaluated, failures included.
    #[serde(skip_serializing_if = "is_default")]
    pub evaluations: Option<usize>,
    /// The time after which no evaluation starts.
    #[serde(skip_serializing_if = "is_default")]
    pub seconds: Option<f64>,
    /// The most timed launches of all configurations together.
    #[serde(skip_serializing_if = "is_default")]
    pub launches: Option<usize>,
    /// A value of the objective that is good enough.
    #[serde(skip_serializing_if = "is_default")]
    pub target: Option<f64>,
}

impl Budget {
    /// Refuses a target where there are several objectives, of which it could bound only one.
    pub fn check_for(&self, objective: &Objective) -> Result<(), String> {
        if self.target.is_some() && objective.has_front() {
            return Err(
                "a `target` needs a single objective; bound several with `require`".to_owned(),
            );
        }
        Ok(())
    }

    /// Refuses a limit that is out of range, with its key and the cause.
    pub fn check_ranges(&self) -> Result<(), (&'static str, String)> {
        let refuse = |key, value: f64, range: &str| {
            let cause = format!("the budget's `{key}` must be {range}, not {value}");
            Err((key, cause))
        };
        if self.evaluations == Some(0) {
            return refuse("evaluations", 0.0, "at least 1");
        }
        if self.launches == Some(0) {
            return refuse("launches", 0.0, "at least 1");
        }
        if let Some(seconds) = self.seconds
            && !(seconds > 0.0 && seconds.is_finite())
        {
            return refuse("seconds", seconds, "finite and above 0");
        }
        if let Some(target) = self.target
            && !target.is_finite()
        {
            return refuse("target", target, "a finite number");
        }
        Ok(())
    }

    /// The same, with no more evaluations and seconds than `other` has.
    #[must_use]
    pub fn within(self, other: Self) -> Self {
        Self {
            evaluations: self.evaluations.into_iter().chain(other.evaluations).min(),
            seconds: self
                .seconds
                .into_iter()
                .chain(other.seconds)
                .reduce(f64::min),
            ..self
        }
    }

    /// A budget of so many evaluations.
    pub fn of_evaluations(evaluations: usize) -> Self {
        Self {
            evaluations: Some(evaluations),
            ..Self::default()
        }
    }
}
