//! One launch of a variant's stages, which begins with the declared inputs and a known cache.

use std::time::Duration;

use super::buffers::{Slot, bind};
use super::prepare::Prepared;
use crate::backend::Backend;
use crate::fault::Fault;
use crate::protocol::Measure;
use crate::wire::{Activity, Reporter};
use crate::workload::{Argument, Launch};

/// The time for the framework's own copies and checks around a variant.
const HOUSEKEEPING_TIMEOUT: Duration = Duration::from_secs(60);
/// The least that is copied to flush a cache.
const LEAST_BALLAST: u64 = 128 << 20;

pub(super) struct Stage<'a, B: Backend> {
    pub(super) function: B::Function,
    pub(super) launch: &'a Launch,
}

/// A variant on the bench.
pub(super) struct Mounted<'a, B: Backend> {
    pub(super) backend: &'a B,
    pub(super) prepared: &'a Prepared<B>,
    pub(super) task: &'a Measure,
    pub(super) reporter: &'a Reporter,
    pub(super) module: &'a B::Module,
    /// The numbers of the buffers that its launches change, once the first has shown that.
    pub(super) changed: Vec<usize>,
}

pub(super) fn ballast_bytes<B: Backend>(backend: &B) -> Result<usize, Fault> {
    let wanted = (2 * backend.device().last_cache_bytes).max(LEAST_BALLAST);
    Ok(wanted.min(backend.largest_buffer()?) as usize)
}

impl<'a, B: Backend> Mounted<'a, B> {
    /// Gives each launch its kernel, on these buffers.
    pub(super) fn stages(
        &self,
        launches: &'a [Launch],
        buffers: &[&B::Memory],
    ) -> Result<Vec<Stage<'a, B>>, Fault> {
        let stage = |launch| {
            let function = bind(self.backend, buffers, self.module, launch)?;
            Ok(Stage { function, launch })
        };
        launches.iter().map(stage).collect()
    }

    /// The buffers that get their first contents back before each round, with their numbers.
    pub(super) fn restored(&self) -> impl Iterator<Item = (usize, &'a Slot<B>)> + Clone {
        let slots = &self.prepared.slots;
        let changed = self
            .changed
            .iter()
            .map(move |&number| (number, &slots[number]));
        changed.filter(|(_, slot)| slot.spec.restore)
    }

    /// Whether one of a stage's images or symbols is the copy of a buffer that launches change.
    pub(super) fn has_changing_copy(&self, stage: &Stage<'_, B>) -> bool {
        let Launch {
            arguments, symbols, ..
        } = stage.launch;
        let images = arguments
            .iter()
            .filter(|argument| matches!(argument, Argument::Image(..)));
        let mut copies = images.chain(symbols.iter().map(|(_, argument)| argument));
        copies.any(|copy| matches!(copy, Argument::Image(number, _) | Argument::Buffer(number) if self.changed.contains(number)))
    }

    /// Whether a stage has inputs outside the buffers that a launch can have changed.
    pub(super) fn must_be_fed(&self, stage: &Stage<'_, B>) -> bool {
        !stage.launch.symbols.is_empty() || self.has_changing_copy(stage)
    }

    /// Begins to give `work`, which runs on `buffers`, its declared inputs again.
    pub(super) fn restore(
        &self,
        work: &[Stage<'_, B>],
        buffers: &[&B::Memory],
    ) -> Result<(), Fault> {
        for (number, slot) in self.restored() {
            slot.restore(self.backend, buffers[number])?;
        }
        let mut stale = work.iter().filter(|stage| self.must_be_fed(stage));
        stale.try_for_each(|stage| self.backend.feed(&stage.function))
    }

    /// Begins to empty the cache, or to bring back into it what restoring has pushed out.
    pub(super) fn settle_cache(&self) -> Result<(), Fault> {
        let (backend, slots) = (self.backend, &self.prepared.slots);
        if self.task.timing.flush_cache
            && let Some([from, to]) = &self.prepared.ballast
        {
            return backend.copy(from, 0, to, ballast_bytes(backend)?);
        }
        let bytes: usize = slots.iter().map(|slot| slot.spec.bytes()).sum();
        let fits = backend.device().is_gpu() && bytes as u64 <= backend.device().last_cache_bytes;
        if fits
            && self
                .restored()
                .any(|(_, slot)| slot.fill_word(backend).is_none())
        {
            // What was just written is in the cache already, so the inputs come last.
            let is_input = |number: &usize| !self.changed.contains(number);
            for number in self
                .changed
                .iter()
                .copied()
                .chain((0..slots.len()).filter(is_input))
            {
                backend.touch(&slots[number].data, slots[number].spec.bytes() / 4)?;
            }
        }
        Ok(())
    }

    /// Launches stages for the first time, and returns the milliseconds of each timed one.
    pub(super) fn first_launches(&self, stages: &[Stage<'_, B>]) -> Result<Vec<f64>, Fault> {
        let on_running = || self.reporter.begin(Activity::Measuring, self.task.timeout);
        let mut times = Vec::new();
        for stage in stages {
            self.reporter
                .begin(Activity::Loading, self.task.compile_timeout);
            self.backend.feed(&stage.function)?;
            let time = self
                .backend
                .launch(&stage.function, stage.launch, Some(&on_running))?;
            self.begin(Activity::Verifying);
            self.backend.collect(&stage.function)?;
            times.extend(stage.launch.timed.then_some(time));
        }
        Ok(times)
    }

    /// Restores the inputs and launches `work` again. Returns the milliseconds of each timed stage.
    pub(super) fn round(&self, work: &[Stage<'_, B>]) -> Result<Vec<f64>, Fault> {
        self.begin(Activity::Loading);
        self.restore(work, &self.buffers())?;
        let mut times = Vec::new();
        for (place, stage) in work.iter().enumerate() {
            let has_changing_copy = self.has_changing_copy(stage);
            if place > 0 && has_changing_copy {
                self.backend.feed(&stage.function)?;
            }
            if stage.launch.timed && times.is_empty() {
                self.settle_cache()?;
            }
            self.backend.finish()?;
            self.reporter.begin(Activity::Measuring, self.task.timeout);
            let time = self.backend.launch(&stage.function, stage.launch, None)?;
            times.extend(stage.launch.timed.then_some(time));
            if has_changing_copy {
                self.backend.collect(&stage.function)?;
            }
        }
        Ok(times)
    }

    /// Begins `work` without waiting for it. What the last stage leaves in images stays there.
    pub(super) fn enqueue<'s>(
        &self,
        work: impl IntoIterator<Item = &'s Stage<'s, B>>,
    ) -> Result<(), Fault>
    where
        B: 's,
    {
        let mut earlier: Option<&Stage<'_, B>> = None;
        for stage in work {
            if let Some(earlier) = earlier {
                if self.has_changing_copy(earlier) {
                    self.backend.collect(&earlier.function)?;
                }
                if self.has_changing_copy(stage) {
                    self.backend.feed(&stage.function)?;
                }
            }
            self.backend.enqueue(&stage.function, stage.launch)?;
            earlier = Some(stage);
        }
        Ok(())
    }

    pub(super) fn buffers(&self) -> Vec<&'a B::Memory> {
        super::buffers::data_of(&self.prepared.slots)
    }

    /// Begins work of the framework's own.
    pub(super) fn begin(&self, activity: Activity) {
        self.reporter.begin(activity, HOUSEKEEPING_TIMEOUT);
    }
}
