//! What the threads of an evaluator share: workers and finished builds.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use tunelab_space::Value;

use super::Request;

/// Lends items to threads, the most recently returned first, so that no more workers start than are needed.
pub(super) struct Pool<T> {
    idle: Mutex<Vec<T>>,
    returned: Condvar,
}

impl<T> Pool<T> {
    pub(super) fn new(items: impl IntoIterator<Item = T>) -> Self {
        Self {
            idle: Mutex::new(items.into_iter().collect()),
            returned: Condvar::new(),
        }
    }

    pub(super) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut idle = self.idle.lock();
        let mut item = loop {
            match idle.pop() {
                Some(item) => break item,
                None => self.returned.wait(&mut idle),
            }
        };
        drop(idle);
        let result = work(&mut item);
        self.idle.lock().push(item);
        self.returned.notify_one();
        result
    }

    pub(super) fn for_each_idle(&self, work: impl FnMut(&mut T)) {
        self.idle.lock().iter_mut().for_each(work);
    }
}

/// The builds of configurations that are measured again and again.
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
