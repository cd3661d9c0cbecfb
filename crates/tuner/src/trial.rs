//! What a tuner hands out.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use tunelab_records::Demand;
use tunelab_space::{Assignment, Configuration, Space};
use tunelab_strategies::Request;

/// Names one trial. No two in a process are equal, whichever tuners they come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TrialId {
    tuner: u64,
    number: u64,
}

impl TrialId {
    /// The id before the first of a new tuner.
    pub(crate) fn of_new_tuner() -> Self {
        static TUNERS: AtomicU64 = AtomicU64::new(0);
        Self {
            tuner: TUNERS.fetch_add(1, Ordering::Relaxed),
            number: 0,
        }
    }

    pub(crate) fn next(self) -> Self {
        Self {
            number: self.number + 1,
            ..self
        }
    }
}

impl fmt::Display for TrialId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(formatter)
    }
}

/// A configuration that waits to be measured.
#[derive(Clone)]
pub struct Trial {
    id: TrialId,
    request: Request,
    space: Space,
    /// Made when it is first wanted, as a replay never wants it.
    values: OnceLock<Assignment>,
}

impl Trial {
    pub(crate) fn new(id: TrialId, request: Request, space: Space) -> Self {
        Self {
            id,
            request,
            space,
            values: OnceLock::new(),
        }
    }

    /// What its result is told by.
    pub fn id(&self) -> TrialId {
        self.id
    }

    /// The value of each parameter.
    pub fn configuration(&self) -> &Assignment {
        self.values
            .get_or_init(|| self.space.assignment(&self.request.configuration))
    }

    /// The same, as a place in the space.
    pub fn positions(&self) -> &Configuration {
        &self.request.configuration
    }

    /// What the strategy wants of it. That is a plain evaluation unless the strategy makes requests.
    pub fn demand(&self) -> Demand {
        self.request.demand
    }

    /// The space that it is from.
    pub fn space(&self) -> &Space {
        &self.space
    }
}

impl fmt::Debug for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Trial")
            .field("id", &self.id)
            .field("configuration", self.configuration())
            .field("demand", &self.demand())
            .finish()
    }
}

/// The answer to a caller that does not want to wait.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Next {
    /// Measure this.
    Trial(Trial),
    /// There is nothing for now. Ask again after a pending trial has been told.
    Wait,
    /// There will be no new trial. Those that are pending can still be told.
    Finished,
}
