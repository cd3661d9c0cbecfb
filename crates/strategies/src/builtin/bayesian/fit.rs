//! Fits a kernel's weights: the most probable ones under log-normal priors, found by L-BFGS.

use std::cell::RefCell;
use std::ops::Range;

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::{Mat, Par};
use itertools::{Itertools, izip};

use super::kernel::{Kernel, Point, correlation, gap};

/// Evaluations of the likelihood in one fit. Each fit starts where the last one ended.
const MOST_EVALUATIONS: usize = 12;
const LBFGS_MEMORY: usize = 7;

/// A normal prior on the logarithm of one weight.
#[derive(Clone, Copy, Debug)]
pub(super) struct Belief {
    pub(super) mean: f64,
    pub(super) deviation: f64,
}

/// Improves `logarithms`, which are laid out as [`Kernel::from_logarithms`] expects.
pub(super) fn fit(
    logarithms: &mut Vec<f64>,
    beliefs: &[Belief],
    points: &[Point],
    targets: &[f64],
) {
    let problem = Problem {
        likelihood: Likelihood::new(beliefs, points, targets),
        visited: RefCell::default(),
    };
    if let Ok(search) = MoreThuenteLineSearch::new().with_c(1e-4, 0.95) {
        let executor = Executor::new(&problem, LBFGS::new(search, LBFGS_MEMORY));
        // However the solver ends, the best point that it visited is the answer.
        let _ = executor
            .configure(|state| {
                state
                    .param(logarithms.clone())
                    .max_iters(MOST_EVALUATIONS as u64)
            })
            .run();
    }
    if let Some(best) = problem
        .visited
        .into_inner()
        .into_iter()
        .min_by(|a, b| a.cost.total_cmp(&b.cost))
    {
        *logarithms = best.logarithms;
    }
}

#[derive(Clone)]
struct Evaluation {
    logarithms: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

/// Answers the solver's separate questions for cost and gradient from one evaluation.
struct Problem<'a> {
    likelihood: Likelihood<'a>,
    visited: RefCell<Vec<Evaluation>>,
}

impl Problem<'_> {
    fn at(&self, logarithms: &[f64]) -> Result<Evaluation, Error> {
        let mut visited = self.visited.borrow_mut();
        if let Some(known) = visited.iter().find(|known| known.logarithms == logarithms) {
            return Ok(known.clone());
        }
        let evaluation = (visited.len() < MOST_EVALUATIONS)
            .then(|| self.likelihood.at(logarithms))
            .flatten();
        visited.extend(evaluation.clone());
        evaluation.ok_or_else(|| Error::msg("the fit is over"))
    }
}

impl CostFunction for &Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, logarithms: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.at(logarithms)?.cost)
    }
}

impl Gradient for &Problem<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, logarithms: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.at(logarithms)?.gradient)
    }
}

/// The negative logarithm of the weights' posterior density, up to a constant and a factor.
///
/// What belongs to pairs of points is packed: the lower half of a matrix, column by column.
struct Likelihood<'a> {
    beliefs: &'a [Belief],
    targets: &'a [f64],
    /// Where each column is packed. It starts at the diagonal.
    columns: Vec<Range<usize>>,
    /// For each feature, the gap in each pair.
    gaps: Vec<Vec<f32>>,
    /// For each trend, the product in each pair.
    products: Vec<Vec<f32>>,
}

