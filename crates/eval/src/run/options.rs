//! What goes into a start of an experiment, and what comes out.

use tunelab_records::Status;
use tunelab_records::journal::{Results, RunKey, Shard};

/// Choices for one start of an experiment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Do only this part of the runs.
    pub shard: Option<Shard>,
    /// The labels, sweeps or patterns of strategies whose earlier runs are discarded and made again.
    pub redo: Vec<String>,
    /// The same for strategies whose earlier runs are kept although their build has changed.
    pub reuse: Vec<String>,
    /// Live evaluations that failed with one of these are made again. `Incorrect` cannot be among them.
    pub retry: Vec<Status>,
    /// Whether to rename the folder's journal and begin a new one.
    pub restart: bool,
    /// The command line, to be kept with live measurements.
    pub command: String,
}

/// News from a running experiment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Work has advanced.
    #[non_exhaustive]
    Progress {
        /// The share that is done of the work that this start found left, from 0 to 1.
        share: f64,
        /// The problem being worked on.
        problem: &'a str,
        /// The best value of its objective in the latest run.
        best: Option<f64>,
    },
    /// The search is over, and its best configurations are being measured afresh.
    Finalists,
    /// Something that the user should know.
    Warning(&'a str),
}

/// How a start of an experiment ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// All that the folder now holds.
    pub results: Results,
    /// Whether a requested stop left work undone. Running again goes on from there.
    pub stopped: bool,
    /// The runs that a strategy's own fault ended, each with the cause.
    pub failed_runs: Vec<(RunKey, String)>,
}
