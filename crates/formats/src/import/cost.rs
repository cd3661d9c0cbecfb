//! Adds up an evaluation's cost in the same way for every format.

use tunelab_records::Cost;

use crate::python::INFINITE;

/// The parts of an evaluation's cost, as other tuners record them, in milliseconds.
#[derive(Default)]
pub(super) struct RecordedCost {
    pub(super) compile: Option<f64>,
    pub(super) verify: Option<f64>,
    pub(super) benchmark: Option<f64>,
    pub(super) framework: Option<f64>,
    pub(super) strategy: Option<f64>,
}

impl RecordedCost {
    /// Measuring costs the sum of the samples, and `benchmark` only where there are none.
    pub(super) fn with_samples(self, samples: &[f64]) -> Cost {
        let usable = |part: &f64| (0.0..INFINITE).contains(part);
        let seconds = |part: Option<f64>| part.filter(usable).unwrap_or(0.0) / 1e3;
        let measured = samples
            .iter()
            .copied()
            .filter(usable)
            .reduce(|sum, sample| sum + sample);
        Cost {
            compile: seconds(self.compile),
            verify: seconds(self.verify),
            measure: seconds(measured.or(self.benchmark)),
            other: seconds(self.framework) + seconds(self.strategy),
            ..Cost::default()
        }
    }

    /// The part that Kernel Tuner stores under `key`.
    pub(super) fn part(&mut self, key: &str) -> Option<&mut Option<f64>> {
        match key {
            "compile_time" => Some(&mut self.compile),
            "verification_time" => Some(&mut self.verify),
            "benchmark_time" => Some(&mut self.benchmark),
            "framework_time" => Some(&mut self.framework),
            "strategy_time" => Some(&mut self.strategy),
            _ => None,
        }
    }
}
