//! What a trial asks of its configuration, and what a problem can be asked.

use serde::{Deserialize, Serialize};
use tunelab_space::Assignment;

use crate::defaults::is_default;

/// The results that a compiler tells without a launch.
pub const STATIC_FACTS: [&str; 3] = ["registers", "spill_bytes", "shared_bytes"];

/// What a trial asks for. The default is one result at the problem's own size, timed by the problem's own rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Demand {
    /// So many timed launches, even if the configuration has had some before.
    #[serde(skip_serializing_if = "is_default")]
    pub launches: Option<usize>,
    /// The place of another size among the problem's [`Size`]s.
    #[serde(skip_serializing_if = "is_default")]
    pub size: Option<usize>,
    /// Only the status and the [`STATIC_FACTS`], with no launch.
    #[serde(skip_serializing_if = "is_default")]
    pub compile_only: bool,
}

impl Demand {
    /// Whether it asks for nothing special.
    pub fn is_plain(self) -> bool {
        is_default(&self)
    }

    /// Whether its answer is a result for the problem itself, which can win. On a problem with many sizes, it has a result at each.
    pub fn is_scored(self) -> bool {
        self.size.is_none() && !self.compile_only
    }
}

/// A size at which a problem's configurations can be measured too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Size {
    /// The constants, or the columns of a recording, that make this size.
    pub values: Assignment,
    /// How much it counts in the score, relative to the others. A cheaper size has none.
    #[serde(skip_serializing_if = "is_default")]
    pub weight: Option<f64>,
}

impl Size {
    /// Whether these are sizes with a winner each, and not cheaper ones.
    pub fn are_many(sizes: &[Self]) -> bool {
        sizes.iter().any(|size| size.weight.is_some())
    }

    /// A size that a strategy may consult, and that is not scored.
    pub fn cheaper(values: Assignment) -> Self {
        Self {
            values,
            weight: None,
        }
    }

    /// One of the sizes of a problem that has many, each of which gets a winner.
    pub fn weighted(values: Assignment, weight: f64) -> Self {
        Self {
            values,
            weight: Some(weight),
        }
    }

    /// Each size's share of the score. There are none unless the sizes have weights.
    pub fn shares(sizes: &[Self]) -> Vec<f64> {
        let weights = || sizes.iter().filter_map(|size| size.weight);
        let total: f64 = weights().sum();
        weights().map(|weight| weight / total).collect()
    }
}

/// The computer that a replay's clock imitates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// How many variants compile at once.
    pub compilers: usize,
    /// How many are measured at once.
    pub devices: usize,
    /// The mean seconds until a compiler is ready.
    pub startup_s: f64,
}
