//! What measures a configuration for real.

mod command;
mod compiler;
mod crew;
mod kernel;
mod references;
mod resources;
mod viability;

use std::path::PathBuf;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tunelab_device::Stop;
use tunelab_device::internal::{Fault, any_of};
use tunelab_records::Measurement;
use tunelab_space::{Assignment, describe};

use crate::Error;
use crate::warnings::Warnings;
pub(crate) use command::CommandEvaluator;
pub(crate) use crew::Crews;
pub(crate) use kernel::KernelEvaluator;

/// Measures configurations. Any closure from a [`Request`] to a measurement is one.
///
/// It is called from as many threads at once as the problem has evaluations in flight, so it is up to the
/// evaluator to keep timings from overlapping.
pub trait Evaluator: Send + Sync {
    /// Measures one configuration. A variant that fails is a measurement with that status, and no error.
    ///
    /// A measurement without a cost is charged the time that this call took.
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error>;

    /// Gets ready, while the first evaluations are already being requested.
    fn prepare(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Frees what can be set up again, after a problem's last evaluation.
    fn release(&self) {}
}

impl<F: Fn(&Request<'_>) -> Result<Measurement, Error> + Send + Sync> Evaluator for F {
    fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        self(request)
    }
}

/// An evaluator with what a journal needs to know of it.
pub(crate) struct Equipped {
    pub(crate) evaluator: Box<dyn Evaluator>,
    pub(crate) fingerprints: IndexMap<String, String>,
    pub(crate) source_hash: String,
    /// The results that it measures itself.
    pub(crate) reports: Vec<String>,
    pub(crate) verified: bool,
    /// What is likely to be a mistake in the problem file.
    pub(crate) doubts: Vec<String>,
    /// Where it says what comes up while it works.
    pub(crate) warnings: Warnings,
}

/// What the user is told of a variant that crashed, and then worked.
fn second_try_warning(request: &Request<'_>, crash: &Fault) -> String {
    let cause = crash.log.lines().next().unwrap_or_default();
    format!(
        "{} worked only at the second try; at the first, {cause}",
        describe(request.values)
    )
}

/// One configuration to measure.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The value of each parameter.
    pub values: &'a Assignment,
    /// The best time so far in milliseconds, if a far slower variant may be cut short.
    pub best_time: Option<f64>,
    /// Whether the same configuration is about to be requested again, so that its build is worth keeping.
    pub will_repeat: bool,
    /// Where to leave details, when one variant is being looked into.
    pub trial: Option<&'a Trial>,
    /// That of the run which asks.
    pub(crate) stop: Option<&'a Stop>,
}

impl<'a> Request<'a> {
    /// A request to measure these values in full.
    pub fn new(values: &'a Assignment) -> Self {
        Self {
            values,
            best_time: None,
            will_repeat: false,
            trial: None,
            stop: None,
        }
    }

    /// Whether the run that asked has been stopped or has failed, so that a long evaluation can give up.
    pub fn is_cancelled(&self) -> bool {
        self.stop.is_some_and(Stop::is_requested)
    }

    pub(crate) fn ending_at(mut self, stop: &'a Stop) -> Self {
        self.stop = Some(stop);
        self
    }

    /// What ends this evaluation: its run's stop, or the evaluator's `own`.
    fn stop_or(&self, own: &Stop) -> Stop {
        any_of(self.stop.into_iter().chain([own]))
    }

    /// Notes a detail, if this request has a trial and there is anything to say.
    pub fn note(&self, heading: &str, text: impl FnOnce() -> String) {
        if let Some(trial) = self.trial {
            trial.notes.lock().extend(
                Some(text())
                    .filter(|text| !text.is_empty())
                    .map(|text| (heading.to_owned(), text)),
            );
        }
    }
}

/// Gathers the details of one evaluation, such as build options, logs and launch sizes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Trial {
    /// An existing folder for the variant's source, and its buffers before and after the first launch.
    pub dump: Option<PathBuf>,
    notes: Mutex<Vec<(String, String)>>,
}

impl Trial {
    /// Each detail with its heading.
    pub fn into_notes(self) -> Vec<(String, String)> {
        self.notes.into_inner()
    }
}
