//! How far one number may be off, and the count of those that are further.

use serde::{Deserialize, Serialize};

/// How far an output may be from what is expected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    /// Each number may be off by `absolute` + `relative` × |expected|.
    Combined {
        /// By default it follows from the type, or is 0 if there is an absolute one.
        relative: Option<f64>,
        /// By default the relative one times the typical magnitude.
        absolute: Option<f64>,
    },
    /// Each number may be off by the larger of `absolute` and `relative` × |expected|.
    Either {
        /// A share of the expected magnitude.
        relative: f64,
        /// A distance.
        absolute: f64,
    },
    /// All numbers together may be off by so much.
    Total(f64),
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::Combined {
            relative: None,
            absolute: None,
        }
    }
}

/// How far a number may be off. The default is not at all.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// A share of the expected magnitude.
    pub relative: f64,
    /// A distance on top of that.
    pub absolute: f64,
    /// A distance that is allowed in any case.
    pub least: f64,
    /// A number that passes is counted as [`lost`](Verdict::lost) only if the expected one is at least this large,
    pub least_expected: f64,
    /// or if the one that was found is at least this large.
    pub least_found: f64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            relative: 0.0,
            absolute: 0.0,
            least: 0.0,
            least_expected: f64::INFINITY,
            least_found: f64::INFINITY,
        }
    }
}

impl Bounds {
    /// A small number is lost if it is off by this share of itself, beyond the relative tolerance.
    pub const LOST: f64 = 0.1;

    /// Whether `found` passes for `expected`. What is not finite passes only for itself.
    pub fn admit(self, found: f64, expected: f64) -> bool {
        if found == expected || (found.is_nan() && expected.is_nan()) {
            return true;
        }
        let allowed = self
            .least
            .max(self.absolute + self.relative * expected.abs());
        expected.is_finite() && (found - expected).abs() <= allowed
    }

    /// Whether a number that passes does so only for being small.
    pub fn loses(self, found: f64, expected: f64) -> bool {
        let counts = expected.abs() >= self.least_expected || found.abs() >= self.least_found;
        counts && (found - expected).abs() > (Self::LOST + self.relative) * expected.abs()
    }
}

/// What holding two buffers against each other within some [`Bounds`] has found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The numbers that do not pass.
    pub wrong: u64,
    /// Those of them for which a finite number is expected.
    pub wrong_where_finite: u64,
    /// The expected numbers that are NaN or infinite.
    pub non_finite: u64,
    /// The numbers that pass only for being small.
    pub lost: u64,
    /// If any is wrong, the index of a scalar less than [`Verdict::STRETCH`] before the first such one.
    pub near_first_wrong: Option<usize>,
}

impl Verdict {
    /// How closely the first wrong number is located, in scalars.
    pub const STRETCH: usize = 1024;
}
