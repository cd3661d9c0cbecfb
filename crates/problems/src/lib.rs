//! Reads and checks problem files, T1 files and experiment files. It runs nothing.
//!
//! This crate serves the other crates of the same release of tunelab, and can change with any release.

mod command;
mod description;
mod dialect;
mod experiment;
mod fingerprint;
mod formula;
mod kernel;
mod keys;
mod metrics;
mod parameter;
mod place;
mod schema;
mod space;
mod suites;
mod t1;

pub use command::{CommandTemplate, Input, Step};
pub use description::{Described, Description, Subject};
pub use experiment::{
    ExperimentSpec, FiguresSpec, FoundFile, MachineSpec, ProblemEntry, SizesSpec, StrategyEntry,
    TuneSpec, arm_suffix, distinct_names, find_files,
};
pub use formula::{Timeouts, Unlaunchable};
pub use kernel::{
    GeneratedSource, Generators, Instance, Kernel, Mismatch, SourceGenerator, Typedefs,
    needs_own_typedefs, relocate_log, resource_metrics, stage_metric, typedef_names,
};
pub use metrics::Metrics;
pub use place::{Place, Several, read_toml, unknown};
pub use space::SpaceDescription;
pub use suites::{Catalogue, SuiteSpace, cache_folder};
