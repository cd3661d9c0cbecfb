//! The side of a worker that compiles, verifies and times, with any back end.

mod baseline;
mod batch;
mod buffers;
mod draw;
mod expectation;
mod measure;
mod prepare;
mod reference;
mod round;

use std::path::{Path, PathBuf};
use std::{env, io};

use prepare::Prepared;

use crate::backend::Backend;
use crate::energy::Sensor;
use crate::error::DeviceError;
use crate::fault::Refusal;
use crate::protocol::{Compile, Compiled, Measure, Measured, ResolveTypes, TypeMeaning};
use crate::wire::{Activity, Reporter};
use crate::workload::{BufferSpec, Workload};

/// The buffers of other sizes stay on the device up to this, since filling and running a reference again is dear.
const MOST_IDLE_BYTES: usize = 512 << 20;

/// A worker's device, and what it keeps there between variants.
pub(crate) struct Bench<B: Backend> {
    backend: B,
    /// At most one for each size, the last used last.
    prepared: Vec<Prepared<B>>,
    /// Opened when it is first needed.
    sensor: Option<Box<dyn Sensor>>,
}

impl<B: Backend> Bench<B> {
    pub(crate) fn new(backend: B) -> Self {
        Self {
            backend,
            prepared: Vec::new(),
            sensor: None,
        }
    }

    pub(crate) fn compile(&self, task: &Compile, reporter: &Reporter) -> Result<Compiled, Refusal> {
        let _moved = WorkingFolder::enter(task.code.folder.as_deref())?;
        reporter.begin(Activity::Compiling, task.timeout);
        Ok(self.backend.compile(task)?)
    }

    pub(crate) fn resolve_types(
        &self,
        task: &ResolveTypes,
        reporter: &Reporter,
    ) -> Result<Vec<TypeMeaning>, Refusal> {
        let _moved = WorkingFolder::enter(task.code.folder.as_deref())?;
        reporter.begin(Activity::Compiling, task.timeout);
        Ok(self.backend.resolve_types(task))
    }

    pub(crate) fn prepare(
        &mut self,
        workload: &Workload,
        reporter: &Reporter,
    ) -> Result<(), Refusal> {
        let prepared = self.take_prepared(workload, reporter)?;
        self.prepared.push(prepared);
        Ok(())
    }

    pub(crate) fn find_sensor(&mut self) -> Result<(), Refusal> {
        if self.sensor.is_none() {
            self.sensor = Some(self.backend.sensor()?);
        }
        Ok(())
    }

    pub(crate) fn measure(
        &mut self,
        task: &Measure,
        reporter: &Reporter,
    ) -> Result<Measured, Refusal> {
        if task.timing.energy {
            self.find_sensor()?;
        }
        let mut prepared = self.take_prepared(&task.workload, reporter)?;
        let sensor = self.sensor.as_deref().filter(|_| task.timing.energy);
        let measured = measure::measure(&self.backend, &mut prepared, sensor, task, reporter);
        self.prepared.push(prepared);
        measured
    }

    fn take_prepared(
        &mut self,
        workload: &Workload,
        reporter: &Reporter,
    ) -> Result<Prepared<B>, Refusal> {
        let place = self
            .prepared
            .iter()
            .position(|kept| kept.workload.size == workload.size);
        let last = place.map(|place| self.prepared.remove(place));
        let bytes = |kept: &Prepared<B>| {
            kept.workload
                .buffers
                .iter()
                .map(BufferSpec::bytes)
                .sum::<usize>()
        };
        // Sizes take turns, so the one that was used last is needed last.
        while self.prepared.iter().map(bytes).sum::<usize>() > MOST_IDLE_BYTES {
            self.prepared.pop();
        }
        match last {
            Some(prepared) if prepared.workload == *workload => Ok(prepared),
            last => Prepared::new(&mut self.backend, workload, last, reporter),
        }
    }
}

/// Has the process work in another folder until it is dropped.
///
/// Compilers get relative paths, since drivers split their options at spaces and cache builds by them.
struct WorkingFolder {
    earlier: Option<PathBuf>,
}

impl WorkingFolder {
    fn enter(folder: Option<&Path>) -> Result<Self, DeviceError> {
        let Some(folder) = folder else {
            return Ok(Self { earlier: None });
        };
        let unusable =
            |error: io::Error| DeviceError::Worker(format!("{}: {error}", folder.display()));
        let earlier = env::current_dir().ok();
        env::set_current_dir(folder).map_err(unusable)?;
        Ok(Self { earlier })
    }
}

impl Drop for WorkingFolder {
    fn drop(&mut self) {
        if let Some(earlier) = &self.earlier {
            env::set_current_dir(earlier).ok();
        }
    }
}
