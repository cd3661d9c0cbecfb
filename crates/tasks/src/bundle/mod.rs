//! Packs a study for others, and runs such a bundle again.

mod archive;
mod pack;
mod reproduce;

use std::path::PathBuf;

pub use pack::pack;
pub use reproduce::{Reproduction, TableVerdict, reproduce};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const MANIFEST: &str = "bundle.json";
const CATALOGUE: &str = "catalogue.toml";
/// The folders of the study's own files, and of its results.
const STUDY: &str = "study";
const RESULTS: &str = "results";

/// What a bundle says of itself. Paths are relative to its root.
#[derive(Debug, Deserialize, Serialize)]
struct Manifest {
    version: u32,
    /// The release that ran the study.
    tunelab: String,
    processor: String,
    experiment: PathBuf,
    /// The manifest of the program that has its plug-ins, if it has any.
    cargo_manifest: Option<PathBuf>,
}
