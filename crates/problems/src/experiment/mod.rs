//! Experiment files.

mod files;
mod keys;
mod sweep;

pub use files::{FoundFile, distinct_names, find_files};
pub use keys::{ExperimentSpec, ProblemEntry, StrategyEntry};
pub use sweep::SweepPoint;
