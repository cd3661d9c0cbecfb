//! Estimates the time that a run has left.

use std::time::Duration;

/// Before so much of what there was to do is done, a pace means little.
const LEAST_DONE: f64 = 0.02;

/// It goes by the mean pace so far. Recent pace swings with each slow strategy or variant.
#[derive(Default)]
pub(crate) struct Forecast {
    /// The time and the share of the first report. A resumed run begins with some done.
    first: Option<(Duration, f64)>,
}

impl Forecast {
    pub(crate) fn time_left(&mut self, elapsed: Duration, share: f64) -> Option<Duration> {
        let (first_elapsed, first_share) = *self.first.get_or_insert((elapsed, share));
        let done = (share - first_share) / (1.0 - first_share);
        let spent = elapsed.saturating_sub(first_elapsed).as_secs_f64();
        let left = Duration::try_from_secs_f64(spent * (1.0 - done) / done).ok();
        left.filter(|_| done >= LEAST_DONE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_and_slow_runs_in_turn_give_a_steady_estimate() {
        let lengths = [1, 1, 40].into_iter().cycle().take(90);
        let total: u64 = lengths.clone().sum();
        let mut forecast = Forecast::default();
        assert_eq!(forecast.time_left(Duration::ZERO, 0.5), None);
        let mut elapsed = 0;
        for (done, length) in (1..).zip(lengths) {
            elapsed += length;
            let share = 0.5 + 0.5 * f64::from(done) / 90.0;
            let left = forecast.time_left(Duration::from_secs(elapsed), share);
            if done >= 9 {
                let error = left.unwrap().as_secs().abs_diff(total - elapsed);
                assert!(error < total / 5, "{left:?} after {done}");
            }
        }
    }
}
