//! Decides how often a variant is launched.

use serde::{Deserialize, Serialize};

/// A variant this many times slower than the best is cut short.
const HOPELESS: f64 = 50.0;

/// Where only time counts, so is one whose fastest launch is this many times slower, after one, two, and more timed
/// launches. Noise adds to a time far more often than it takes away, so the median would be slower still.
const OUT_OF_REACH: [f64; 3] = [1.5, 1.25, 1.1];
/// Launches that have taken fewer milliseconds in all cost too little to be worth a doubt.
const WORTH_SAVING: f64 = 5.0;

/// One launch is enough if it is this many times slower, even without twice the most that any has overstated.
const OUT_OF_SIGHT: f64 = 3.0;
/// First launches are trusted only once those of so many variants have been held against later ones.
const FEWEST_WITNESSES: usize = 8;
/// Nothing but the variant itself keeps a device busy for so many milliseconds at a first launch.
const BEYOND_DOUBT: f64 = 50.0;

/// The most launches whose mean is one sample.
pub(crate) const MOST_IN_BATCH: usize = 64;
/// A sample lasts so many times as long as the timing of one launch can be off.
const ABOVE_BLUR: f64 = 30.0;

/// How many launches of a kernel make one sample, where timing one can be off by `blur`. Both are milliseconds.
pub fn launches_per_sample(time: f64, blur: f64) -> usize {
    ((ABOVE_BLUR * blur / time).ceil() as usize).clamp(1, MOST_IN_BATCH)
}

/// The best variant so far.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ToBeat {
    /// Its milliseconds.
    pub time: f64,
    /// Whether any slower variant has lost, and is needed for nothing else.
    pub decides: bool,
    /// Whether it is the best at one of many sizes, at most of which a variant does not matter.
    pub is_one_of_many: bool,
}

impl ToBeat {
    /// A time against which only the hopeless are cut short.
    pub fn loosely(time: f64) -> Self {
        Self {
            time,
            decides: false,
            is_one_of_many: false,
        }
    }

    /// Whether one launch that has kept the device busy for so long needs no other.
    pub fn is_lost_at_once(self, time: f64) -> bool {
        self.decides && time > BEYOND_DOUBT.max(HOPELESS * self.time)
    }

    fn is_hopeless(self, time: f64) -> bool {
        time > self.time
            * if self.is_one_of_many {
                OUT_OF_REACH[0]
            } else {
                HOPELESS
            }
    }

    fn is_out_of_reach(self, first: f64, samples: &[f64]) -> bool {
        let fastest = samples.iter().copied().fold(first, f64::min);
        let spent = first + samples.iter().sum::<f64>();
        let factor = OUT_OF_REACH[samples.len().min(OUT_OF_REACH.len()) - 1];
        self.decides && spent >= WORTH_SAVING && fastest > factor * self.time
    }
}

/// How far the first launches of a workload's variants have overstated their times.
#[derive(Clone, Copy, Default)]
pub(crate) struct FirstLaunches {
    witnesses: usize,
    /// In milliseconds.
    worst_excess: f64,
}

impl FirstLaunches {
    /// With one more variant's first launch, and its timed ones.
    pub(crate) fn and(self, first: f64, samples: &[f64]) -> Self {
        let fastest = samples.iter().copied().fold(first, f64::min);
        Self {
            witnesses: self.witnesses + 1,
            worst_excess: self.worst_excess.max(first - fastest),
        }
    }

    /// Whether a variant whose first launch took so long needs no other.
    pub(crate) fn rule_out(self, first: f64, best: ToBeat) -> bool {
        let is_trusted = self.witnesses >= FEWEST_WITNESSES;
        let at_least = first - 2.0 * self.worst_excess;
        is_trusted && best.decides && at_least > WORTH_SAVING.max(OUT_OF_SIGHT * best.time)
    }
}

/// How often a variant is launched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    /// Untimed launches. The first also produces the output that is checked.
    pub warmup: usize,
    /// A fixed number of timed launches, in place of the rule below.
    pub launches: Option<usize>,
    /// The fewest timed launches.
    pub min_launches: usize,
    /// The most timed launches.
    pub max_launches: usize,
    /// Launching stops once the standard error is this fraction of the mean.
    pub precision: f64,
    /// Or once the launches have taken so long.
    pub max_seconds: f64,
    /// Whether the device's cache is overwritten before each timed launch.
    pub flush_cache: bool,
    /// Whether energy is measured too.
    pub energy: bool,
    /// For how long.
    pub energy_seconds: f64,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            warmup: 1,
            launches: None,
            min_launches: 4,
            max_launches: 32,
            precision: 0.005,
            max_seconds: 1.0,
            flush_cache: false,
            energy: false,
            energy_seconds: 0.5,
        }
    }
}

