//! What measures a configuration for real.

use std::path::PathBuf;

use parking_lot::Mutex;
use tunelab_device::{Dump, Stop, ToBeat, any_of};
use tunelab_records::{Demand, Measurement};
use tunelab_space::Assignment;

use crate::best_time::BestTime;
use crate::error::Error;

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
    /// Whether it is measured afresh to choose the winner, after the search.
    pub is_finalist: bool,
    /// Where to leave details, when one variant is being looked into.
    pub trial: Option<&'a Inspection>,
    /// The variant whose outputs this one's must agree with, if the problem compares variants.
    pub baseline: Option<&'a Assignment>,
    /// Whether only its outputs are of interest, so that one timed launch is enough.
    pub only_checks: bool,
    /// What the strategy asks for: some launches, another size, or a compile alone.
    ///
    /// An evaluator gets only what its problem [offers](crate::Problem::with_offers).
    pub demand: Demand,
    /// Whether its run has asked for this configuration before, and has paid for its build.
    pub(crate) is_known: bool,
    /// The buffers that a verifier wants to see.
    pub(crate) dump: Option<&'a Dump>,
    /// Whether the objective follows from the time.
    pub(crate) needs_time: bool,
    /// Whether a variant that cannot come near `best_time` is of no further interest.
    pub(crate) seeks_only_best: bool,
    /// Whether it is for one of many sizes.
    pub(crate) is_one_of_many: bool,
    /// Whether energy is to be measured too.
    pub(crate) senses: bool,
    /// Where `best_time` comes from. It goes on falling while this variant compiles.
    pub(crate) latest_best: Option<&'a BestTime>,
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
            is_finalist: false,
            trial: None,
            baseline: None,
            only_checks: false,
            demand: Demand::default(),
            is_known: false,
            dump: None,
            needs_time: false,
            seeks_only_best: false,
            is_one_of_many: false,
            senses: false,
            latest_best: None,
            stop: None,
        }
    }

    /// Whether the run that asked has been stopped or has failed, so that a long evaluation can give up.
    pub fn is_cancelled(&self) -> bool {
        self.stop.is_some_and(Stop::is_requested)
    }

    pub(crate) fn to_be_repeated(mut self) -> Self {
        self.will_repeat = true;
        self
    }

    pub(crate) fn ending_at(mut self, stop: &'a Stop) -> Self {
        self.stop = Some(stop);
        self
    }

    /// A function that gives `best_time` as it is at each call, since it goes on falling while this variant compiles.
    pub fn latest_best_time(&self) -> impl Fn() -> Option<f64> + Send + Sync + use<> {
        let (latest, when_asked) = (self.latest_best.cloned(), self.best_time);
        move || latest.as_ref().and_then(BestTime::to_beat).or(when_asked)
    }

    /// What the variant must come near, as of now, to be timed in full.
    pub(crate) fn time_to_beat(&self) -> Option<ToBeat> {
        Some(ToBeat {
            time: self.latest_best_time()()?,
            decides: self.seeks_only_best,
            is_one_of_many: self.is_one_of_many,
        })
    }

    /// What ends this evaluation: its run's stop, or the evaluator's `own`.
    pub(crate) fn stop_or(&self, own: &Stop) -> Stop {
        any_of(self.stop.into_iter().chain([own]))
    }

    /// Notes a detail, if this variant is being looked into and there is anything to say.
    pub fn note(&self, heading: &str, text: impl FnOnce() -> String) {
        let Some(inspection) = self.trial else { return };
        let text = text();
        if !text.is_empty() {
            inspection.notes.lock().push((heading.to_owned(), text));
        }
    }
}

/// Gathers the details of one evaluation, such as build options, logs and launch sizes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// An existing folder for the variant's source, and its buffers before and after the first launch.
    pub dump: Option<PathBuf>,
    notes: Mutex<Vec<(String, String)>>,
}

impl Inspection {
    /// Each detail with its heading.
    pub fn into_notes(self) -> Vec<(String, String)> {
        self.notes.into_inner()
    }
}
