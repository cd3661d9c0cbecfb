//! The parts of the search that can be replaced or switched on.

use tunelab_space::Configuration;

use super::BayesianOptimiser;
use crate::blocks::gaussian::rival::Rival;
use crate::blocks::prediction::Prediction;
use crate::blocks::refinement::Refinement;

impl BayesianOptimiser {
    /// Replaces expected improvement. `merit` is given a prediction and the best score so far.
    #[must_use]
    pub fn with_acquisition(
        mut self,
        merit: impl Fn(Prediction, f64) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.acquisition = Box::new(merit);
        self
    }

    /// Sets the random configurations that are measured before the model chooses.
    #[must_use]
    pub fn with_starts(mut self, starts: usize) -> Self {
        self.starts = starts;
        self
    }

    /// Sets the random candidates that are drawn after each fit.
    #[must_use]
    pub fn with_candidates(mut self, candidates: usize) -> Self {
        self.candidates = candidates;
        self
    }

    /// After so many results without improvement, every other proposal must have a combination of
    /// three values that the search has neglected. 0 turns that off.
    #[must_use]
    pub fn with_patience(mut self, patience: usize) -> Self {
        self.patience = patience;
        self
    }

    /// Where a good configuration has few neighbours, makes so many of the
    /// [closest](crate::blocks::candidates::closest) ones candidates.
    #[must_use]
    pub fn with_reach(mut self, reach: usize) -> Self {
        self.reach = reach;
        self
    }

    /// Sets the share of the proposals that refine the best results along long ranges, without the model.
    #[must_use]
    pub fn with_refinement(mut self, share: f64) -> Self {
        self.refinement = Refinement::new(share);
        self
    }

    /// Whether to learn nothing from failures while they are frequent and strike anywhere.
    #[must_use]
    pub fn with_scattered_failures(mut self, sifts_failures: bool) -> Self {
        self.sifts_failures = sifts_failures;
        self
    }

    /// Whether proposals in a long run take little more time than early ones, for a coarser model.
    #[must_use]
    pub fn with_thrift(mut self, is_thrifty: bool) -> Self {
        self.is_thrifty = is_thrifty && !self.has_many_parameters;
        self
    }

    /// In a space of many parameters, begins with this configuration.
    #[must_use]
    pub fn with_default(mut self, default: Option<Configuration>) -> Self {
        self.start = default.filter(|_| self.has_many_parameters);
        self
    }

    /// Has another search share all results, and make more of the proposals the longer this one gains nothing.
    #[must_use]
    pub fn with_rival(mut self, rival: Self) -> Self {
        self.rival = Some(Rival::new(rival).into());
        self
    }
}
