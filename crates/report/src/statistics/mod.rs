//! Estimates and tests on plain numbers.

mod estimate;
mod friedman;
mod pairwise;
mod quantiles;
mod ranks;
mod signed_ranks;
#[cfg(test)]
mod tests;

pub(crate) use estimate::{IntervalEstimate, Mean};
pub(crate) use friedman::Friedman;
pub(crate) use pairwise::{RankTest, holm};
pub(crate) use quantiles::{BoxSummary, quantile};
pub(crate) use ranks::Ranks;

/// The level of every test; intervals cover the rest.
pub(crate) const LEVEL: f64 = 0.05;
