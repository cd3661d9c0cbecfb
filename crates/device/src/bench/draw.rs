//! Launches a variant back to back, for long enough to see what it draws.

use super::buffers::Slot;
use super::measure::{Mounted, Stage};
use super::prepare::Upkeep;
use crate::backend::Backend;
use crate::energy::{self, Energy, Sensor};
use crate::fault::Refusal;
use crate::wire::Activity;

/// The host waits for the device only after about so many milliseconds, which keeps it busy.
const BURST: f64 = 10.0;
const MOST_ROUNDS_IN_BURST: usize = 256;
/// A burst may take as long as so many launches may, at most.
const MOST_TIMEOUTS: u32 = 8;
/// What is taken off every variant is measured so many times as long, so that it adds little error.
const UPKEEP_PATIENCE: f64 = 2.0;

impl<B: Backend> Mounted<'_, B> {
    /// The energy of the timed stages, which take `milliseconds`.
    ///
    /// Each round begins with the declared inputs. What that takes is measured alone, and taken off.
    pub(super) fn energy(
        &self,
        sensor: &dyn Sensor,
        work: &[Stage<'_, B>],
        changed: &[&Slot<B>],
        milliseconds: f64,
    ) -> Result<Energy, Refusal> {
        let restored: Vec<_> = changed
            .iter()
            .copied()
            .filter(|slot| slot.spec.restore)
            .collect();
        let seconds = self.task.timing.energy_seconds;
        let rounds = ((BURST / milliseconds) as usize).clamp(1, MOST_ROUNDS_IN_BURST);
        let run = |stages: Vec<&Stage<'_, B>>, rounds: usize, seconds: f64| {
            energy::measure(sensor, seconds, || {
                let launches = (rounds * stages.len().max(1)) as u32;
                self.reporter.begin(
                    Activity::Measuring,
                    self.task
                        .timeout
                        .saturating_mul(launches.min(MOST_TIMEOUTS)),
                );
                for _ in 0..rounds {
                    restored
                        .iter()
                        .try_for_each(|slot| slot.restore(self.backend))?;
                    for stage in &stages {
                        self.backend.enqueue(&stage.function, stage.launch)?;
                    }
                }
                self.backend.finish()?;
                Ok(rounds)
            })
        };
        let whole = run(work.iter().collect(), rounds, seconds)?;

        let untimed: Vec<_> = work.iter().filter(|stage| !stage.launch.timed).collect();
        if !untimed.is_empty() {
            return Ok(whole.less(run(untimed, rounds, seconds)?));
        }
        if restored.is_empty() {
            return Ok(whole);
        }
        let names: Vec<_> = restored.iter().map(|slot| slot.spec.name.clone()).collect();
        let known = self.prepared.upkeep.take();
        let energy = match known.filter(|known| known.restored == names) {
            Some(known) => known.energy,
            None => run(Vec::new(), MOST_ROUNDS_IN_BURST, UPKEEP_PATIENCE * seconds)?,
        };
        self.prepared.upkeep.set(Some(Upkeep {
            restored: names,
            energy,
        }));
        Ok(whole.less(energy))
    }
}
