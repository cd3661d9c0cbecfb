//! How a command fails, and the exit status that says so.

use std::io;

use tunelab_formats::export::ExportError;

use crate::output::notify;

/// Why a command has failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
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

impl From<ExportError> for CommandError {
    fn from(error: ExportError) -> Self {
        match error {
            ExportError::Write(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

macro_rules! from_errors_of_tasks {
    ($($source:ty),*) => {$(
        impl From<$source> for CommandError {
            fn from(error: $source) -> Self {
                let error = tunelab_tasks::Error::from(error);
                match error.is_bad_input() {
                    true => Self::bad_input(error),
                    false => Self::Other(error.to_string()),
                }
            }
        }
    )*};
}
from_errors_of_tasks!(
    tunelab_tasks::Error,
    tunelab_eval::Error,
    tunelab_database::Error,
    tunelab_records::RecordError,
    tunelab_report::ReportError
);
