//! The worker processes for some devices. Starting them takes seconds, so an experiment's problems share them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tunelab_device::Device;
use tunelab_device::internal::Worker;

use super::resources::Pool;
use crate::Environment;

/// The crews of one experiment, by the indices of their devices.
pub(crate) type Crews = Mutex<HashMap<Vec<usize>, Arc<Crew>>>;

pub(crate) struct Crew {
    pub(super) compilers: Pool<Member>,
    pub(super) measurers: Pool<Member>,
    /// The problems that have yet to release it.
    engagements: AtomicUsize,
}

/// A worker, with the device that it works for.
pub(super) struct Member {
    pub(super) worker: Worker,
    pub(super) device: Device,
}

impl Crew {
    pub(super) fn engage(devices: &[Device], environment: &Environment) -> Arc<Self> {
        let worker = || Worker::new(&environment.worker);
        let compiler = |device: &Device| Member {
            worker: worker().in_background(),
            device: device.clone(),
        };
        let measurer = |device: &Device| Member {
            worker: worker(),
            device: device.clone(),
        };
        let compiled_for = devices.iter().cycle().take(environment.jobs.max(1));
        let new = Arc::new(Self {
            compilers: Pool::new(compiled_for.map(compiler)),
            measurers: Pool::new(devices.iter().rev().map(measurer)),
            engagements: AtomicUsize::new(0),
        });
        let crew = match &environment.crews {
            Some(crews) => crews
                .lock()
                .entry(devices.iter().map(|d| d.index).collect())
                .or_insert(new)
                .clone(),
            None => new,
        };
        crew.engagements.fetch_add(1, Ordering::Relaxed);
        crew
    }

    /// Ends the processes once the last problem is done with them.
    pub(super) fn release(&self) {
        let before = self
            .engagements
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(1));
        if before.unwrap_or(0) <= 1 {
            self.compilers
                .for_each_idle(|member| member.worker.dismiss());
            self.measurers
                .for_each_idle(|member| member.worker.dismiss());
        }
    }
}
