//! The time that a variant must come near to be timed in full.

use parking_lot::Mutex;

/// The least time so far in milliseconds, shared by the threads that measure.
#[derive(Debug)]
pub(crate) struct BestTime {
    least: Mutex<Option<f64>>,
    may_cut_short: bool,
}

impl BestTime {
    pub(crate) fn new(so_far: Option<f64>, may_cut_short: bool) -> Self {
        Self {
            least: Mutex::new(so_far),
            may_cut_short,
        }
    }

    /// What a request's `best_time` is to be.
    pub(crate) fn to_beat(&self) -> Option<f64> {
        if self.may_cut_short {
            *self.least.lock()
        } else {
            None
        }
    }

    pub(crate) fn forget(&self) {
        *self.least.lock() = None;
    }

    pub(crate) fn note(&self, time: f64) {
        let mut least = self.least.lock();
        *least = Some(least.unwrap_or(time).min(time));
    }
}
