//! A second search that takes over the proposals while the first gains nothing.
//!
//! A search that follows a misleading prior sees only what the prior favours, so its own results never contradict that.

use rustc_hash::FxHashSet;
use tunelab_space::Configuration;

/// The first search keeps every turn until so many of its results in a row have brought no gain.
const GRACE: usize = 3;
/// For each further one, the rival gets so many more turns to each of its own.
const TURNS_PER_MISS: f64 = 2.0;

pub(super) struct Rival<Search> {
    pub(super) search: Search,
    pub(super) proposed: FxHashSet<Configuration>,
    /// The first search's results since its last gain.
    misses: usize,
    credit: f64,
}

impl<Search> Rival<Search> {
    pub(super) fn new(search: Search) -> Self {
        Self {
            search,
            proposed: FxHashSet::default(),
            misses: 0,
            credit: 0.0,
        }
    }

    pub(super) fn takes_turn(&mut self) -> bool {
        let turns = TURNS_PER_MISS * self.misses.saturating_sub(GRACE) as f64;
        self.credit += turns / (1.0 + turns);
        let is_due = self.credit >= 1.0;
        self.credit -= f64::from(is_due);
        is_due
    }

    pub(super) fn count(&mut self, configuration: &Configuration, is_gain: bool) {
        if !self.proposed.remove(configuration) {
            self.misses = if is_gain { 0 } else { self.misses + 1 };
        }
    }
}
