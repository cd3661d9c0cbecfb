//! What one run of one strategy is made from.

use std::sync::Arc;

use tunelab_strategies::{Factory, OptionValues, Search, Setup};

/// The most trials pending at once.
pub const MAX_IN_FLIGHT: usize = 1024;

/// When the strategy is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asking {
    /// Whenever fewer trials are pending than may be in flight. The same results in the same order then give the
    /// same trials, however the callers' threads happen to ask.
    Ahead,
    /// Only when the caller asks.
    OnDemand,
}

/// What one run of one strategy is made from.
#[derive(Clone)]
pub struct RunSetup {
    /// Makes the strategy.
    pub factory: Factory,
    /// Its options.
    pub options: OptionValues,
    /// The space, the budget and the seed.
    pub setup: Setup,
    /// When the strategy is asked.
    pub asking: Asking,
    /// Whether the run is to end early.
    pub is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl RunSetup {
    pub(crate) fn new_search(&self) -> Search {
        Search::new(&self.factory, &self.options, &self.setup)
    }
}
