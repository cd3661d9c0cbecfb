//! Takes one variant from its binary to verified timings.

use std::time::Duration;

use tunelab_records::median;

use super::buffers::{Slot, bind, changed, reset_all};
use super::prepare::Prepared;
use crate::backend::Backend;
use crate::energy::Sensor;
use crate::error::DeviceError;
use crate::fault::{Fault, Refusal};
use crate::npy::write_npy;
use crate::protocol::{Measure, Measured};
use crate::wire::{Activity, Reporter};
use crate::workload::Launch;

/// The time for the framework's own copies and checks around a variant.
const HOUSEKEEPING_TIMEOUT: Duration = Duration::from_secs(60);
/// Some drivers report only their first level of cache, so what flushes it is at least this large.
const LEAST_BALLAST: u64 = 128 << 20;

pub(super) struct Stage<'a, B: Backend> {
    pub(super) function: B::Function,
    pub(super) launch: &'a Launch,
}

/// A variant on the bench.
pub(super) struct Mounted<'a, B: Backend> {
    pub(super) backend: &'a B,
    pub(super) prepared: &'a Prepared<B>,
    /// If energy is to be measured.
    sensor: Option<&'a dyn Sensor>,
    pub(super) task: &'a Measure,
    pub(super) reporter: &'a Reporter,
}

pub(super) fn measure<B: Backend>(
    backend: &B,
    prepared: &mut Prepared<B>,
    sensor: Option<&dyn Sensor>,
    task: &Measure,
    reporter: &Reporter,
) -> Result<Measured, Refusal> {
    if task.timing.flush_cache && prepared.ballast.is_none() {
        let bytes = ballast_bytes(backend)?;
        prepared.ballast = Some([backend.allocate(bytes)?, backend.allocate(bytes)?]);
    }
    reporter.begin(Activity::Loading, task.compile_timeout);
    let module = backend.load(&task.binary)?;
    let mut stages = Vec::new();
    for launch in &task.launches {
        let function = bind(backend, &prepared.slots, &module, launch)?;
        stages.push(Stage { function, launch });
    }
    // Untimed stages after the last timed one only gather what is checked.
    let last_timed = task
        .launches
        .iter()
        .rposition(|launch| launch.timed)
        .unwrap_or(0);
    let (work, gathering) = stages.split_at(last_timed + 1);
    Mounted {
        backend,
        prepared,
        sensor,
        task,
        reporter,
    }
    .run(work, gathering)
}

fn ballast_bytes<B: Backend>(backend: &B) -> Result<usize, Fault> {
    let wanted = (2 * backend.device().cache_bytes).max(LEAST_BALLAST);
    Ok(wanted.min(backend.largest_buffer()?) as usize)
}

impl<'a, B: Backend> Mounted<'a, B> {
    fn run(&self, work: &[Stage<'_, B>], gathering: &[Stage<'_, B>]) -> Result<Measured, Refusal> {
        self.begin(Activity::Verifying);
        reset_all(self.backend, &self.prepared.slots)?;
        self.dump("before")?;
        let first_times = self.first_launches(work)?;
        let first = first_times.iter().sum();
        let changed = self.changed_slots()?;
        self.first_launches(gathering)?;
        self.dump("after")?;
        self.prepared.check_outputs(self.backend)?;
        if self.is_ruled_out_by(first) {
            return self.conclude(vec![first], &[first_times], true);
        }
        let mut gathered = Vec::new();
        if !gathering.is_empty() {
            gathered = self.changed_slots()?;
            self.restore(&gathered)?;
        }

        let mut rounds = Vec::new();
        let (samples, cut_short) = self.task.timing.sample(first, self.task.best, || {
            self.restore(&changed)?;
            let times = self.timed_launches(work)?;
            let total = times.iter().sum();
            rounds.push(times);
            Ok::<f64, Fault>(total)
        })?;
        let record = &self.prepared.first_launches;
        record.set(record.get().and(first, &samples));
        let mut energy = None;
        if let Some(sensor) = self.sensor {
            let time = median(samples.iter().copied()).unwrap_or(first);
            energy = Some(self.energy(sensor, work, &changed, time)?);
            // Restoring alone may have come last, and has left nothing to check.
            self.restore(&changed)?;
            self.timed_launches(work)?;
        }

        // A buffer that was not restored makes later outputs differ by design.
        if changed
            .iter()
            .chain(&gathered)
            .all(|slot| slot.spec.restore)
        {
            self.check_again(gathering)?;
        }
        let counted = &rounds[rounds.len() - samples.len()..];
        let measured = self.conclude(samples, counted, cut_short)?;
        Ok(Measured { energy, ..measured })
    }

