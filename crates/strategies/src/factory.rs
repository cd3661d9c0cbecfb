//! Builds each run's strategy.

use std::fmt;
use std::sync::Arc;

use tunelab_records::{Budget, Objective, Recording};
use tunelab_space::{Configuration, Space};

use crate::{OptionError, OptionInfo, OptionValues, Options, Strategy, StrategyError};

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
    /// Configurations that are evaluated first, within the budget. The strategy is told their results unasked.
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

/// Measurements from elsewhere. Their space can have other parameters and values than the problem's.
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

type Create =
    dyn Fn(&Setup, &OptionValues) -> Result<Box<dyn Strategy>, StrategyError> + Send + Sync;

/// A named way to make strategies.
#[derive(Clone)]
pub struct Factory {
    name: String,
    summary: String,
    revision: u32,
    build: Option<String>,
    is_exhaustive: bool,
    describe: fn() -> Vec<OptionInfo>,
    resolve: fn(&OptionValues) -> Result<OptionValues, OptionError>,
    create: Arc<Create>,
}

impl Factory {
    /// `name` is what experiment files `use`, `summary` is a line for listings, and `create` is called for each run.
    pub fn new<O: Options, S: Strategy + 'static>(
        name: &str,
        summary: &str,
        create: impl Fn(&Setup, O) -> Result<S, StrategyError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            summary: summary.to_owned(),
            revision: 1,
            build: None,
            is_exhaustive: false,
            describe: O::describe,
            resolve: |given| Ok(O::read(given)?.values()),
            create: Arc::new(move |setup, given| Ok(Box::new(create(setup, O::read(given)?)?))),
        }
    }

    /// Sets the revision, which starts at 1. Raise it whenever the method changes.
    #[must_use]
    pub fn with_revision(mut self, revision: u32) -> Self {
        self.revision = revision;
        self
    }

    /// Sets a text that changes whenever the strategy's code does. Without one, the executable's hash is used.
    #[must_use]
    pub fn with_build(mut self, build: impl Into<String>) -> Self {
        self.build = Some(build.into());
        self
    }

    /// Declares that the strategy sets out to visit every configuration.
    ///
    /// Its budget is then the whole space unless another is given, and when a run covers the space, every
    /// variant is timed in full.
    #[must_use]
    pub fn exhaustive(mut self) -> Self {
        self.is_exhaustive = true;
        self
    }

    /// What experiment files call the strategy.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One line about the method.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// See [`with_revision`](Self::with_revision).
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// See [`with_build`](Self::with_build).
    pub fn build(&self) -> Option<&str> {
        self.build.as_deref()
    }

    /// See [`exhaustive`](Self::exhaustive).
    pub fn is_exhaustive(&self) -> bool {
        self.is_exhaustive
    }

    /// The documentation of each option.
    pub fn options(&self) -> Vec<OptionInfo> {
        (self.describe)()
    }

    /// Checks the given options and adds the defaults.
    pub fn resolve(&self, given: &OptionValues) -> Result<OptionValues, OptionError> {
        (self.resolve)(given)
    }

    /// Makes the strategy for one run.
    pub fn create(
        &self,
        setup: &Setup,
        options: &OptionValues,
    ) -> Result<Box<dyn Strategy>, StrategyError> {
        (self.create)(setup, options)
    }
}

impl fmt::Debug for Factory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Factory")
            .field("name", &self.name)
            .field("revision", &self.revision)
            .finish()
    }
}
