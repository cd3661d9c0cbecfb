//! Launches a variant back to back, for long enough to see what it draws.

use super::prepare::Upkeep;
use super::round::{Mounted, Stage};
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

        milliseconds: f64,
    ) -> Result<Energy, Refusal> {
        let buffers = self.buffers();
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
                    self.restore(work, &buffers)?;
                    self.enqueue(stages.iter().copied())?;
                }
                self.backend.finish()?;
                Ok(rounds)
            })
        };
        let whole = run(work.iter().collect(), rounds, seconds)?;

        let untimed: Vec<_> = work.iter().filter(|stage| !stage.launch.timed).collect();
        if !untimed.is_empty() || work.iter().any(|stage| self.must_be_fed(stage)) {
            return Ok(whole.less(run(untimed, rounds, seconds)?));
        }
        let names: Vec<_> = self
            .restored()
            .map(|(_, slot)| slot.spec.name.clone())
            .collect();
        if names.is_empty() {
            return Ok(whole);
        }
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