impl Timing {
    /// Calls `launch` after a first launch that took `first`, and returns the samples and whether they were cut short.
    ///
    /// Times are in milliseconds. Without `best`, the time to beat, nothing is cut short.
    pub fn sample<E>(
        &self,
        first: f64,
        best: Option<ToBeat>,
        mut launch: impl FnMut() -> Result<f64, E>,
    ) -> Result<(Vec<f64>, bool), E> {
        let best = best.filter(|_| self.launches.is_none());
        let is_hopeless = |time: f64| best.is_some_and(|best| best.is_hopeless(time));
        // A first launch can be slow for reasons of its own, so a second one has to confirm it.
        if is_hopeless(first) {
            let second = launch()?;
            if is_hopeless(second) {
                return Ok((vec![second], true));
            }
        }
        for _ in 1..self.warmup {
            launch()?;
        }
        let mut samples = vec![launch()?];
        while !self.is_enough(&samples) {
            if best.is_some_and(|best| best.is_out_of_reach(first, &samples)) {
                return Ok((samples, true));
            }
            samples.push(launch()?);
        }
        Ok((samples, false))
    }

    fn is_enough(&self, samples: &[f64]) -> bool {
        if let Some(launches) = self.launches {
            return samples.len() >= launches;
        }
        if samples.len() >= self.max_launches {
            return true;
        }
        if samples.len() < self.min_launches {
            return false;
        }
        let count = samples.len() as f64;
        let total: f64 = samples.iter().sum();
        let mean = total / count;
        let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
        let standard_error = (squares / (count - 1.0) / count).sqrt();
        standard_error <= self.precision * mean || total >= self.max_seconds * 1e3
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(timing: &Timing, best: Option<f64>, times: &[f64]) -> (usize, bool) {
        sample_against(timing, best.map(ToBeat::loosely), times)
    }

    fn sample_against(timing: &Timing, best: Option<ToBeat>, times: &[f64]) -> (usize, bool) {
        let mut later = times.iter().copied().cycle().skip(1);
        let (samples, cut_short) = timing
            .sample(times[0], best, || later.next().ok_or(()))
            .unwrap();
        (samples.len(), cut_short)
    }

    #[test]
    fn launches_end_when_tight_or_capped() {
        let timing = Timing::default();
        assert_eq!(sample(&timing, None, &[1.0]), (4, false));
        assert_eq!(sample(&timing, None, &[1.0, 2.0]), (32, false));
        assert_eq!(sample(&timing, None, &[100.0, 200.0]), (7, false));
        assert_eq!(
            sample(
                &Timing {
                    launches: Some(7),
                    ..timing
                },
                Some(1e-3),
                &[1.0]
            ),
            (7, false)
        );
    }

    #[test]
    fn the_nearer_a_variant_is_to_the_best_the_longer_it_is_timed() {
        let against = |time, times: &[f64]| {
            let best = ToBeat {
                is_one_of_many: false,
                time,
                decides: true,
            };
            sample_against(&Timing::default(), Some(best), times)
        };
        assert_eq!(against(10.0, &[16.0]), (1, true));
        assert_eq!(against(10.0, &[13.0]), (2, true));
        assert_eq!(against(10.0, &[12.0]), (3, true));
        assert_eq!(against(10.0, &[10.5]), (4, false));
        // One fast launch keeps it in, wherever it comes.
        assert_eq!(against(10.0, &[10.0, 20.0, 20.0, 20.0, 20.0]), (4, false));
        assert_eq!(against(10.0, &[20.0, 10.0]), (32, false));
        // Short launches save nothing, and another objective can prefer a slower variant.
        assert_eq!(against(0.1, &[0.5]), (4, false));
        assert_eq!(sample(&Timing::default(), Some(10.0), &[16.0]), (4, false));
    }

    #[test]
    fn one_launch_is_enough_only_where_first_launches_have_proved_true() {
        let best = ToBeat {
            is_one_of_many: false,
            time: 10.0,
            decides: true,
        };
        let mut seen = FirstLaunches::default();
        for _ in 0..FEWEST_WITNESSES {
            assert!(!seen.rule_out(1000.0, best));
            seen = seen.and(21.0, &[20.0]);
        }
        assert!(seen.rule_out(33.0, best));
        assert!(!seen.rule_out(31.0, best));
        assert!(!seen.rule_out(33.0, ToBeat::loosely(10.0)));
        assert!(!seen.and(30.0, &[10.0]).rule_out(60.0, best));
    }

    #[test]
    fn only_a_variant_that_is_slow_twice_is_cut_short() {
        assert_eq!(sample(&Timing::default(), Some(1.0), &[100.0]), (1, true));
        assert_eq!(
            sample(
                &Timing::default(),
                Some(1.0),
                &[100.0, 1.0, 1.0, 1.0, 1.0, 1.0]
            ),
            (4, false)
        );
    }
}
