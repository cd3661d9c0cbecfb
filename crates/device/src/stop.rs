//! The flag that ends work early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Asks work in progress to end soon. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<Flag>);

#[derive(Debug, Default)]
struct Flag {
    is_set: AtomicBool,
    followed: Vec<Stop>,
}

impl Stop {
    /// Sets the flag.
    pub fn request(&self) {
        self.0.is_set.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_requested(&self) -> bool {
        self.0.is_set.load(Ordering::Relaxed) || self.0.followed.iter().any(Self::is_requested)
    }
}

/// A stop that is requested whenever one of `followed` is. Requesting it leaves those as they are.
pub fn any_of<'a>(followed: impl IntoIterator<Item = &'a Stop>) -> Stop {
    let followed = followed.into_iter().cloned().collect();
    Stop(Arc::new(Flag {
        is_set: AtomicBool::new(false),
        followed,
    }))
}
