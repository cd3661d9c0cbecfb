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
    /// With many sizes, the scale and the weight of each at which anything works.
    sizes: Vec<Option<(Scale, f64)>>,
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
        let scale = problem.single_sizes().iter().find_map(Scale::of)?;
        let weighted = izip!(&problem.parts, &problem.plan.sizes).map(|(part, size)| {
            let scale = Scale::of(part)?;
            Some((scale, size.weight?))
        });
        let has_front = problem.plan.objective.has_front();
        let front = has_front.then(|| TrueFront::of(problem));
        Some(Self {
            scale,
            front,
            sizes: weighted.collect(),
        })
    }

    /// The best known value of the primary goal, unless each of many sizes has its own.
    pub fn optimum(&self) -> Option<f64> {
        self.sizes.is_empty().then(|| self.scale.best())
    }

    /// The weighted mean of each size's best so far. A size at which nothing works does not count.
    fn over_sizes(&self, problem: &ProblemResults, trials: &[Trial<'_>]) -> Vec<Option<f64>> {
        let total: f64 = self.sizes.iter().flatten().map(|(_, weight)| weight).sum();
        let mut earned = vec![0.0; self.sizes.len()];
        let after = |trial| {
            for (size, value) in problem.values_at_sizes(trial) {
                if let Some((scale, weight)) = self.sizes[size] {
                    earned[size] = f64::max(earned[size], weight * scale.quality(value));
                }
            }
            Some(earned.iter().sum::<f64>() / total).filter(|quality| *quality > 0.0)
        };
        trials.iter().map(after).collect()
    }

    /// The quality after each of a run's trials, once it has anything to recommend.
    pub fn qualities(&self, problem: &ProblemResults, trials: &[Trial<'_>]) -> Vec<Option<f64>> {
        if !self.sizes.is_empty() {
            return self.over_sizes(problem, trials);
        }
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
