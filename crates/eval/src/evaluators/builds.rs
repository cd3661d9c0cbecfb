//! Keeps the builds of configurations that are measured again and again.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_space::Value;

use crate::evaluator::Request;

pub(super) struct Builds<T>(Mutex<HashMap<Vec<Value>, Arc<T>>>);

impl<T> Builds<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(super) fn get(&self, request: &Request<'_>) -> Option<Arc<T>> {
        self.0.lock().get(&key(request)).cloned()
    }

    /// Keeps a build if its configuration is going to be measured again.
    pub(super) fn offer(&self, request: &Request<'_>, build: Arc<T>) -> Arc<T> {
        if request.will_repeat {
            self.0.lock().insert(key(request), build.clone());
        }
        build
    }

    pub(super) fn forget(&self, request: &Request<'_>) {
        self.0.lock().remove(&key(request));
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }
}

fn key(request: &Request<'_>) -> Vec<Value> {
    request.values.values().cloned().collect()
}
