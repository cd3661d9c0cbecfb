//! What a strategy sees of a recording under `noisy`, which draws from the recorded samples.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use tunelab_records::{Measurement, Recording, Status};
use tunelab_strategies::Generator;

/// Draws samples, and gives each a cost that tells no more than the sample does.
///
/// Timing and checking a variant take longer the slower it truly is. So only the cost of compiling stays a row's own.
pub(super) struct Samples {
    /// The recording's seconds of timing, for each unit of true time.
    timing_rate: f64,
    /// The mean seconds of all but compiling and timing.
    overhead_s: f64,
}

impl Samples {
    pub(super) fn of(recording: &Recording) -> Self {
        let mut rows = 0.0;
        let mut times = 0.0;
        let mut timing_s = 0.0;
        let mut overhead_s = 0.0;
        for (_, measured) in recording.rows() {
            let Some(time) = true_time(measured) else {
                continue;
            };
            let cost = measured.cost;
            rows += 1.0;
            times += time;
            timing_s += cost.measure;
            overhead_s += cost.load + cost.verify + cost.other;
        }
        Self {
            timing_rate: timing_s / times,
            overhead_s: overhead_s / rows,
        }
    }

    /// So many samples, without the others and the metrics. `None` for a row that has none.
    pub(super) fn draw(
        &self,
        measured: &Measurement,
        launches: usize,
        generator: &mut Generator,
    ) -> Option<Measurement> {
        let recorded = drawable(measured);
        let drawn = (0..launches).map(|_| recorded.choose(generator).copied());
        let samples: Vec<f64> = drawn.collect::<Option<_>>()?;
        let total: f64 = samples.iter().sum();
        let mut seen = Measurement {
            time: Some(total / launches as f64),
            samples,
            ..Measurement::default()
        };
        seen.cost.compile = measured.cost.compile;
        self.charge(&mut seen, total);
        Some(seen)
    }

    /// Gives a row the mean time and cost of its draws.
    pub(super) fn average(&self, measured: &mut Measurement) {
        if let Some(time) = true_time(measured) {
            measured.time = Some(time);
            self.charge(measured, time);
        }
    }

    fn charge(&self, measured: &mut Measurement, time: f64) {
        let cost = &mut measured.cost;
        cost.load = 0.0;
        cost.verify = 0.0;
        cost.measure = self.timing_rate * time;
        cost.other = self.overhead_s;
    }
}

/// The mean of what can be drawn.
fn true_time(measured: &Measurement) -> Option<f64> {
    let samples = drawable(measured);
    let sum: f64 = samples.iter().sum();
    (!samples.is_empty()).then(|| sum / samples.len() as f64)
}

fn drawable(measured: &Measurement) -> Vec<f64> {
    if measured.status != Status::Ok {
        return Vec::new();
    }
    let samples = measured.samples.iter().copied();
    samples.filter(|&sample| sample > 0.0).collect_vec()
}
