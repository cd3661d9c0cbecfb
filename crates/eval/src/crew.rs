//! The worker processes for some devices. Starting them takes seconds, so an experiment's problems share them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tunelab_device::{Api, Device, DeviceError, Setback, Worker, WorkerCommand};

use crate::error::Error;
use crate::pool::Pool;

/// A device's API, and its index there.
type DeviceKey = (Api, usize);

/// The crews of one experiment, by their devices.
#[derive(Default)]
pub(crate) struct Crews(Mutex<HashMap<Vec<DeviceKey>, Arc<Crew>>>);

pub(crate) struct Crew {
    compilers: Pool<Member>,
    measurers: Pool<Member>,
    /// Whether the measurers do all the work. Whoever uses a worker holds this for reading.
    is_alone: RwLock<bool>,
    /// The problems that have yet to release it.
    engagements: Mutex<usize>,
}

/// Which kind of worker is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Hands {
    Compilers,
    /// It also builds the reference, as it has nothing else to do before that, and so gets its device opened early.
    Measurer,
}

/// A worker, with the device that it works for.
pub(crate) struct Member {
    pub(crate) worker: Worker,
    pub(crate) device: Device,
    /// Opening a device holds up its launches. A compiler that does so holds this for reading, and
    /// whoever measures that device's energy for writing.
    pub(crate) calm: Arc<RwLock<()>>,
}

impl Crews {
    /// The crew for these devices. If there is none yet, it gets so many `compilers`.
    pub(crate) fn engage(
        &self,
        devices: &[Device],
        command: &WorkerCommand,
        compilers: usize,
    ) -> Arc<Crew> {
        let indices = devices
            .iter()
            .map(|device| (device.api, device.index))
            .collect();
        let mut crews = self.0.lock();
        let crew = crews
            .entry(indices)
            .or_insert_with(|| Crew::new(devices, command, compilers).into());
        *crew.engagements.lock() += 1;
        crew.clone()
    }
}

impl Crew {
    fn new(devices: &[Device], command: &WorkerCommand, compilers: usize) -> Self {
        let seats: Vec<_> = devices
            .iter()
            .map(|device| (device, Arc::default()))
            .collect();
        let measurer = |(device, calm): &(&Device, Arc<RwLock<()>>)| Member {
            worker: Worker::new(command).for_api(device.api),
            device: (*device).clone(),
            calm: calm.clone(),
        };
        let compiler = |seat| {
            let member = measurer(seat);
            Member {
                worker: member.worker.in_background(),
                ..member
            }
        };
        Self {
            compilers: Pool::new(seats.iter().cycle().take(compilers.max(1)).map(compiler)),
            measurers: Pool::new(seats.iter().rev().map(measurer)),
            is_alone: RwLock::new(false),
            engagements: Mutex::new(0),
        }
    }

    /// Lends a worker to `work`. If the device turns a process away, the compilers end, and the measurers go on alone.
    pub(crate) fn with<T>(
        &self,
        hands: Hands,
        mut work: impl FnMut(&mut Member) -> Result<T, Setback<Error>>,
    ) -> Result<T, Setback<Error>> {
        let is_alone = self.is_alone.read();
        let outcome = match (hands, *is_alone) {
            (Hands::Compilers, false) => self.compilers.with(&mut work),
            _ => self.measurers.with(&mut work),
        };
        if *is_alone
            || !matches!(
                outcome,
                Err(Setback::Run(Error::Device(DeviceError::Occupied(_))))
            )
        {
            return outcome;
        }
        drop(is_alone);
        {
            let mut is_alone = self.is_alone.write();
            self.compilers.for_each_idle(|member| member.worker.end());
            *is_alone = true;
        }
        self.measurers.with(work)
    }

    pub(crate) fn is_alone(&self) -> bool {
        *self.is_alone.read()
    }

    /// Ends the processes once the last problem is done with them.
    pub(crate) fn release(&self) {
        let mut engagements = self.engagements.lock();
        *engagements = engagements.saturating_sub(1);
        if *engagements == 0 {
            self.compilers
                .for_each_idle(|member| member.worker.dismiss());
            self.measurers
                .for_each_idle(|member| member.worker.dismiss());
        }
    }
}