    fn is_ruled_out_by(&self, first: f64) -> bool {
        let record = self.prepared.first_launches.get();
        let is_adaptive = self.task.timing.launches.is_none();
        is_adaptive
            && self
                .task
                .best
                .is_some_and(|best| record.rule_out(first, best))
    }

    /// `rounds` has the stages' times for each of the `samples`.
    fn conclude(
        &self,
        samples: Vec<f64>,
        rounds: &[Vec<f64>],
        cut_short: bool,
    ) -> Result<Measured, Refusal> {
        self.begin(Activity::Verifying);
        self.prepared.check_bounds(self.backend)?;
        Ok(Measured {
            stages: stage_medians(rounds),
            samples,
            energy: None,
            cut_short,
            doubts: self.prepared.expected.doubts.clone(),
            live_objects: self.backend.live_objects(),
        })
    }

    /// Launches stages for the first time, and returns the milliseconds of each timed one.
    fn first_launches(&self, stages: &[Stage<'_, B>]) -> Result<Vec<f64>, Fault> {
        let on_running = || self.reporter.begin(Activity::Measuring, self.task.timeout);
        let mut times = Vec::new();
        for stage in stages {
            self.reporter
                .begin(Activity::Loading, self.task.compile_timeout);
            let time = self
                .backend
                .launch(&stage.function, stage.launch, Some(&on_running))?;
            if stage.launch.timed {
                times.push(time);
            }
        }
        self.begin(Activity::Verifying);
        Ok(times)
    }

    /// Launches stages again, and returns the milliseconds of each timed one.
    fn timed_launches(&self, stages: &[Stage<'_, B>]) -> Result<Vec<f64>, Fault> {
        let mut times = Vec::new();
        for stage in stages {
            if stage.launch.timed && times.is_empty() {
                self.flush_cache()?;
            }
            self.reporter.begin(Activity::Measuring, self.task.timeout);
            let time = self.backend.launch(&stage.function, stage.launch, None)?;
            if stage.launch.timed {
                times.push(time);
            }
        }
        Ok(times)
    }

    /// Checks the last timed launch too, which catches races and kernels that keep state of their own.
    fn check_again(&self, gathering: &[Stage<'_, B>]) -> Result<(), Fault> {
        self.timed_launches(gathering)?;
        self.begin(Activity::Verifying);
        self.prepared
            .check_outputs(self.backend)
            .map_err(|mut fault| {
                fault.log = format!(
                    "the first launch was right, but not the last: {}",
                    fault.log
                );
                fault
            })
    }

    fn changed_slots(&self) -> Result<Vec<&'a Slot<B>>, Fault> {
        changed(self.backend, &self.prepared.slots)
    }

    fn restore(&self, slots: &[&Slot<B>]) -> Result<(), Fault> {
        self.begin(Activity::Loading);
        for slot in slots {
            if slot.spec.restore {
                slot.restore(self.backend)?;
            }
        }
        self.backend.finish()
    }

    fn flush_cache(&self) -> Result<(), Fault> {
        if self.task.timing.flush_cache
            && let Some([from, to]) = &self.prepared.ballast
        {
            self.begin(Activity::Measuring);
            self.backend
                .copy(from, 0, to, ballast_bytes(self.backend)?)?;
            self.backend.finish()?;
        }
        Ok(())
    }

    fn dump(&self, moment: &str) -> Result<(), Refusal> {
        let Some(folder) = &self.task.dump else {
            return Ok(());
        };
        for slot in &self.prepared.slots {
            let path = folder.join(format!("{}.{moment}.npy", slot.spec.name));
            let bytes = slot.read(self.backend, 0, slot.spec.bytes())?;
            write_npy(&path, slot.spec.element.scalar, &bytes)
                .map_err(|error| DeviceError::Worker(format!("{}: {error}", path.display())))?;
        }
        Ok(())
    }

    /// Begins work of the framework's own.
    fn begin(&self, activity: Activity) {
        self.reporter.begin(activity, HOUSEKEEPING_TIMEOUT);
    }
}

/// The median time of each stage over some rounds.
fn stage_medians(rounds: &[Vec<f64>]) -> Vec<f64> {
    let stages = rounds.first().map_or(0, Vec::len);
    (0..stages)
        .filter_map(|stage| median(rounds.iter().map(|round| round[stage])))
        .collect()
}
