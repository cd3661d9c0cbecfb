//! The score of Willemsen et al. (2024), as `autotuning_methodology` 1.1.0 computes it, but seeded.

mod isotonic;
mod pchip;
mod yardstick;

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use isotonic::{WeightedPoint, falling_curve};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::statistics::Statistics;
use tunelab_records::journal::{End, ProblemResults, Run};
use tunelab_records::median;
use yardstick::{GRID_POINTS, Yardstick};

use crate::statistics::Mean;
use crate::study::StudiedProblem;

/// How many fits make a curve. The package makes one for each run; more leave less to chance.
const FITS: usize = 100;

/// How often the runs are drawn anew for the standard error.
const RESAMPLES: usize = 200;

/// A resampled run is thinned to about this many points.
const RESAMPLED_POINTS: usize = 50;

/// One strategy on one problem. 0 is the method's random baseline, and 1 the optimum.
pub(crate) struct Score {
    pub(crate) mean: Mean,
    /// The performance at evenly spaced times.
    pub(crate) curve: Vec<f64>,
}

/// Scores the runs on one problem.
pub(crate) struct Scorer<'a> {
    problem: &'a ProblemResults,
    yardstick: Yardstick,
    seed: u64,
}

/// A time, and the rank of the best configuration until then.
#[derive(Clone, Copy)]
struct RankAt {
    time: f64,
    rank: f64,
}

impl RankAt {
    fn order(&self, other: &Self) -> Ordering {
        let by_time = self.time.total_cmp(&other.time);
        by_time.then(self.rank.total_cmp(&other.rank))
    }

    fn weighted(self, weight: f64) -> WeightedPoint {
        WeightedPoint {
            x: self.time,
            y: self.rank,
            weight,
        }
    }
}

/// A point that stands for several neighbours in its run.
struct ThinnedPoint {
    point: RankAt,
    weight: f64,
    run: usize,
}

impl<'a> Scorer<'a> {
    /// Nothing unless the method applies to the problem.
    pub(crate) fn new(problem: &StudiedProblem<'a>, seed: u64) -> Option<Self> {
        let problem = problem.results;
        let plan = &problem.plan;
        if !plan.replayed
            || plan.in_flight > 1
            || plan.objective.has_front()
            || plan.has_many_sizes()
        {
            return None;
        }
        let yardstick = Yardstick::new(
            &plan.objective,
            problem.rows.iter().map(|row| &row.measurement),
        )?;
        Some(Self {
            problem,
            yardstick,
            seed,
        })
    }

    /// Whether the budget covers the range that the method scores.
    pub(crate) fn is_covered(&self) -> bool {
        let budget = self.problem.plan.budget;
        let last_evaluation = self.yardstick.range.last;
        let last_time = self.yardstick.times[GRID_POINTS - 1];
        budget
            .evaluations
            .is_none_or(|limit| limit >= last_evaluation)
            && budget.seconds.is_none_or(|limit| limit >= last_time)
    }

    pub(crate) fn score(&self, runs: &[&Run]) -> Option<Score> {
        let times = &self.yardstick.times;
        let longest = runs.iter().map(|run| run.steps.len()).max()?.max(1);
        let margin = 0.1 + 0.25 / longest as f64;
        let kept = times[0] * (1.0 - margin)..=times[GRID_POINTS - 1] * (1.0 + margin);
        let mut points = runs
            .iter()
            .map(|run| self.points(run, *kept.end()))
            .collect_vec();
        let times = times_of_reading(times, &points)?;
        for run in &mut points {
            self.trim(run, &kept);
        }
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let curve = self
            .yardstick
            .performance(&bagged_ranks(&points, &times, &mut random))
            .collect_vec();
        let variance = self.variance_across_runs(&points, &times, &mut random);
        Some(Score {
            mean: Mean::with_variance(curve.iter().mean(), variance, runs.len() as f64),
            curve,
        })
    }

    /// Keeps the points at these times. A run that has none keeps the rank that it entered with.
    fn trim(&self, run: &mut Vec<RankAt>, kept: &RangeInclusive<f64>) {
        let start = *kept.start();
        let before = run.iter().rfind(|point| point.time < start);
        let rank = before.map_or(self.yardstick.rank(None), |point| point.rank);
        run.retain(|point| kept.contains(&point.time));
        if run.is_empty() {
            run.push(RankAt { time: start, rank });
        }
    }

