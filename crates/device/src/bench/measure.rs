//! Takes one variant from its binary to verified timings.

use std::cell::OnceCell;

use tunelab_records::median;

use super::buffers::{changed, reset_all};
use super::prepare::Prepared;
use super::round::{Mounted, Stage, ballast_bytes};
use crate::backend::Backend;
use crate::energy::Sensor;
use crate::error::DeviceError;
use crate::fault::{Fault, Refusal};
use crate::npy::write_npy;
use crate::protocol::{Difference, Dump, Measure, Measured};
use crate::timing::launches_per_sample;
use crate::wire::{Activity, Reporter};

/// A single launch seems longer than one in a batch. So once a variant is timed in batches, all that take up to so
/// many times as long are too.
const RIVALS: f64 = 1.5;

/// The timed launches of a variant.
struct Sampled {
    /// For each sample, the milliseconds of each timed stage.
    rounds: Vec<Vec<f64>>,
    cut_short: bool,
    /// Whether each sample is the mean of several launches.
    is_batched: bool,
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
    let module = &backend.load(&task.binary)?;
    let mut mounted = Mounted {
        backend,
        prepared,
        task,
        reporter,
        module,
        changed: Vec::new(),
    };
    let stages = mounted.stages(&task.launches, &mounted.buffers())?;
    // Untimed stages after the last timed one only gather what is checked.
    let last_timed = task
        .launches
        .iter()
        .rposition(|launch| launch.timed)
        .unwrap_or(0);
    let (work, gathering) = stages.split_at(last_timed + 1);
    mounted.run(work, gathering, sensor)
}

