//! Paths that the environment names.

use std::path::PathBuf;

/// The path in an environment variable. An empty one counts as not set.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