    /// A run that stopped early holds its rank until `end`, where the package would draw another run.
    fn points(&self, run: &Run, end: f64) -> Vec<RankAt> {
        let objective = &self.problem.plan.objective;
        let mut points = Vec::new();
        for trial in self.problem.trials(run) {
            if let Some(value) = trial.choice.and_then(|row| self.problem.value_at(row)) {
                points.push(RankAt {
                    time: trial.elapsed_s,
                    rank: self.yardstick.rank(Some(objective.orient(value))),
                });
            }
        }
        let used_its_budget = run
            .ending
            .as_ref()
            .is_some_and(|ending| ending.end == End::Budget);
        if used_its_budget && !points.is_empty() {
            return points;
        }
        let last = points.last().copied().unwrap_or(RankAt {
            time: 0.0,
            rank: self.yardstick.rank(None),
        });
        let later = (1_u32..).map(|step| last.time + f64::from(step) * self.yardstick.pace);
        for time in later.take_while(|&time| time < end) {
            points.push(RankAt { time, ..last });
        }
        points.push(RankAt { time: end, ..last });
        points
    }

    /// Draws whole runs, because the points of one run depend on each other.
    fn variance_across_runs(
        &self,
        runs: &[Vec<RankAt>],
        times: &[f64],
        random: &mut ChaCha8Rng,
    ) -> f64 {
        let thinned = thinned(runs);
        let mut scores = Vec::with_capacity(RESAMPLES);
        for _ in 0..RESAMPLES {
            let mut copies = vec![0.0; runs.len()];
            for _ in 0..runs.len() {
                copies[random.random_range(..runs.len())] += 1.0;
            }
            let drawn = thinned
                .iter()
                .map(|each| each.point.weighted(each.weight * copies[each.run]))
                .filter(|point| point.weight > 0.0);
            let ranks = falling_curve(drawn, times);
            scores.push(self.yardstick.performance(&ranks).mean());
        }
        scores.variance() * runs.len() as f64 / (runs.len() as f64 - 1.0)
    }
}

/// From the first time after most runs have stopped, the method holds the curve level.
fn times_of_reading(times: &[f64], runs: &[Vec<RankAt>]) -> Option<Vec<f64>> {
    let ends = runs
        .iter()
        .filter_map(|run| run.last())
        .map(|last| last.time);
    let middle = median(ends.clone())?;
    let stop = ends
        .filter(|&end| end > middle)
        .fold(f64::INFINITY, f64::min);
    let held = times
        .iter()
        .copied()
        .find(|&time| time > stop)
        .unwrap_or(f64::INFINITY);
    Some(times.iter().map(|time| time.min(held)).collect())
}

/// About [`RESAMPLED_POINTS`] of each run's points, in order.
fn thinned(runs: &[Vec<RankAt>]) -> Vec<ThinnedPoint> {
    let count: usize = runs.iter().map(Vec::len).sum();
    let stride = count.div_ceil(runs.len() * RESAMPLED_POINTS);
    let mut thinned = Vec::new();
    for (run, points) in runs.iter().enumerate() {
        for chunk in points.chunks(stride) {
            thinned.push(ThinnedPoint {
                point: chunk[chunk.len() / 2],
                weight: chunk.len() as f64,
                run,
            });
        }
    }
    thinned.sort_by(|a, b| a.point.order(&b.point));
    thinned
}

/// The mean of isotonic fits to small samples of all runs' points.
fn bagged_ranks(runs: &[Vec<RankAt>], times: &[f64], random: &mut ChaCha8Rng) -> Vec<f64> {
    let points = runs
        .iter()
        .flatten()
        .copied()
        .sorted_unstable_by(RankAt::order)
        .collect_vec();
    let size = ((points.len() as f64 / (runs.len().max(3) as f64).sqrt()) as usize).max(1);
    let mut sums = vec![0.0; times.len()];
    for _ in 0..FITS {
        let sample = (0..size)
            .map(|_| random.random_range(..points.len()))
            .sorted_unstable();
        let fit = falling_curve(sample.map(|index| points[index].weighted(1.0)), times);
        for (sum, rank) in sums.iter_mut().zip(fit) {
            *sum += rank;
        }
    }
    sums.into_iter().map(|sum| sum / FITS as f64).collect()
}
