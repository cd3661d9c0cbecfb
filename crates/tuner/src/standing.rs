//! How far a tuning has come.

use tunelab_records::Measurement;
use tunelab_records::journal::End;
use tunelab_space::Assignment;

/// How far a tuning has come, with what its journal held at the start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Standing {
    /// The results told, failures included.
    pub evaluations: usize,
    /// The share of the budget that is spent, from 0 to 1.
    pub progress: f64,
    /// The best result, unless all have failed.
    pub best: Option<Best>,
    /// Why the tuning has ended. One that was cancelled, or still has pending trials, has not.
    pub end: Option<End>,
}

/// The best result of a tuning. It is one measurement, and the best of many noisy ones flatters itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Best {
    /// The value of each parameter.
    pub configuration: Assignment,
    /// The value of the objective.
    pub objective: f64,
    /// All that was told of it.
    pub measurement: Measurement,
}
