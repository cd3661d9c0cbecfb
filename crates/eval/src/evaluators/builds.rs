//! Keeps builds, so that no run compiles a variant twice.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::evaluator::Request;

/// Past so many bytes of builds, those of the slowest variants go.
const MOST_BYTES: usize = 256 << 20;
/// So many stay in any case, for the finalists' rounds.
const FEWEST: usize = 16;

/// Builds by a key that tells all that they follow from.
pub(super) struct Builds<T> {
    /// Those of finalists and baselines, which always stay.
    pinned: Mutex<HashMap<String, Arc<T>>>,
    others: Mutex<Others<T>>,
}

struct Others<T> {
    kept: HashMap<String, Kept<T>>,
    bytes: usize,
}

struct Kept<T> {
    build: Arc<T>,
    bytes: usize,
    /// Infinite until it has been timed.
    time: f64,
}

impl<T> Default for Builds<T> {
    fn default() -> Self {
        let others = Others {
            kept: HashMap::new(),
            bytes: 0,
        };
        Self {
            pinned: Mutex::default(),
            others: others.into(),
        }
    }
}

impl<T> Builds<T> {
    /// Only a repeat gets a kept build, so that each run of an experiment pays for its own.
    pub(super) fn get(&self, key: &str, request: &Request<'_>) -> Option<Arc<T>> {
        if let Some(build) = self.pinned.lock().get(key) {
            return Some(build.clone());
        }
        let is_repeat = request.will_repeat || request.is_known;
        let build = self
            .others
            .lock()
            .kept
            .get(key)
            .filter(|_| is_repeat)?
            .build
            .clone();
        if request.will_repeat {
            self.pin(key, &build);
        }
        Some(build)
    }

    /// Keeps a new build of so many bytes.
    pub(super) fn add(&self, key: &str, request: &Request<'_>, build: &Arc<T>, bytes: usize) {
        if request.will_repeat {
            return self.pin(key, build);
        }
        let mut others = self.others.lock();
        others.remove(key);
        while others.bytes + bytes > MOST_BYTES && others.kept.len() >= FEWEST {
            let slowest = others
                .kept
                .iter()
                .max_by(|(_, one), (_, other)| one.time.total_cmp(&other.time));
            let slowest = slowest.map(|(key, _)| key.clone()).unwrap_or_default();
            others.remove(&slowest);
        }
        others.bytes += bytes;
        others.kept.insert(
            key.to_owned(),
            Kept {
                build: build.clone(),
                bytes,
                time: f64::INFINITY,
            },
        );
    }

    pub(super) fn pin(&self, key: &str, build: &Arc<T>) {
        self.pinned.lock().insert(key.to_owned(), build.clone());
    }

    pub(super) fn note_time(&self, key: &str, time: f64) {
        if let Some(kept) = self.others.lock().kept.get_mut(key) {
            kept.time = time;
        }
    }

    pub(super) fn forget(&self, key: &str) {
        self.pinned.lock().remove(key);
        self.others.lock().remove(key);
    }

    pub(super) fn clear(&self) {
        self.pinned.lock().clear();
        let mut others = self.others.lock();
        others.kept.clear();
        others.bytes = 0;
    }
}

impl<T> Others<T> {
    fn remove(&mut self, key: &str) {
        self.bytes -= self.kept.remove(key).map_or(0, |kept| kept.bytes);
    }
}
