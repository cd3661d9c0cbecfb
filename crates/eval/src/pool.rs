//! Lends workers to threads.

use parking_lot::{Condvar, Mutex};

/// Lends items to threads, the most recently returned first, so that no more workers start than are needed.
pub(crate) struct Pool<T> {
    idle: Mutex<Vec<T>>,
    returned: Condvar,
}

impl<T> Pool<T> {
    pub(crate) fn new(items: impl IntoIterator<Item = T>) -> Self {
        Self {
            idle: Mutex::new(items.into_iter().collect()),
            returned: Condvar::new(),
        }
    }

    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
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

    pub(crate) fn for_each_idle(&self, work: impl FnMut(&mut T)) {
        self.idle.lock().iter_mut().for_each(work);
    }
}
