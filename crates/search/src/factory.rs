//! Builds each run's strategy.

use std::fmt;
use std::sync::Arc;

use crate::declared;
use crate::options::{OptionError, OptionInfo, OptionValues, Options};
use crate::setup::Setup;
use crate::strategy::{Strategy, StrategyError};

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
    takes_several: bool,
    describe: fn() -> Vec<OptionInfo>,
    resolve: fn(&OptionValues) -> Result<OptionValues, OptionError>,
    /// Takes the place of `describe` and `resolve`.
    declared: Option<Arc<[OptionInfo]>>,
    create: Arc<Create>,
}

impl Factory {
    /// `name` is what experiment files `use`, `summary` is a line for listings, and `create` is
    /// called for each run.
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
            takes_several: false,
            describe: O::describe,
            resolve: |given| Ok(O::read(given)?.values()),
            declared: None,
            create: Arc::new(move |setup, given| Ok(Box::new(create(setup, O::read(given)?)?))),
        }
    }

    /// Sets the revision, which starts at 1. Raise it whenever the method changes.
    #[must_use]
    pub fn with_revision(mut self, revision: u32) -> Self {
        self.revision = revision;
        self
    }

    /// Sets a text that changes whenever the strategy's code does. Without one, the executable's
    /// hash is used.
    #[must_use]
    pub fn with_build(mut self, build: impl Into<String>) -> Self {
        self.build = Some(build.into());
        self
    }

    /// Declares that the strategy sets out to visit every configuration.
    ///
    /// Its budget is then the whole space unless another is given, and when a run covers the space,
    /// every variant is timed in full.
    #[must_use]
    pub fn exhaustive(mut self) -> Self {
        self.is_exhaustive = true;
        self
    }

    /// Declares that the strategy reads [`losses`](crate::Observation::losses), or no loss at all.
    ///
    /// Otherwise its loss under several objectives is the sum of their logarithms, and reports say so.
    #[must_use]
    pub fn for_several_objectives(mut self) -> Self {
        self.takes_several = true;
        self
    }

    /// See [`for_several_objectives`](Self::for_several_objectives).
    pub fn takes_several_objectives(&self) -> bool {
        self.takes_several
    }

    /// For the Python package: declares the options of a strategy that takes [`OptionValues`].
    #[must_use]
    pub fn declaring(mut self, options: Vec<OptionInfo>) -> Self {
        self.declared = Some(options.into());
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
        match &self.declared {
            Some(options) => options.to_vec(),
            None => (self.describe)(),
        }
    }

    /// Checks the given options and adds the defaults.
    pub fn resolve(&self, given: &OptionValues) -> Result<OptionValues, OptionError> {
        match &self.declared {
            Some(options) => declared::resolve(options, given),
            None => (self.resolve)(given),
        }
    }

    /// Makes the strategy for one run.
    pub fn create(
        &self,
        setup: &Setup,
        options: &OptionValues,
    ) -> Result<Box<dyn Strategy>, StrategyError> {
        (self.create)(setup, &self.resolve(options)?)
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
