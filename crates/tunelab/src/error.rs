//! How a command fails, and the exit status that says so.

use std::io;

use tunelab_formats::export::ExportError;
use tunelab_records::RecordError;
use tunelab_report::ReportError;

use crate::output::notify;

/// Why a command has failed.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    /// A bad file or argument.
    #[error("{0}")]
    BadInput(String),
    /// Any other fault.
    #[error("{0}")]
    Other(String),
    /// A fault of what it prints to.
    #[error("the output cannot be written: {0}")]
    Output(#[from] io::Error),
}

impl CommandError {
    pub(crate) fn bad_input(cause: impl ToString) -> Self {
        Self::BadInput(cause.to_string())
    }

    /// Prints the error, and gives the exit status.
    pub(crate) fn report(self) -> u8 {
        // A reader such as `head` has seen all that it wants.
        if matches!(&self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return 0;
        }
        notify(format!("error: {self}"));
        match self {
            Self::BadInput(_) => 2,
            Self::Other(_) | Self::Output(_) => 1,
        }
    }
}

impl From<tunelab_eval::Error> for CommandError {
    fn from(error: tunelab_eval::Error) -> Self {
        if error.is_bad_input() {
            Self::bad_input(error)
        } else {
            Self::Other(error.to_string())
        }
    }
}

impl From<RecordError> for CommandError {
    fn from(error: RecordError) -> Self {
        tunelab_eval::Error::from(error).into()
    }
}

impl From<ReportError> for CommandError {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Unknown { .. } => Self::bad_input(error),
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<ExportError> for CommandError {
    fn from(error: ExportError) -> Self {
        match error {
            ExportError::Write(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

impl From<tunelab_database::Error> for CommandError {
    fn from(error: tunelab_database::Error) -> Self {
        if error.is_bad_input() {
            Self::bad_input(error)
        } else {
            Self::Other(error.to_string())
        }
    }
}
