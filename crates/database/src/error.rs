//! Why a database cannot be read, changed or exported.

use std::io;
use std::path::{Path, PathBuf};

/// Why a database cannot be read, changed or exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read.
    #[error("cannot be read: {0}")]
    Read(io::Error),
    /// A file cannot be written.
    #[error("cannot be written: {0}")]
    Write(io::Error),
    /// A text is wrong at this line, counted from 1.
    #[error("line {0}: {1}")]
    Malformed(usize, String),
    /// The results for this kernel are of another revision than those held, for this reason.
    #[error(
        "{0} has changed: {1}. Use --replace to drop its old results, --kernel to keep both under two names, \
         or, if only the source differs and the kernel is as fast as before, --mix"
    )]
    Revision(String, String),
    /// Results do not fit the database, or the database does not fit a format.
    #[error("{0}")]
    Unfit(String),
    /// A header of CLBlast only declares or includes tables, up to its last line.
    #[error("line {0}: the file ends without a CLBlast table")]
    NoTable(usize),
    /// A result folder or a recording cannot be read.
    #[cfg(feature = "import")]
    #[error(transparent)]
    Record(#[from] tunelab_records::RecordError),
    /// One of the other faults, in this file.
    #[error("{}: {}", .0.display(), .1)]
    InFile(PathBuf, Box<Error>),
}

impl Error {
    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::InFile(path.to_owned(), self.into())
    }

    /// Whether the fault lies with what the caller gave, as opposed to the system.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::InFile(_, inner) => inner.is_bad_input(),
            other => !matches!(other, Self::Write(_)),
        }
    }
}
