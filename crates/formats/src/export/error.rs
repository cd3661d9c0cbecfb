//! Why results cannot be exported.

use std::io;

/// Why results cannot be exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The output cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The results do not fit the format.
    #[error("{0}")]
    Unfit(String),
}
