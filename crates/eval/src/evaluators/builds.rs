//! Keeps the builds of configurations that are measured again and again.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_space::Value;

use crate::evaluator::Request;

/// So many of the fastest are kept for the finalists' rounds.
const FASTEST: usize = 16;

pub(super) struct Builds<T> {
    repeated: Mutex<HashMap<Vec<Value>, Arc<T>>>,
    /// The fastest first.
    fastest: Mutex<Vec<Timed<T>>>,
}

struct Timed<T> {
    key: Vec<Value>,
    build: Arc<T>,
    time: f64,
}

impl<T> Builds<T> {
    pub(super) fn new() -> Self {
        Self {
            repeated: Mutex::default(),
            fastest: Mutex::default(),
        }
    }

    /// Only a repeat gets a kept build, so that each run of an experiment pays for its own.
    pub(super) fn get(&self, request: &Request<'_>) -> Option<Arc<T>> {
        let key = key(request);
        let mut repeated = self.repeated.lock();
        if request.will_repeat
            && let Some(timed) = self.fastest.lock().iter().find(|timed| timed.key == key)
        {
            repeated.entry(key.clone()).or_insert(timed.build.clone());
        }
        repeated.get(&key).cloned()
    }

    /// Keeps a build if its configuration is going to be measured again.
    pub(super) fn offer(&self, request: &Request<'_>, build: Arc<T>) -> Arc<T> {
        if request.will_repeat {
            self.repeated.lock().insert(key(request), build.clone());
        }
        build
    }

    /// Keeps a search's build as long as it is among the fastest.
    pub(super) fn offer_timed(&self, request: &Request<'_>, build: Arc<T>, time: f64) {
        if request.will_repeat {
            return;
        }
        let key = key(request);
        let mut fastest = self.fastest.lock();
        let place = fastest.partition_point(|timed| timed.time <= time);
        fastest.insert(place, Timed { key, build, time });
        fastest.truncate(FASTEST);
    }

    pub(super) fn forget(&self, request: &Request<'_>) {
        self.repeated.lock().remove(&key(request));
    }

    pub(super) fn clear(&self) {
        self.repeated.lock().clear();
        self.fastest.lock().clear();
    }
}

fn key(request: &Request<'_>) -> Vec<Value> {
    request.values.values().cloned().collect()
}
