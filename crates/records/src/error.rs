//! Why a file cannot be read or written.

use std::io;
use std::path::{Path, PathBuf};

/// A fault with the file it is in and, where there is one, the line.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct RecordError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: Cause,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// It cannot be read.
    #[error("cannot be read: {0}")]
    Read(io::Error),
    /// It cannot be written.
    #[error("cannot be written: {0}")]
    Write(io::Error),
    /// Another process is writing it.
    #[error(
        "another tunelab process is writing to this folder; wait for it, or choose another with --out"
    )]
    Locked,
    /// It was expected to hold measurements, but is a T1 description.
    #[error("this T1 file describes a space but holds no measurements")]
    OnlyASpace,
    /// It has the form of a recording, but not one row.
    #[error("there are no measurements")]
    NoMeasurements,
    /// A later version of tunelab wrote it.
    #[error("its format has version {0}, which needs a later tunelab")]
    Version(u64),
    /// Its content is wrong.
    #[error("{0}")]
    Content(String),
}

impl Cause {
    /// Attaches the file.
    pub fn in_file(self, path: &Path) -> RecordError {
        self.at(path, None)
    }

    /// Attaches the file and the line.
    pub fn at(self, path: &Path, line: Option<usize>) -> RecordError {
        RecordError {
            path: path.to_owned(),
            line,
            cause: self,
        }
    }
}