/// Combines the values of each pair of points, a point with itself included.
fn pack(
    points: &[Point],
    value: impl Fn(&Point) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> Vec<f32> {
    let values = points.iter().map(value).collect_vec();
    let mut packed = Vec::with_capacity(values.len() * (values.len() + 1) / 2);
    for (column, &own) in values.iter().enumerate() {
        packed.extend(values[column..].iter().map(|&other| combine(other, own)));
    }
    packed
}

impl<'a> Likelihood<'a> {
    fn new(beliefs: &'a [Belief], points: &[Point], targets: &'a [f64]) -> Self {
        let (features, trends) = points
            .first()
            .map_or((0, 0), |any| (any.features.len(), any.trends.len()));
        let columns = (1..=points.len()).rev().scan(0, |end, length| {
            *end += length;
            Some(*end - length..*end)
        });
        Self {
            beliefs,
            targets,
            columns: columns.collect(),
            gaps: (0..features)
                .map(|at| pack(points, |point| point.features[at], gap))
                .collect(),
            products: (0..trends)
                .map(|at| pack(points, |point| point.trends[at], |a, b| a * b))
                .collect(),
        }
    }

    fn covariances(&self, kernel: &Kernel, correlations: &[f32]) -> Mat<f64> {
        let mut matrix = Mat::zeros(self.columns.len(), self.columns.len());
        for (column, packed) in self.columns.iter().enumerate() {
            let entries = &mut matrix.col_as_slice_mut(column)[column..];
            for (weight, products) in izip!(&kernel.trend_weights, &self.products) {
                izip!(&mut *entries, &products[packed.clone()])
                    .for_each(|(entry, &product)| *entry += weight * f64::from(product));
            }
            izip!(&mut *entries, &correlations[packed.clone()]).for_each(
                |(entry, &correlation)| *entry += kernel.amplitude * f64::from(correlation),
            );
            entries[0] += kernel.noise;
        }
        matrix
    }

    /// The targets times the inverse, and the derivative of the cost by each packed entry of the matrix.
    fn solve(&self, inverse: &Mat<f64>) -> (Vec<f64>, Vec<f64>) {
        let lower = |column: usize| &inverse.col_as_slice(column)[column..];
        let mut solved = vec![0.0; self.targets.len()];
        for (column, target) in self.targets.iter().enumerate() {
            izip!(&mut solved[column..], lower(column))
                .for_each(|(sum, entry)| *sum += entry * target);
            let mirrored = izip!(&lower(column)[1..], &self.targets[column + 1..]);
            solved[column] =
                mirrored.fold(solved[column], |sum, (entry, target)| sum + entry * target);
        }
        let mut by_entry = Vec::with_capacity(self.columns.last().map_or(0, |last| last.end));
        for (column, (own, packed)) in izip!(&solved, &self.columns).enumerate() {
            by_entry.extend(
                izip!(lower(column), &solved[column..]).map(|(entry, other)| entry - other * own),
            );
            by_entry[packed.start] *= 0.5;
        }
        (solved, by_entry)
    }

    fn at(&self, logarithms: &[f64]) -> Option<Evaluation> {
        let count = self.targets.len();
        let kernel = Kernel::from_logarithms(logarithms, self.gaps.len());
        let mut squares = vec![0.0; count * (count + 1) / 2];
        for (&weight, gaps) in kernel.feature_weights.iter().zip(&self.gaps) {
            izip!(&mut squares, gaps).for_each(|(square, gap)| *square += weight as f32 * gap);
        }
        let (correlations, slopes): (Vec<f32>, Vec<f32>) = squares
            .iter()
            .map(|square| correlation(square.sqrt()))
            .unzip();
        let (inverse, half_log_determinant) = invert(self.covariances(&kernel, &correlations))?;
        let (solved, by_entry) = self.solve(&inverse);
        let mut cost = half_log_determinant
            + 0.5
                * izip!(&solved, self.targets)
                    .map(|(a, b)| a * b)
                    .sum::<f64>();

        let by_square = izip!(&by_entry, slopes)
            .map(|(entry, slope)| (entry * kernel.amplitude) as f32 * slope)
            .collect_vec();
        let by_factor_of = |packed: &Vec<f32>| {
            izip!(&by_entry, packed)
                .map(|(a, &b)| a * f64::from(b))
                .sum()
        };
        let by_noise: f64 = self
            .columns
            .iter()
            .map(|packed| by_entry[packed.start])
            .sum();
        let by_weight = (self
            .gaps
            .iter()
            .map(|gaps| f64::from(dot(gaps, &by_square))))
        .chain(
            self.products
                .iter()
                .chain([&correlations])
                .map(by_factor_of),
        )
        .chain([by_noise]);
        let mut gradient = Vec::new();
        for (by_weight, &logarithm, belief) in izip!(by_weight, logarithms, self.beliefs) {
            let surprise = (logarithm - belief.mean) / belief.deviation;
            cost += 0.5 * surprise * surprise;
            gradient.push(by_weight * libm::exp(logarithm) + surprise / belief.deviation);
        }
        // The solver's first step is as long as the gradient, which this keeps near 1.
        let factor = 1.0 / (count as f64).sqrt();
        gradient.iter_mut().for_each(|slope| *slope *= factor);
        cost.is_finite().then(|| Evaluation {
            logarithms: logarithms.to_vec(),
            cost: cost * factor,
            gradient,
        })
    }
}

/// The lower half of the inverse of a matrix given by its lower half, and half its determinant's logarithm.
fn invert(mut matrix: Mat<f64>) -> Option<(Mat<f64>, f64)> {
    let size = matrix.nrows();
    let mut buffer = MemBuffer::new(llt::inverse::inverse_scratch::<f64>(size, Par::Seq));
    let stack = MemStack::new(&mut buffer);
    llt::factor::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    let mut inverse = Mat::zeros(size, size);
    llt::inverse::inverse(inverse.as_mut(), matrix.as_ref(), Par::Seq, stack);
    Some((
        inverse,
        (0..size).map(|at| libm::log(matrix[(at, at)])).sum(),
    ))
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    faer::ColRef::from_slice(a).transpose() * faer::ColRef::from_slice(b)
}
