//! A bound on the work of many evaluations together.

use std::cell::Cell;

/// A few seconds' work. It is counted, not timed, so that a description gives the same space on
/// every machine.
const STEP_LIMIT: u64 = 640_000_000;

/// The steps that some evaluations may take together: by default, a few seconds' worth.
#[derive(Debug)]
pub struct Allowance {
    left: Cell<u64>,
}

impl Default for Allowance {
    fn default() -> Self {
        Self::of(STEP_LIMIT)
    }
}

impl Allowance {
    pub(crate) fn of(steps: u64) -> Self {
        Self {
            left: Cell::new(steps),
        }
    }

    pub(crate) fn left(&self) -> u64 {
        self.left.get()
    }

    pub(crate) fn spend(&self, steps: u64) {
        self.left.set(self.left().saturating_sub(steps));
    }

    /// Once it is spent, nothing that was evaluated with it can be trusted to have run to its end.
    pub(crate) fn is_spent(&self) -> bool {
        self.left() == 0
    }
}
