//! Times a kernel that is too short for its device's clock, by many launches at once.
//!
//! Each launch must begin with the declared inputs. So a batch is timed with and without the kernel, and the
//! difference counts. That also takes off what starting and stopping the clock costs.

use std::time::Duration;

use itertools::Itertools;

use super::round::{Mounted, Stage};
use crate::backend::{Backend, Batch};
use crate::fault::Fault;
use crate::wire::Activity;

/// Restoring more bytes than this varies by more than a short kernel takes.
const MOST_RESTORED: usize = 128 << 20;
/// The most bytes in the spare sets of buffers, and the most that they take of the device's largest buffer.
const MOST_SPARE: u64 = 512 << 20;
const SPARE_SHARE: u64 = 8;

/// The stages of a variant, on one set of buffers.
type Set<'a, B> = (Vec<Stage<'a, B>>, Vec<&'a <B as Backend>::Memory>);

/// A variant's launches, ready to be timed in batches.
pub(super) struct Batches<'a> {
    /// For each timed stage, the batches that end before it and after it.
    pairs: Vec<[usize; 2]>,
    batches: Vec<Batch<'a>>,
    launches: usize,
}

impl Batches<'_> {
    /// The milliseconds of one launch of each timed stage, unless noise has drowned one.
    fn time(&self) -> Result<Option<Vec<f64>>, Fault> {
        let totals: Vec<f64> = self.batches.iter().map(|batch| batch()).try_collect()?;
        let of_stage =
            |&[before, after]: &[usize; 2]| (totals[after] - totals[before]) / self.launches as f64;
        let times = self.pairs.iter().map(of_stage).collect_vec();
        Ok(times.iter().all(|time| *time > 0.0).then_some(times))
    }
}

impl<'a, B: Backend> Mounted<'a, B> {
    /// The milliseconds of each timed stage of `work`, as the mean of so many launches.
    pub(super) fn mean_round(
        &self,
        work: &[Stage<'_, B>],
        batches: Option<&Batches<'_>>,
        launches: usize,
    ) -> Result<Vec<f64>, Fault> {
        self.reporter.begin(
            Activity::Measuring,
            self.task.timeout + Duration::from_secs(1),
        );
        if let Some(times) = batches.map(Batches::time).transpose()?.flatten() {
            return Ok(times);
        }
        // Launches begin anywhere between two ticks of the clock, so their mean is finer than one.
        let rounds: Vec<_> = (0..launches).map(|_| self.round(work)).try_collect()?;
        let mean =
            |stage: usize| rounds.iter().map(|times| times[stage]).sum::<f64>() / launches as f64;
        Ok((0..rounds[0].len()).map(mean).collect())
    }

    /// The sets of buffers that a batch of so many launches of the first `stages` runs on. Under a cold cache each
    /// launch has one of its own.
    pub(super) fn sets(&self, stages: usize, launches: usize) -> Result<Vec<Set<'a, B>>, Fault> {
        self.begin(Activity::Loading);
        let mut all = vec![self.buffers()];
        if self.task.timing.flush_cache {
            for spare in self.spares()?.iter().take(launches - 1) {
                for (slot, data) in self.prepared.slots.iter().zip(spare) {
                    slot.restore(self.backend, data)?;
                }
                all.push(spare.iter().collect());
            }
        }
        let mut sets = Vec::new();
        for buffers in all {
            let work = self.stages(&self.task.launches[..stages], &buffers)?;
            work.iter()
                .try_for_each(|stage| self.backend.feed(&stage.function))?;
            sets.push((work, buffers));
        }
        Ok(sets)
    }

    fn spares(&self) -> Result<&'a [Vec<B::Memory>], Fault> {
        let prepared = self.prepared;
        if let Some(spares) = prepared.spares.get() {
            return Ok(spares);
        }
        let sizes = prepared.slots.iter().map(|slot| slot.spec.bytes());
        let room = MOST_SPARE.min(self.backend.largest_buffer()? / SPARE_SHARE) as usize;
        let count =
            (room / sizes.clone().sum::<usize>().max(1)).min(crate::timing::MOST_IN_BATCH - 1);
        let set = |_| {
            sizes
                .clone()
                .map(|bytes| self.backend.allocate(bytes))
                .collect()
        };
        let spares = (0..count).map(set).collect::<Result<_, _>>()?;
        Ok(prepared.spares.get_or_init(|| spares))
    }

    /// Whether all that a round needs besides its kernels can be taken off again.
    pub(super) fn suits_batches(&self, work: &[Stage<'_, B>]) -> bool {
        let passes_copies_on =
            work.len() > 1 && work.iter().any(|stage| self.has_changing_copy(stage));
        !passes_copies_on
            && self
                .restored()
                .map(|(_, slot)| slot.spec.bytes())
                .sum::<usize>()
                <= MOST_RESTORED
    }

    /// Batches of so many launches, if the back end has any.
    pub(super) fn batches<'s>(
        &'s self,
        sets: &'s [Set<'s, B>],
        launches: usize,
    ) -> Result<Option<Batches<'s>>, Fault> {
        let work = &sets[0].0;
        let timed = work
            .iter()
            .positions(|stage| stage.launch.timed)
            .collect_vec();
        let ends = timed
            .iter()
            .flat_map(|&place| [place, place + 1])
            .dedup()
            .collect_vec();
        let rounds = if self.task.timing.flush_cache {
            1
        } else {
            launches
        };
        let first_timed = timed[0];
        // A driver loads code at its first use, which is not to be recorded.
        self.enqueue_round(sets, first_timed, work.len())?;
        self.backend.finish()?;
        let record = |&end: &usize| {
            let all_rounds =
                move || (0..rounds).try_for_each(|_| self.enqueue_round(sets, first_timed, end));
            self.backend.record(Box::new(all_rounds))
        };
        let Some(batches) = ends.iter().map(record).collect() else {
            return Ok(None);
        };
        let number = |end| ends.partition_point(|&known| known < end);
        Ok(Some(Batches {
            pairs: timed
                .iter()
                .map(|&place| [number(place), number(place + 1)])
                .collect(),
            batches,
            launches: rounds * sets.len(),
        }))
    }

    /// Begins one round on each set of buffers, up to the stage `end`.
    fn enqueue_round(
        &self,
        sets: &[Set<'_, B>],
        first_timed: usize,
        end: usize,
    ) -> Result<(), Fault> {
        for (work, buffers) in sets {
            self.restore(work, buffers)?;
            self.enqueue(&work[..first_timed])?;
        }
        self.settle_cache()?;
        // Going from a copy to a kernel takes time of its own, which a batch without the kernel must have too.
        if let Some(buffer) = sets[0].1.first() {
            self.backend.touch(buffer, 0)?;
        }
        sets.iter()
            .try_for_each(|(work, _)| self.enqueue(&work[first_timed..end]))
    }
}
