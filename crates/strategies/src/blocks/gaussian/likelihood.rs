//! How probable a kernel's weights are, given some results, and the gradient of that.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::{Mat, Par};
use itertools::{Itertools, izip};

use super::kernel::{Kernel, Point, correlation, gap};

/// A normal prior on the logarithm of one weight.
#[derive(Clone, Copy, Debug)]
pub(super) struct Belief {
    pub(super) mean: f64,
    pub(super) deviation: f64,
}

/// The cost and its gradient at some logarithms of the weights.
#[derive(Clone)]
pub(super) struct Evaluation {
    pub(super) logarithms: Vec<f64>,
    pub(super) cost: f64,
    pub(super) gradient: Vec<f64>,
}

/// The negative logarithm of the weights' posterior density, up to a constant and a factor.
///
/// What belongs to pairs of points is packed: the lower half of a matrix, column by column.
pub(super) struct Likelihood<'a> {
    beliefs: &'a [Belief],
    /// For each output, the value at each point. Several count as much as one.
    targets: &'a [Vec<f64>],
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
    pub(super) fn new(beliefs: &'a [Belief], points: &[Point], targets: &'a [Vec<f64>]) -> Self {
        let features = points.first().map_or(0, |point| point.features.len());
        let trends = points.first().map_or(0, |point| point.trends.len());
        let mut columns = Vec::new();
        let mut start = 0;
        for length in (1..=points.len()).rev() {
            columns.push(start..start + length);
            start += length;
        }
        Self {
            beliefs,
            targets,
            columns,
            gaps: (0..features)
                .map(|at| pack(points, |point| point.features[at], gap))
                .collect(),
            products: (0..trends)
                .map(|at| pack(points, |point| point.trends[at], |a, b| a * b))
                .collect(),
        }
    }

    /// `None` where the weights give no finite cost.
    pub(super) fn at(&self, logarithms: &[f64]) -> Option<Evaluation> {
        let kernel = Kernel::from_logarithms(logarithms, self.gaps.len());
        let (correlations, slopes): (Vec<f32>, Vec<f32>) = self
            .squared_distances(&kernel)
            .iter()
            .map(|square| correlation(square.sqrt()))
            .map(|correlation| (correlation.value, correlation.slope))
            .unzip();
        let inverse = invert(self.covariances(&kernel, &correlations))?;
        let solved = self
            .targets
            .iter()
            .map(|own| solve(&inverse.lower, own))
            .collect_vec();
        let products = izip!(solved.iter().flatten(), self.targets.iter().flatten());
        let misfit = products.map(|(a, b)| a * b).sum::<f64>() / solved.len() as f64;
        let mut cost = inverse.half_log_determinant + 0.5 * misfit;

        let by_entry = self.derivatives_by_entry(&inverse.lower, &solved);
        let by_weight = self.derivatives_by_weight(&kernel, &by_entry, &correlations, &slopes);
        let mut gradient = Vec::new();
        for (by_weight, &logarithm, belief) in izip!(by_weight, logarithms, self.beliefs) {
            let surprise = (logarithm - belief.mean) / belief.deviation;
            cost += 0.5 * surprise * surprise;
            gradient.push(by_weight * libm::exp(logarithm) + surprise / belief.deviation);
        }
        if !cost.is_finite() {
            return None;
        }

        // The solver's first step is as long as the gradient, which this keeps near 1.
        let factor = 1.0 / (self.columns.len() as f64).sqrt();
        for slope in &mut gradient {
            *slope *= factor;
        }
        Some(Evaluation {
            logarithms: logarithms.to_vec(),
            cost: cost * factor,
            gradient,
        })
    }

    fn squared_distances(&self, kernel: &Kernel) -> Vec<f32> {
        let count = self.columns.len();
        let mut squares = vec![0.0; count * (count + 1) / 2];
        for (&weight, gaps) in kernel.feature_weights.iter().zip(&self.gaps) {
            for (square, gap) in izip!(&mut squares, gaps) {
                *square += weight as f32 * gap;
            }
        }
        squares
    }

    fn covariances(&self, kernel: &Kernel, correlations: &[f32]) -> Mat<f64> {
        let mut matrix = Mat::zeros(self.columns.len(), self.columns.len());
        for (column, packed) in self.columns.iter().enumerate() {
            let entries = &mut matrix.col_as_slice_mut(column)[column..];
            for (weight, products) in izip!(&kernel.trend_weights, &self.products) {
                for (entry, &product) in izip!(&mut *entries, &products[packed.clone()]) {
                    *entry += weight * f64::from(product);
                }
            }
            for (entry, &correlation) in izip!(&mut *entries, &correlations[packed.clone()]) {
                *entry += kernel.amplitude * f64::from(correlation);
            }
            entries[0] += kernel.noise;
        }
        matrix
    }

    /// The derivative of the cost by each packed entry of the covariance matrix.
    fn derivatives_by_entry(&self, inverse: &Mat<f64>, solved: &[Vec<f64>]) -> Vec<f64> {
        let mut by_entry = Vec::with_capacity(self.columns.last().map_or(0, |last| last.end));
        for (column, packed) in self.columns.iter().enumerate() {
            by_entry.extend_from_slice(from_diagonal(inverse, column));
            for output in solved {
                let own = output[column] / solved.len() as f64;
                for (entry, other) in izip!(&mut by_entry[packed.start..], &output[column..]) {
                    *entry -= other * own;
                }
            }
            by_entry[packed.start] *= 0.5;
        }
        by_entry
    }

    /// The derivative of the cost by each weight, in the order of [`Kernel::from_logarithms`].
    fn derivatives_by_weight(
        &self,
        kernel: &Kernel,
        by_entry: &[f64],
        correlations: &[f32],
        slopes: &[f32],
    ) -> Vec<f64> {
        let by_square = izip!(by_entry, slopes)
            .map(|(entry, slope)| (entry * kernel.amplitude) as f32 * slope)
            .collect_vec();
        let by_factor_of = |packed: &[f32]| -> f64 {
            izip!(by_entry, packed)
                .map(|(a, &b)| a * f64::from(b))
                .sum()
        };
        let mut by_weight = Vec::with_capacity(self.beliefs.len());
        for gaps in &self.gaps {
            by_weight.push(f64::from(dot(gaps, &by_square)));
        }
        for products in &self.products {
            by_weight.push(by_factor_of(products));
        }
        let by_amplitude = by_factor_of(correlations);
        let by_noise = self
            .columns
            .iter()
            .map(|packed| by_entry[packed.start])
            .sum();
        by_weight.push(by_amplitude);
        by_weight.push(by_noise);
        by_weight
    }
}

