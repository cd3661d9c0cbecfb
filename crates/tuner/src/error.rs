//! What can go wrong in a tuner. A trial that fails is not among it.

use tunelab_records::RecordError;

use crate::trial::TrialId;

/// Why a tuner cannot be built, or cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TunerError {
    /// A setting is wrong, or does not fit what the journal already holds.
    #[error("{0}")]
    Invalid(String),
    /// The journal cannot be read or written.
    #[error(transparent)]
    Journal(#[from] RecordError),
    /// A result was told for a trial that does not wait for one.
    #[error("trial {0} is not pending: it was told or given back before, or is another tuner's")]
    NotPending(TrialId),
    /// The strategy failed, panicked or proposed something that is not in the space.
    #[error("the strategy failed: {0}")]
    Strategy(String),
    /// The system refused something, such as a thread.
    #[error(transparent)]
    System(#[from] std::io::Error),
}
