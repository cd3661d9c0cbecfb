//! The hook through which a Rust program supplies each configuration's source.

use std::sync::Arc;

use indexmap::IndexMap;
use tunelab_space::Assignment;

/// Writes the source for some values, given the names of the global buffers and of the other arguments.
pub type SourceGenerator =
    Arc<dyn Fn(&Assignment, Vec<&str>, Vec<&str>) -> Result<GeneratedSource, String> + Send + Sync>;

/// Generators by the names that problem files use.
pub type Generators = IndexMap<String, SourceGenerator>;

/// What a generator makes.
#[derive(Clone, Debug)]
pub struct GeneratedSource {
    /// What is compiled after any source files of the problem.
    pub source: String,
    /// What stages get that list no `arguments` of their own; by default all that are declared.
    pub arguments: Option<Vec<String>>,
}
