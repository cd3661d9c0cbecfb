//! What a run is given before it starts.

use std::sync::Arc;

use tunelab_records::{Budget, Objective, Recording};
use tunelab_space::{Configuration, Space};

/// What one run is given before it starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The space to search.
    pub space: Space,
    /// When the run ends.
    pub budget: Budget,
    /// What is optimised. Strategies see it as a loss, which they always minimise.
    pub objective: Objective,
    /// The most evaluations pending at once.
    pub in_flight: usize,
    /// The seed of the run's generator.
    pub seed: u64,
    /// Measurements from elsewhere, such as the same kernel on other devices.
    pub priors: Vec<Arc<Prior>>,
    /// Configurations that are evaluated first, within the budget. The strategy is told their
    /// results unasked.
    pub first: Vec<Configuration>,
}

impl Setup {
    /// A run that minimises time, one evaluation at a time, without priors.
    pub fn new(space: Space, budget: Budget, seed: u64) -> Self {
        Self {
            space,
            budget,
            objective: Objective::default(),
            in_flight: 1,
            seed,
            priors: Vec::new(),
            first: Vec::new(),
        }
    }
}

/// Measurements from elsewhere. Their space can have other parameters and values than the
/// problem's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prior {
    /// The space that the configurations belong to.
    pub space: Space,
    /// Each configuration with its loss, or `None` where it failed.
    pub losses: Vec<(Configuration, Option<f64>)>,
}

impl Prior {
    /// A prior of these configurations of `space`.
    pub fn new(space: Space, losses: Vec<(Configuration, Option<f64>)>) -> Self {
        Self { space, losses }
    }
}

impl From<&Recording> for Prior {
    fn from(recording: &Recording) -> Self {
        let losses = recording
            .rows()
            .iter()
            .map(|(at, measured)| (at.clone(), recording.objective().loss(measured)));
        Self::new(recording.space().clone(), losses.collect())
    }
}
