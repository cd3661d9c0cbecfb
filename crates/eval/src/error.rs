//! Faults of the framework or of a user's files. A variant that fails is not among them.

use tunelab_device::DeviceError;
use tunelab_external::ExternalError;
use tunelab_records::{Cause, RecordError};
use tunelab_tuner::TunerError;

/// Why an experiment cannot be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written, or says something wrong.
    #[error(transparent)]
    File(#[from] RecordError),
    /// An argument is wrong, or does not fit what a result folder already holds.
    #[error("{0}")]
    Invalid(String),
    /// One setting of a problem is wrong.
    #[error("{cause}")]
    Setting {
        /// Its key in an experiment file.
        key: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// A device or a worker process cannot be used, or a stop was requested.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The variant that a request's outputs are to be compared with does not run. Another then takes its place.
    #[error("the baseline does not run")]
    Baseline,
    /// An evaluator cannot go on.
    #[error("{0}")]
    Evaluator(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Whether the fault is in a file or an argument that the user gave.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::File(error) => !matches!(error.cause, Cause::Write(_) | Cause::Locked),
            Self::Invalid(_)
            | Self::Setting { .. }
            | Self::Device(
                DeviceError::Selection(_) | DeviceError::Problem(_) | DeviceError::NoSensor(_),
            ) => true,
            _ => false,
        }
    }

    /// Whether work ended only because a stop was requested.
    pub fn is_stop(&self) -> bool {
        matches!(self, Self::Device(DeviceError::Stopped))
    }

    /// Says that a wrong argument came from the setting `key`. Other errors stay as they are.
    pub(crate) fn of_setting(self, key: &'static str) -> Self {
        match self {
            Self::Invalid(cause) => Self::Setting { key, cause },
            other => other,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Evaluator(error.into())
    }
}

impl From<TunerError> for Error {
    fn from(error: TunerError) -> Self {
        match error {
            TunerError::Invalid(cause) => Self::Invalid(cause),
            TunerError::Journal(error) => Self::File(error),
            other => Self::Evaluator(other.into()),
        }
    }
}

pub(crate) fn of_external(error: ExternalError) -> Error {
    match error {
        ExternalError::Unusable(cause) => Error::Invalid(cause),
        ExternalError::File(error) => error.into(),
        ExternalError::System(error) => error.into(),
    }
}