impl<B: Backend> Mounted<'_, B> {
    fn run(
        &mut self,
        work: &[Stage<'_, B>],
        gathering: &[Stage<'_, B>],
        sensor: Option<&dyn Sensor>,
    ) -> Result<Measured, Refusal> {
        let slots = &self.prepared.slots;
        self.begin(Activity::Verifying);
        reset_all(self.backend, slots)?;
        self.dump("before")?;
        let first_times = self.first_launches(work)?;
        let first = first_times.iter().sum();
        self.changed = changed(self.backend, slots)?;
        self.first_launches(gathering)?;
        self.dump("after")?;
        let mut difference = self.check_outputs()?;
        if let Some(difference) = &mut difference
            && let Some((slot, index)) = difference.first
        {
            difference.skips_work = self.leaves_alone(slot, index, work, gathering)?;
        }
        if self.is_ruled_out_by(first) {
            return self.conclude(&[first_times], true, difference);
        }
        let mut all_changed = self.changed.clone();
        if !gathering.is_empty() {
            all_changed = changed(self.backend, slots)?;
            for slot in all_changed
                .iter()
                .map(|&number| &slots[number])
                .filter(|slot| slot.spec.restore)
            {
                slot.restore(self.backend, &slot.data)?;
            }
        }

        let Sampled {
            rounds,
            cut_short,
            is_batched,
        } = self.sample(work, first)?;
        let mut energy = None;
        if let Some(sensor) = sensor {
            let time = median(totals(&rounds)).unwrap_or(first);
            energy = Some(self.energy(sensor, work, time)?);
        }
        // Restoring alone may have come last, and has left nothing to check.
        if is_batched || energy.is_some() {
            self.round(work)?;
        }

        // A buffer that was not restored makes later outputs differ by design.
        if difference.is_none() && all_changed.iter().all(|&number| slots[number].spec.restore) {
            difference = self.check_again(gathering)?;
        }
        let measured = self.conclude(&rounds, cut_short, difference)?;
        Ok(Measured { energy, ..measured })
    }

    /// Whether a launch, like the one just made, leaves a scalar as it was. It may have written what was there anyway,
    /// as zero over zero, so it is launched once more with another number in that place.
    fn leaves_alone(
        &self,
        slot: usize,
        index: usize,
        work: &[Stage<'_, B>],
        gathering: &[Stage<'_, B>],
    ) -> Result<bool, Refusal> {
        let (slots, backend) = (&self.prepared.slots, self.backend);
        let slot = &slots[slot];
        let scalar = slot.spec.element.scalar;
        let (start, size) = (index * scalar.bytes(), scalar.bytes());
        let initial = backend.read(&slot.initial(backend)?, start, size)?;
        if slot.read(backend, start, size)? != initial {
            return Ok(false);
        }
        // An integer can be an index that the kernel reads, which must not be changed.
        if !scalar.is_float() {
            return Ok(true);
        }
        let [mut one, mut two] = [Vec::new(), Vec::new()];
        let encoded = scalar
            .encode(&1.0.into(), &mut one)
            .and(scalar.encode(&2.0.into(), &mut two));
        encoded.map_err(DeviceError::Worker)?;
        let other = if initial == one { two } else { one };
        reset_all(backend, slots)?;
        slot.write(backend, start, &other)?;
        self.first_launches(work)?;
        self.first_launches(gathering)?;
        Ok(slot.read(backend, start, size)? == other)
    }

    /// Launches `work` until the timing's rule is met, after a first launch that took `first`.
    fn sample(&self, work: &[Stage<'_, B>], first: f64) -> Result<Sampled, Fault> {
        let sets = OnceCell::new();
        let mut batches = None;
        let mut launches = None;
        let mut rounds = Vec::new();
        let (samples, cut_short) = self.task.timing.sample(first, self.task.best, || {
            let mut times = self.mean_round(work, batches.as_ref(), launches.unwrap_or(1))?;
            // A first launch can be slow, so it is the second that tells how short the kernel is.
            if launches.is_none() {
                let count = *launches.insert(self.launches_per_sample(times.iter().sum()));
                if count > 1 {
                    if self.suits_batches(work) {
                        let made = self.sets(work.len(), count)?;
                        batches = self.batches(sets.get_or_init(|| made), count)?;
                    }
                    times = self.mean_round(work, batches.as_ref(), count)?;
                }
            }
            let total = times.iter().sum();
            rounds.push(times);
            Ok::<f64, Fault>(total)
        })?;
        let record = &self.prepared.first_launches;
        record.set(record.get().and(first, &samples));
        Ok(Sampled {
            rounds: rounds.split_off(rounds.len() - samples.len()),
            cut_short,
            is_batched: batches.is_some(),
        })
    }

    fn launches_per_sample(&self, time: f64) -> usize {
        let (blur, has_short) = (self.backend.blur(), &self.prepared.has_short_variant);
        has_short.set(has_short.get() || launches_per_sample(time, blur) > 1);
        launches_per_sample(if has_short.get() { time / RIVALS } else { time }, blur)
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

    fn conclude(
        &self,
        rounds: &[Vec<f64>],
        cut_short: bool,
        difference: Option<Difference>,
    ) -> Result<Measured, Refusal> {
        self.begin(Activity::Verifying);
        self.prepared.check_bounds(self.backend)?;
        Ok(Measured {
            stages: stage_medians(rounds),
            samples: totals(rounds).collect(),
            energy: None,
            cut_short,
            agrees: difference.is_none() && self.prepared.shows_agreement(),
            difference,
            doubts: self.prepared.doubts.clone(),
            live_objects: self.backend.live_objects(),
        })
    }

    fn check_outputs(&self) -> Result<Option<Difference>, Refusal> {
        self.begin(Activity::Verifying);
        self.prepared
            .check_outputs(self.backend, self.task.is_default, self.reporter)
    }

    /// Checks the last timed launch too, which catches races and kernels that keep state of their own.
    fn check_again(&self, gathering: &[Stage<'_, B>]) -> Result<Option<Difference>, Refusal> {
        self.first_launches(gathering)?;
        let mut outcome = self.check_outputs();
        if let Err(Refusal::Variant(Fault { log, .. })) | Ok(Some(Difference { log, .. })) =
            &mut outcome
        {
            *log = format!("the first launch was right, but not the last: {log}");
        }
        outcome
    }

    fn dump(&self, moment: &str) -> Result<(), Refusal> {
        let (folder, names) = match &self.task.dump {
            Some(Dump::All(folder)) => (folder, None),
            Some(Dump::Outputs(folder, names)) if moment == "after" => (folder, Some(names)),
            _ => return Ok(()),
        };
        let slots = self.prepared.slots.iter();
        for slot in slots.filter(|slot| names.is_none_or(|names| names.contains(&slot.spec.name))) {
            let path = folder.join(format!("{}.{moment}.npy", slot.spec.name));
            let bytes = slot.read(self.backend, 0, slot.spec.bytes())?;
            write_npy(&path, slot.spec.element.scalar, &bytes)
                .map_err(|error| DeviceError::Worker(format!("{}: {error}", path.display())))?;
        }
        Ok(())
    }
}

fn totals(rounds: &[Vec<f64>]) -> impl Iterator<Item = f64> {
    rounds.iter().map(|times| times.iter().sum())
}

/// The median time of each stage over some rounds.
fn stage_medians(rounds: &[Vec<f64>]) -> Vec<f64> {
    let stages = rounds.first().map_or(0, Vec::len);
    (0..stages)
        .filter_map(|stage| median(rounds.iter().map(|round| round[stage])))
        .collect()
}
