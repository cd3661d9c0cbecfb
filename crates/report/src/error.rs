//! Why a report cannot be made.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Why a report cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// A file of the report cannot be written.
    #[error("{}: cannot be written: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// A selection names something that the experiment lacks.
    #[error(
        "there is no {kind} `{word}`; the experiment has {}",
        list_or_none(known)
    )]
    Unknown {
        /// What kind of thing was named.
        kind: &'static str,
        /// The name.
        word: String,
        /// The names that there are.
        known: Vec<String>,
    },
}

fn list_or_none(names: &[String]) -> String {
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}

/// Creates a file and its folder, lets `fill` write it, and names it in any error.
pub(crate) fn write_file(
    path: &Path,
    fill: impl FnOnce(fs::File) -> io::Result<()>,
) -> Result<(), ReportError> {
    let write = || {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fill(fs::File::create(path)?)
    };
    write().map_err(|cause| ReportError::Write {
        path: path.to_owned(),
        cause,
    })
}
