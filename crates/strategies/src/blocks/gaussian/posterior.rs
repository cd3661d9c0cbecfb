//! A Gaussian process that grows by one point at a time.

use faer::linalg::matmul::dot::inner_prod;
use faer::{ColRef, Conj, RowRef};
use itertools::{Itertools, izip};
use tunelab_space::Configuration;

use super::kernel::{Kernel, Point};

/// The Cholesky factor of the covariance between some points. It does not depend on their results.
#[derive(Default)]
pub(super) struct Posterior {
    pub(super) kernel: Kernel,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) configuration: Configuration,
    pub(super) point: Point,
    /// The factor's entries left of the diagonal.
    pub(super) entries: Vec<f64>,
    /// The same, in the precision of predictions.
    pub(super) single_entries: Vec<f32>,
    pub(super) diagonal: f64,
}

impl Posterior {
    pub(super) fn push(&mut self, configuration: Configuration, point: Point) {
        let entries = self.entries(&point);
        let unexplained = self.kernel.covariance(&point, &point) - dot(&entries, &entries);
        let diagonal = (unexplained.max(0.0) + self.kernel.noise).sqrt();
        self.rows.push(Row {
            configuration,
            point,
            single_entries: single(&entries),
            entries,
            diagonal,
        });
    }

    /// A point's whitened covariances with the rows.
    pub(super) fn entries(&self, point: &Point) -> Vec<f64> {
        let rows = self.rows.iter();
        self.whiten(rows.map(|row| self.kernel.covariance(&row.point, point)))
    }

    /// Solves with the factor for values at the first points, which makes them independent.
    pub(super) fn whiten(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut solved = Vec::with_capacity(self.rows.len());
        for (row, value) in izip!(&self.rows, values) {
            solved.push((value - dot(&row.entries, &solved)) / row.diagonal);
        }
        solved
    }

    /// The noise that is believed to be in each value that `whitened` stands for.
    pub(super) fn noise_in(&self, whitened: &[f64]) -> Vec<f64> {
        let mut solved = whitened.to_vec();
        for (number, row) in self.rows.iter().enumerate().rev() {
            solved[number] /= row.diagonal;
            let (earlier, own) = solved.split_at_mut(number);
            izip!(earlier, &row.entries).for_each(|(value, entry)| *value -= entry * own[0]);
        }
        solved
            .iter()
            .map(|weight| weight * self.kernel.noise)
            .collect()
    }

    /// Whitens a value for each point. Where there is none, it takes the one that the others
    /// predict.
    ///
    /// Those values make the whitened vector shortest, so it is what a projection leaves.
    pub(super) fn whiten_known(&self, values: &[Option<f64>]) -> Vec<f64> {
        let mut whitened = self.whiten(values.iter().map(|value| value.unwrap_or(0.0)));
        let Some(first) = values.iter().position(Option::is_none) else {
            return whitened;
        };
        let mut directions: Vec<Vec<f64>> = Vec::new();
        for unknown in values.iter().positions(Option::is_none) {
            let mut direction = Vec::new();
            for (row, number) in izip!(&self.rows[first..], first..) {
                let unit = f64::from(number == unknown);
                direction.push((unit - dot(&row.entries[first..], &direction)) / row.diagonal);
            }
            for earlier in &directions {
                remove_along(earlier, &mut direction);
            }
            remove_along(&direction, &mut whitened[first..]);
            directions.push(direction);
        }
        whitened
    }
}

impl Row {
    /// The value at this point that `whitened` stands for.
    pub(super) fn value(&self, whitened: &[f64]) -> f64 {
        let own = self.entries.len();
        dot(&self.entries, &whitened[..own]) + self.diagonal * whitened[own]
    }
}

pub(super) fn single(numbers: &[f64]) -> Vec<f32> {
    numbers.iter().map(|&number| number as f32).collect()
}

/// Takes from `vector` its part along `direction`.
fn remove_along(direction: &[f64], vector: &mut [f64]) {
    let share = dot(direction, vector) / dot(direction, direction);
    for (entry, along) in izip!(vector, direction) {
        *entry -= share * along;
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    inner_prod(
        RowRef::from_slice(a),
        Conj::No,
        ColRef::from_slice(b),
        Conj::No,
    )
}