/// The targets times a symmetric matrix, which is given by its lower half.
fn solve(inverse: &Mat<f64>, targets: &[f64]) -> Vec<f64> {
    let mut solved = vec![0.0; targets.len()];
    for (column, target) in targets.iter().enumerate() {
        let entries = from_diagonal(inverse, column);
        for (sum, entry) in izip!(&mut solved[column..], entries) {
            *sum += entry * target;
        }
        // The column's entries also stand in the row that mirrors it.
        let mut sum = solved[column];
        for (entry, target) in izip!(&entries[1..], &targets[column + 1..]) {
            sum += entry * target;
        }
        solved[column] = sum;
    }
    solved
}

fn from_diagonal(matrix: &Mat<f64>, column: usize) -> &[f64] {
    &matrix.col_as_slice(column)[column..]
}

struct Inverse {
    /// The lower half of the inverse.
    lower: Mat<f64>,
    /// Of the matrix that was inverted.
    half_log_determinant: f64,
}

/// Inverts a symmetric matrix given by its lower half, if it is positive definite.
fn invert(mut matrix: Mat<f64>) -> Option<Inverse> {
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
    let mut lower = Mat::zeros(size, size);
    llt::inverse::inverse(lower.as_mut(), matrix.as_ref(), Par::Seq, stack);
    Some(Inverse {
        lower,
        half_log_determinant: (0..size).map(|at| libm::log(matrix[(at, at)])).sum(),
    })
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    faer::ColRef::from_slice(a).transpose() * faer::ColRef::from_slice(b)
}
