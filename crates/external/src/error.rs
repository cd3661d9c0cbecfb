//! What can keep a strategy's program from being used.

use tunelab_records::RecordError;

/// Why a strategy's program cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ExternalError {
    /// It does not exist, cannot be started, or lacks something.
    #[error("{0}")]
    Unusable(String),
    /// One of its files cannot be read.
    #[error(transparent)]
    File(#[from] RecordError),
    /// Its modules cannot be written.
    #[error(transparent)]
    System(#[from] std::io::Error),
}
