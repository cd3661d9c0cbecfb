//! The range of time, the baseline and the optimum that the community's score uses on one problem.

use itertools::Itertools;
use tunelab_records::{CommunityRange, Measurement, Objective};

use super::pchip::pchip;

const PERCENTILE: f64 = 0.95;
pub(super) const GRID_POINTS: usize = 1000;

pub(super) struct Yardstick {
    pub(super) range: CommunityRange,
    /// The seconds at which a curve is scored.
    pub(super) times: Vec<f64>,
    /// The seconds that the baseline pays for an evaluation.
    pub(super) pace: f64,
    /// The losses of the working configurations, best first.
    losses: Vec<f64>,
    is_minimised: bool,
    baseline: Vec<f64>,
}

impl Yardstick {
    /// Nothing where the score is not defined: without costs, or where the baseline reaches the optimum.
    pub(super) fn new<'a>(
        objective: &Objective,
        measurements: impl Iterator<Item = &'a Measurement> + Clone,
    ) -> Option<Self> {
        let range = CommunityRange::new(objective, measurements.clone(), PERCENTILE).ok()?;
        let losses = measurements
            .clone()
            .filter_map(|measurement| objective.loss(measurement));
        let losses = losses.sorted_by(f64::total_cmp).collect_vec();
        let cost = |works: bool| {
            let alike = measurements
                .clone()
                .filter(|measurement| objective.loss(measurement).is_some() == works);
            alike
                .map(|measurement| measurement.cost.total())
                .sum::<f64>()
        };
        let pace =
            cost(true) / losses.len() as f64 + cost(false) / measurements.clone().count() as f64;
        let start = range.first as f64 * range.median_cost_s;
        let end = range.last as f64 * range.median_cost_s;
        if end <= 0.0 {
            return None;
        }
        let is_minimised = objective.is_minimised();
        let times = spaced(start, end).collect();
        let mut yardstick = Self {
            range,
            times,
            pace,
            losses,
            is_minimised,
            baseline: Vec::new(),
        };
        yardstick.baseline = yardstick.smoothed_baseline();
        let best = yardstick.losses[0];
        let leaves_room = |loss: &f64| loss - best > 1e-12 * best.abs();
        yardstick
            .baseline
            .iter()
            .all(leaves_room)
            .then_some(yardstick)
    }

    /// The loss at the expected rank of the best of so many random draws.
    fn drawn(&self, draws: f64) -> f64 {
        let last = self.losses.len() - 1;
        let beaten = (draws * (last as f64 + 2.0) / (draws + 1.0)).round_ties_even() as usize;
        self.losses[last.saturating_sub(beaten)]
    }

    fn smoothed_baseline(&self) -> Vec<f64> {
        let draws = self
            .times
            .iter()
            .map(|time| (time / self.pace).max(1.0).round_ties_even());
        let points = draws
            .dedup()
            .map(|draws| (draws, self.drawn(draws)))
            .collect_vec();
        match points[..] {
            [(first, _), .., (last, _)] => spaced(first, last).map(pchip(&points)).collect(),
            _ => vec![points[0].1; GRID_POINTS],
        }
    }

    /// The place of a loss, from 0 for the best. Of equal ones, the method takes the first by rising value.
    pub(super) fn rank(&self, loss: Option<f64>) -> f64 {
        let place = match loss {
            None => self.losses.len() - 1,
            Some(loss) if self.is_minimised => self.losses.partition_point(|&other| other < loss),
            Some(loss) => self.losses.partition_point(|&other| other <= loss) - 1,
        };
        place as f64
    }

    /// For a rank at each of the times, how far it has come from the baseline towards the optimum.
    pub(super) fn performance(&self, ranks: &[f64]) -> impl Iterator<Item = f64> {
        ranks.iter().zip(&self.baseline).map(|(rank, baseline)| {
            (self.losses[rank.round_ties_even() as usize] - baseline) / (self.losses[0] - baseline)
        })
    }
}

fn spaced(first: f64, last: f64) -> impl Iterator<Item = f64> {
    (0..GRID_POINTS)
        .map(move |index| first + (last - first) * index as f64 / (GRID_POINTS - 1) as f64)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use tunelab_formats::ReadOptions;

    use super::*;

    /// The last scored evaluation, then the optimum, median cost, pace, last time, and baseline at 10 and 100.
    const WORKED: [(&str, usize, [f64; 6]); 6] = [
        (
            "convolution-A100",
            1050,
            [0.5536, 2.4039, 2.8949, 2524.12, 1.02822, 0.820928],
        ),
        (
            "convolution-MI250X",
            51,
            [0.658796, 1.6323, 2.1988, 83.2472, 5.70525, 1.05858],
        ),
        (
            "convolution-W6600",
            8,
            [1.72762, 2.764, 3.6715, 22.112, 3.76108, 2.13887],
        ),
        (
            "dedispersion-A100",
            795,
            [68.1166, 3.1792, 3.2783, 2527.47, 69.3188, 68.5936],
        ),
        (
            "dedispersion-MI250X",
            371,
            [49.5725, 4.6443, 5.1162, 1723.04, 87.5001, 66.9351],
        ),
        (
            "dedispersion-W6600",
            2782,
            [135.081, 6.497, 6.9041, 18074.7, 161.038, 147.368],
        ),
    ];

    #[test]
    fn the_hub_recordings_give_the_worked_values() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/recordings");
        if !folder.is_dir() {
            return eprintln!("skipped: {} is absent", folder.display());
        }
        for (name, last, expected) in WORKED {
            let recording = tunelab_formats::read_recording(
                &folder.join(format!("{name}.json.gz")),
                &ReadOptions::default(),
            )
            .unwrap();
            let measurements = recording.rows().iter().map(|(_, measurement)| measurement);
            let stick = Yardstick::new(recording.objective(), measurements).unwrap();
            let cost = stick.range.median_cost_s;
            let end = stick.times[GRID_POINTS - 1];
            assert_eq!((stick.range.first, stick.range.last), (2, last), "{name}");
            let found = [
                stick.losses[0],
                cost,
                stick.pace,
                end,
                stick.drawn(10.0),
                stick.drawn(100.0),
            ];
            let agree = found
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found / expected - 1.0).abs() < 5e-5);
            assert!(agree, "{name}: {found:?}");
            let budget = recording.community_budget(PERCENTILE).unwrap();
            assert_eq!(
                budget.evaluations,
                Some((1.1 * last as f64).ceil() as usize),
                "{name}"
            );
            assert!(
                (budget.seconds.unwrap() / (1.1 * expected[3]) - 1.0).abs() < 5e-5,
                "{name}"
            );
        }
    }
}
