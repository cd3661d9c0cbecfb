//! Measures what a repeated piece of work takes from a device's energy counter.

#[cfg(feature = "drivers")]
pub(crate) mod nvml;
mod window;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use window::{Mark, Step, Window};

use crate::error::DeviceError;
use crate::fault::{Fault, Refusal};

/// The counter's first steps cover the time before the work, and the device's change of pace.
const SETTLING_STEPS: usize = 2;
/// A counter that stands still for so long is broken.
const LONGEST_STILL: Duration = Duration::from_secs(10);
/// A window in which the work was held up for a larger share of the time is tried again.
const MOST_STALLED: f64 = 0.02;
/// So is one in which a single step is out of line by a larger share of the energy.
const MOST_UNEVEN: f64 = 0.01;
/// So is one in which the chip's temperature moved further. Each degree changes an H100's power by about 0.35%.
const MOST_DRIFT: f64 = 3.0;
const MOST_WINDOWS: usize = 3;
const POLL_PAUSE: Duration = Duration::from_micros(200);

/// A device's instruments. They are only ever read.
pub trait Sensor: Sync {
    /// The millijoules used so far. The number moves in steps.
    fn millijoules(&self) -> Result<u64, DeviceError>;

    /// The clock of the compute units in MHz, if it is known.
    fn clock(&self) -> Option<f64>;

    /// The chip's temperature in °C, if it is known.
    fn temperature(&self) -> Option<f64>;
}

/// What one round of some work takes of the whole device, idle parts included.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Energy {
    /// For one round.
    pub millijoules: f64,
    /// How far that can be off, since the counter's steps are seen late and the work can be held up.
    pub error: f64,
    /// While the rounds ran.
    pub watts: f64,
    /// In MHz.
    pub clock: Option<f64>,
    /// In °C.
    pub temperature: Option<f64>,
}

impl Energy {
    /// The names of the results, in the order of [`results`](Self::results).
    pub const NAMES: [&str; 5] = ["energy", "energy_error", "power", "clock", "temperature"];

    /// Each result that is known, with its name.
    pub fn results(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let certain = [self.millijoules, self.error, self.watts].map(Some);
        let values = certain.into_iter().chain([self.clock, self.temperature]);
        let named = Self::NAMES.into_iter().zip(values);
        named.filter_map(|(name, value)| Some((name, value?)))
    }

    /// Without a part of each round that was measured by itself.
    pub(crate) fn less(mut self, part: Self) -> Self {
        self.error += part.error;
        // What is within the error of nothing is known no better than that.
        self.millijoules = (self.millijoules - part.millijoules).max(self.error);
        self
    }
}

/// Calls `burst`, which gives the rounds that it has finished, until the counter has stepped through `seconds`.
pub(crate) fn measure(
    sensor: &dyn Sensor,
    seconds: f64,
    mut burst: impl FnMut() -> Result<usize, Fault>,
) -> Result<Energy, Refusal> {
    steadiest(|| {
        let before = sensor.temperature();
        let window = observe(sensor, seconds, &mut burst)?;
        let drift = before
            .zip(sensor.temperature())
            .map_or(0.0, |(before, after)| (after - before).abs());
        let unsteadiness = (window.stalled / MOST_STALLED)
            .max(window.uneven / MOST_UNEVEN)
            .max(drift / MOST_DRIFT);
        Ok((window.energy, unsteadiness))
    })
}

/// The energy of the first attempt whose unsteadiness is at most 1, or else of the steadiest of a few.
fn steadiest(
    mut attempt: impl FnMut() -> Result<(Energy, f64), Refusal>,
) -> Result<Energy, Refusal> {
    let (mut best, mut least) = attempt()?;
    for _ in 1..MOST_WINDOWS {
        if least <= 1.0 {
            break;
        }
        let (energy, unsteadiness) = attempt()?;
        if unsteadiness < least {
            (best, least) = (energy, unsteadiness);
        }
    }
    Ok(best)
}

fn observe(
    sensor: &dyn Sensor,
    seconds: f64,
    mut burst: impl FnMut() -> Result<usize, Fault>,
) -> Result<Window, Refusal> {
    let origin = Instant::now();
    let has_enough = AtomicBool::new(false);
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| watch(sensor, origin, seconds, &has_enough, &is_over));
        let mut marks = vec![Mark::default()];
        let mut work = || {
            // Steps that come during a long launch count too, so the watch goes on to its end.
            while !has_enough.load(Ordering::Relaxed) && !watcher.is_finished() {
                let rounds = marks[marks.len() - 1].rounds + burst()? as f64;
                let at = origin.elapsed().as_secs_f64();
                marks.push(Mark { at, rounds });
            }
            Ok::<(), Fault>(())
        };
        let worked = work();
        is_over.store(true, Ordering::Relaxed);
        let broken = |cause: &str| DeviceError::NoSensor(cause.to_owned());
        let steps = watcher.join().map_err(|_| broken("reading it panicked"))?;
        worked?;
        let window = window::window(&steps?, &marks);
        Ok(window.ok_or_else(|| broken("its counter did not rise"))?)
    })
}

/// The counter's steps, after those that let the device settle.
fn watch(
    sensor: &dyn Sensor,
    origin: Instant,
    seconds: f64,
    has_enough: &AtomicBool,
    is_over: &AtomicBool,
) -> Result<Vec<Step>, DeviceError> {
    let mut steps: Vec<Step> = Vec::new();
    let mut seen = 0;
    let mut last_asked = origin.elapsed();
    let mut last_moved = last_asked;
    let mut last_count = sensor.millijoules()?;
    while !is_over.load(Ordering::Relaxed) {
        std::thread::sleep(POLL_PAUSE);
        let asked = origin.elapsed();
        let count = sensor.millijoules()?;
        let answered = origin.elapsed();
        if count != last_count {
            seen += 1;
            last_moved = answered;
            if seen >= SETTLING_STEPS {
                steps.push(Step {
                    earliest: last_asked.as_secs_f64(),
                    latest: answered.as_secs_f64(),
                    millijoules: count,
                    clock: sensor.clock(),
                    temperature: sensor.temperature(),
                });
                has_enough.store(window::spans(&steps, seconds), Ordering::Relaxed);
            }
        } else if answered - last_moved > LONGEST_STILL {
            return Err(DeviceError::NoSensor("its counter stands still".to_owned()));
        }
        last_asked = asked;
        last_count = count;
    }
    Ok(steps)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    /// A chip that is cold at first. It is warm once its temperature has been read after some work.
    #[derive(Default)]
    struct Chip {
        used: AtomicU64,
        is_warm: AtomicBool,
    }

    impl Sensor for Chip {
        fn millijoules(&self) -> Result<u64, DeviceError> {
            Ok(self.used.load(Ordering::Relaxed))
        }

        fn clock(&self) -> Option<f64> {
            None
        }

        fn temperature(&self) -> Option<f64> {
            let has_worked = self.used.load(Ordering::Relaxed) > 0;
            let was_warm = self.is_warm.fetch_or(has_worked, Ordering::Relaxed);
            // So cold that no stall on a busy machine weighs more.
            Some(if was_warm { 60.0 } else { -200.0 })
        }
    }

    #[test]
    fn a_window_in_which_the_chip_warms_up_does_not_count() {
        let chip = Chip::default();
        let burst = || {
            std::thread::sleep(Duration::from_millis(1));
            chip.used.fetch_add(100, Ordering::Relaxed);
            Ok(1)
        };
        let Ok(energy) = measure(&chip, 0.02, burst) else {
            panic!("there is no energy");
        };
        assert_eq!(energy.temperature, Some(60.0));
    }
}
