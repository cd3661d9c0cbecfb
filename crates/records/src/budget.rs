//! How much a search may spend.

use serde::{Deserialize, Serialize};

use crate::defaults::is_default;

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
