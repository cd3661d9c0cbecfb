//! Why a task has failed.

use std::path::PathBuf;

use tunelab_records::RecordError;
use tunelab_report::ReportError;

/// Why a task has failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An experiment cannot be loaded or run.
    #[error(transparent)]
    Run(#[from] tunelab_eval::Error),
    /// A report cannot be made.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// A database cannot be read or changed.
    #[error(transparent)]
    Database(#[from] tunelab_database::Error),
    /// The request is wrong.
    #[error("{0}")]
    Request(String),
    /// A stop was requested while this folder had work left.
    #[error("stopped; the same command goes on from what {} holds", .0.display())]
    Stopped(PathBuf),
    /// The task was done, but has no answer.
    #[error("{0}")]
    NoAnswer(String),
}

impl Error {
    pub(crate) fn of_request(cause: impl ToString) -> Self {
        Self::Request(cause.to_string())
    }

    /// Whether the fault is in a file or an argument that the user gave.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Run(error) => error.is_bad_input(),
            Self::Report(error) => matches!(error, ReportError::Unknown { .. }),
            Self::Database(error) => error.is_bad_input(),
            Self::Request(_) => true,
            Self::Stopped(_) | Self::NoAnswer(_) => false,
        }
    }
}

impl From<RecordError> for Error {
    fn from(error: RecordError) -> Self {
        Self::Run(error.into())
    }
}
