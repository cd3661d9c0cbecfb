//! Experiment files.

mod figures;
mod files;
mod keys;
mod sizes;
mod sweep;
mod tune;

pub use figures::FiguresSpec;
pub use files::{FoundFile, distinct_names, find_files};
pub use keys::{ExperimentSpec, MachineSpec, ProblemEntry, StrategyEntry};
pub use sizes::SizesSpec;
pub use sweep::arm_suffix;
pub use tune::TuneSpec;
