//! The time that a variant must come near to be timed in full.

use std::sync::Arc;

use parking_lot::Mutex;

/// The least time so far in milliseconds, shared by its clones.
#[derive(Clone, Debug)]
pub(crate) struct BestTime {
    least: Arc<Mutex<Option<f64>>>,
    may_cut_short: bool,
    /// For a problem with many sizes, that of each.
    sizes: Vec<BestTime>,
}

impl BestTime {
    pub(crate) fn new(so_far: Option<f64>, may_cut_short: bool) -> Self {
        Self {
            least: Arc::new(Mutex::new(so_far)),
            may_cut_short,
            sizes: Vec::new(),
        }
    }

    pub(crate) fn with_sizes(mut self, count: usize) -> Self {
        self.sizes = (0..count)
            .map(|_| Self::new(None, self.may_cut_short))
            .collect();
        self
    }

    pub(crate) fn at(&self, size: usize) -> Option<&Self> {
        self.sizes.get(size)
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
        self.sizes.iter().for_each(Self::forget);
    }

    pub(crate) fn note(&self, time: f64) {
        let mut least = self.least.lock();
        *least = Some(least.unwrap_or(time).min(time));
    }
}
