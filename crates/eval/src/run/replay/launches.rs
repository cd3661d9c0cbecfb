//! Makes up the launches of a recorded configuration, and what they cost.

use std::convert::Infallible;

use rand_distr::{Distribution, LogNormal};
use tunelab_device::{Timing, ToBeat};
use tunelab_records::{Cost, Measurement, Objective, Recording, STATIC_FACTS, Status};
use tunelab_strategies::Generator;

/// The launches of a plain evaluation under `noise`, and those that a recorded cost without samples is taken to be of.
pub(super) const PLAIN_LAUNCHES: usize = 4;

/// Log-normal noise on each launch.
///
/// Timing and checking a variant take longer the slower it truly is. So that costs tell no more than the samples do,
/// only the cost of compiling stays a row's own.
pub(super) struct Noise {
    factor: LogNormal<f64>,
    objective: Objective,
    /// The seconds that timing takes for each millisecond of a launch, or without times, for each launch.
    timing_rate: f64,
    /// The mean of all but compiling and timing.
    overhead: Cost,
}

impl Noise {
    /// `None` if the deviation is not a number from 0 up.
    pub(super) fn new(deviation: f64, recording: &Recording) -> Option<Self> {
        let rows = recording.rows().iter().map(|(_, measured)| measured);
        let (mut count, mut times, mut timing_s, mut all) = (0.0, 0.0, 0.0, Cost::default());
        for measured in rows.filter(|measured| measured.status == Status::Ok) {
            count += 1.0;
            times += measured.time.unwrap_or(1.0);
            timing_s += launch_s(measured);
            all += measured.cost;
        }
        Some(Self {
            factor: LogNormal::new(0.0, deviation).ok()?,
            objective: recording.objective().clone(),
            timing_rate: timing_s / times,
            overhead: Cost {
                load: all.load / count,
                verify: all.verify / count,
                other: all.other / count,
                ..Cost::default()
            },
        })
    }

    /// Launches a success. The samples are of the objective, whose mean is the result.
    pub(super) fn launch(
        &self,
        truth: &Measurement,
        launches: Option<usize>,
        best: Option<ToBeat>,
        generator: &mut Generator,
    ) -> Measurement {
        let name = self.objective.name();
        let value = truth.get(name).unwrap_or_default();
        let timing = Timing {
            launches,
            min_launches: PLAIN_LAUNCHES,
            max_launches: PLAIN_LAUNCHES,
            ..Timing::default()
        };
        let mut seen = timed(&timing, best.filter(|_| name == "time"), || {
            value * self.factor.sample(generator)
        });
        let count = seen.samples.len() as f64;
        let mean = value
            + seen
                .samples
                .iter()
                .map(|sample| sample - value)
                .sum::<f64>()
                / count;
        // Other results can follow from the true one.
        let read = self.objective.inputs(|_| true);
        let is_shown = |result: &str| {
            STATIC_FACTS.contains(&result) || read.iter().any(|input| input == result)
        };
        for (result, amount) in truth.results().filter(|(result, _)| is_shown(result)) {
            seen.set(result, amount);
        }
        seen.set(name, mean);
        let slowdown = if self.objective.is_minimised() {
            mean / value
        } else {
            value / mean
        };
        let time = truth.time.map_or(1.0, |time| {
            if slowdown.is_finite() {
                time * slowdown
            } else {
                time
            }
        });
        seen.cost = Cost {
            compile: truth.cost.compile,
            measure: self.timing_rate * time * count,
            ..self.overhead
        };
        seen
    }
}

/// Launches a success without noise. A plain evaluation goes through its samples by the rule of a live run.
pub(super) fn launch(
    truth: &Measurement,
    launches: Option<usize>,
    best: Option<ToBeat>,
) -> Measurement {
    let mut seen = truth.clone();
    (seen.samples, seen.unsampled_launches) = (Vec::new(), launches.unwrap_or(PLAIN_LAUNCHES));
    if let Some(time) = truth.time {
        let mut recorded = truth.samples.iter().copied().filter(|_| launches.is_none());
        let timing = Timing {
            launches,
            ..Timing::default()
        };
        let mut first = Some(time);
        let made = timed(&timing, best, || {
            first.take().or_else(|| recorded.next()).unwrap_or(time)
        });
        (seen.samples, seen.unsampled_launches, seen.cut_short) = (made.samples, 0, made.cut_short);
    }
    seen.cost.measure = launch_s(truth) * seen.launches() as f64;
    seen
}

/// The samples that `timing` takes, after a first launch that is not timed.
fn timed(timing: &Timing, best: Option<ToBeat>, mut launch: impl FnMut() -> f64) -> Measurement {
    let Ok((samples, cut_short)) = timing.sample(launch(), best, || Ok::<_, Infallible>(launch()));
    Measurement {
        samples,
        cut_short,
        ..Measurement::default()
    }
}

/// The seconds that one timed launch takes: by the recorded cost, and at least its time.
fn launch_s(truth: &Measurement) -> f64 {
    let launches = if truth.samples.is_empty() {
        PLAIN_LAUNCHES
    } else {
        truth.samples.len()
    };
    (truth.cost.measure / launches as f64).max(truth.time.unwrap_or(0.0) / 1e3)
}
