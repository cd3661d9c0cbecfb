//! The score of Willemsen et al. (2024), as `autotuning_methodology` 1.1.0 computes it, but seeded.

mod isotonic;
mod pchip;
mod yardstick;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::statistics::Statistics;
use tunelab_records::journal::{End, ProblemResults, Run};
use tunelab_records::median;

use crate::statistics::Mean;
use crate::study::Problem;
use isotonic::falling_curve;
use yardstick::{GRID_POINTS, Yardstick};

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
type Point = (f64, f64);

impl<'a> Scorer<'a> {
    /// Nothing unless the method applies to the problem.
    pub(crate) fn new(problem: &Problem<'a>, seed: u64) -> Option<Self> {
        let (problem, plan) = (problem.results, &problem.results.plan);
        if !plan.replayed || plan.in_flight > 1 {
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
        budget
            .evaluations
            .is_none_or(|limit| limit >= self.yardstick.range.last)
            && budget
                .seconds
                .is_none_or(|limit| limit >= self.yardstick.times[GRID_POINTS - 1])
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
        let ends = points
            .iter()
            .filter_map(|run| Some(run.last()?.0))
            .collect_vec();
        let middle = median(ends.iter().copied())?;
        let stop = ends
            .into_iter()
            .filter(|&end| end > middle)
            .fold(f64::INFINITY, f64::min);
        // From the first time after most runs have stopped, the method holds the curve level.
        let held = times
            .iter()
            .copied()
            .find(|&time| time > stop)
            .unwrap_or(f64::INFINITY);
        let times = times.iter().map(|time| time.min(held)).collect_vec();
        for run in &mut points {
            let before = run.iter().rfind(|point| point.0 < *kept.start());
            let entering = (
                *kept.start(),
                before.map_or(self.yardstick.rank(None), |point| point.1),
            );
            run.retain(|point| kept.contains(&point.0));
            run.extend(run.is_empty().then_some(entering));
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

    /// A run that stopped early holds its rank until `end`, where the package would draw another run.
    fn points(&self, run: &Run, end: f64) -> Vec<Point> {
        let objective = &self.problem.plan.objective;
        let ranked = run
            .steps
            .iter()
            .zip(self.problem.incumbents(run))
            .filter_map(|(step, best)| {
                Some((
                    step.elapsed_s(),
                    self.yardstick
                        .rank(Some(objective.orient(self.problem.value(best?)?))),
                ))
            });
        let mut points = ranked.collect_vec();
        if points.is_empty()
            || run
                .ending
                .as_ref()
                .is_none_or(|ending| ending.end != End::Budget)
        {
            let (time, rank) = points
                .last()
                .copied()
                .unwrap_or((0.0, self.yardstick.rank(None)));
            let later = (1_u32..).map(|step| time + f64::from(step) * self.yardstick.pace);
            points.extend(
                later
                    .take_while(|&time| time < end)
                    .chain([end])
                    .map(|time| (time, rank)),
            );
        }
        points
    }

    /// Draws whole runs, because the points of one run depend on each other.
    fn variance_across_runs(
        &self,
        runs: &[Vec<Point>],
        times: &[f64],
        random: &mut ChaCha8Rng,
    ) -> f64 {
        let stride = runs
            .iter()
            .map(Vec::len)
            .sum::<usize>()
            .div_ceil(runs.len() * RESAMPLED_POINTS);
        let thinned = runs.iter().enumerate().flat_map(|(run, points)| {
            points
                .chunks(stride)
                .map(move |chunk| (chunk[chunk.len() / 2], chunk.len() as f64, run))
        });
        let thinned = thinned.sorted_by(|a, b| in_order(&a.0, &b.0)).collect_vec();
        let scores = (0..RESAMPLES).map(|_| {
            let mut copies = vec![0.0; runs.len()];
            (0..runs.len()).for_each(|_| copies[random.random_range(..runs.len())] += 1.0);
            let weighted = thinned
                .iter()
                .map(|&((time, rank), weight, run)| (time, rank, weight * copies[run]));
            self.yardstick
                .performance(&falling_curve(
                    weighted.filter(|point| point.2 > 0.0),
                    times,
                ))
                .mean()
        });
        scores.variance() * runs.len() as f64 / (runs.len() as f64 - 1.0)
    }
}

fn in_order(a: &Point, b: &Point) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
}

/// The mean of isotonic fits to small samples of all runs' points.
fn bagged_ranks(runs: &[Vec<Point>], times: &[f64], random: &mut ChaCha8Rng) -> Vec<f64> {
    let points = runs
        .iter()
        .flatten()
        .copied()
        .sorted_unstable_by(in_order)
        .collect_vec();
    let size = ((points.len() as f64 / (runs.len().max(3) as f64).sqrt()) as usize).max(1);
    let mut sums = vec![0.0; times.len()];
    for _ in 0..FITS {
        let sample = (0..size)
            .map(|_| random.random_range(..points.len()))
            .sorted_unstable();
        let fit = falling_curve(
            sample.map(|index| (points[index].0, points[index].1, 1.0)),
            times,
        );
        sums.iter_mut()
            .zip(fit)
            .for_each(|(sum, rank)| *sum += rank);
    }
    sums.into_iter().map(|sum| sum / FITS as f64).collect()
}
