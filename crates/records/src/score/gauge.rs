//! The quality that a run has reached after each of its trials.

use itertools::{Itertools, izip};

use super::scale::Scale;
use crate::journal::{ProblemResults, Trial};
use crate::pareto::{Hypervolume, front};

/// Where the reference point lies on each goal, if the true front spans 0 to 1. So its ends count too.
const REFERENCE: f64 = 1.1;

/// How a problem's runs are scored from 0 to 1.
#[derive(Clone, Debug)]
pub struct Gauge {
    /// That of the primary goal.
    pub scale: Scale,
    /// With several goals, a quality is a share of this front's hypervolume.
    pub front: Option<TrueFront>,
}

/// The front of all that is known of a problem.
#[derive(Clone, Debug)]
pub struct TrueFront {
    /// The losses of its members, ascending.
    pub points: Vec<Vec<f64>>,
    /// For each goal, half its least loss and half its span. Halving keeps the widest span finite.
    spans: Vec<(f64, f64)>,
    volume: f64,
}

impl Gauge {
    /// The gauge of a problem, unless none of its configurations counts.
    pub fn of(problem: &ProblemResults) -> Option<Self> {
        let scale = Scale::of(problem)?;
        let has_front = problem.plan.objective.has_front();
        let front = has_front.then(|| TrueFront::of(problem));
        Some(Self { scale, front })
    }

    /// The quality after each of a run's trials, once it has anything to recommend.
    pub fn qualities(&self, problem: &ProblemResults, trials: &[Trial<'_>]) -> Vec<Option<f64>> {
        let Some(front) = &self.front else {
            let quality = |row| {
                problem
                    .value_at(row)
                    .map_or(0.0, |value| self.scale.quality(value))
            };
            return trials
                .iter()
                .map(|trial| trial.choice.map(quality))
                .collect();
        };
        let mut region = front.empty_region();
        let mut quality = None;
        let mut qualities = Vec::new();
        for trial in trials {
            let losses = |row: usize| {
                problem
                    .plan
                    .objective
                    .losses(&problem.rows[row].measurement)
            };
            if let Some(losses) = trial.row.and_then(losses) {
                region.add(&front.normalised(&losses));
                quality = Some(front.share_of(&region));
            }
            qualities.push(quality);
        }
        qualities
    }
}

impl TrueFront {
    fn of(problem: &ProblemResults) -> Self {
        let objective = &problem.plan.objective;
        let rows = problem.rows.iter();
        let all = rows
            .filter_map(|row| objective.losses(&row.measurement))
            .collect_vec();
        let points = front(&all).into_iter().map(|number| all[number].clone());
        let points = points.dedup().collect_vec();
        let span = |points: &[Vec<f64>], goal: usize| {
            let ends = points.iter().map(|point| point[goal] / 2.0).minmax();
            let (least, most) = ends.into_option().unwrap_or_default();
            (most > least).then_some((least, most - least))
        };
        // A front that has no width in a goal takes that of all results.
        let spans = (0..objective.goals().len()).map(|goal| {
            let found = span(&points, goal).or_else(|| span(&all, goal));
            found.unwrap_or((points.first().map_or(0.0, |point| point[goal] / 2.0), 1.0))
        });
        let mut front = Self {
            spans: spans.collect(),
            points,
            volume: 0.0,
        };
        let mut region = front.empty_region();
        for point in &front.points {
            region.add(&front.normalised(point));
        }
        front.volume = region.volume();
        front
    }

    /// The losses of the reference point.
    pub fn reference(&self) -> Vec<f64> {
        let spans = self.spans.iter();
        spans
            .map(|(least, span)| 2.0 * (least + REFERENCE * span))
            .collect()
    }

    fn normalised(&self, losses: &[f64]) -> Vec<f64> {
        izip!(losses, &self.spans)
            .map(|(loss, (least, span))| (loss / 2.0 - least) / span)
            .collect()
    }

    fn empty_region(&self) -> Hypervolume {
        Hypervolume::new(vec![REFERENCE; self.spans.len()])
    }

    /// The whole front has exactly 1, in whatever order its gains were summed.
    fn share_of(&self, region: &Hypervolume) -> f64 {
        let share = region.volume() / self.volume;
        if share > 1.0 - 1e-12 { 1.0 } else { share }
    }
}
