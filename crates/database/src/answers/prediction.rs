//! Predicts the logarithm of a configuration's speed at any size, by kriging with a linear variogram.
//!
//! That is a Gaussian process over the logarithms of the extents that needs no length scale. Fitting uses floating point.
//! Predicting uses integers only, so that `c_header/lookup.h` gives the very same answers without `libm`.

use itertools::{Itertools, izip};

/// What a logarithm is multiplied by to make an integer.
const UNIT: f64 = (1 << 24) as f64;
/// A measurement's noise, as the distance at which speeds differ as much: that of a factor of about 2 in one extent.
const NUGGET: f64 = 96.0;
/// How slow a hopeless configuration is says nothing of the sizes at which it is good.
const WORST_SLOWDOWN: f64 = 5.0;

/// About sixteen times the binary logarithm.
fn scale(extent: u64) -> i64 {
    let extent = extent.max(1);
    let sixteenths = (extent << extent.leading_zeros()) >> 59 & 15;
    i64::from(extent.ilog2()) * 16 + sixteenths as i64
}

/// How far apart two sizes are by their ratios: that of each extent, and that of the whole.
pub(crate) fn distance(one: &[u64], other: &[u64]) -> i64 {
    let steps = izip!(one, other).map(|(one, other)| scale(*one) - scale(*other));
    let (squares, sum) = steps.fold((0, 0), |(squares, sum), step| {
        (squares + step * step, sum + step)
    });
    i64::isqrt(16 * (squares + sum * sum))
}

/// The prediction at a size is `base`, less each slope times the distance from its measured size.
#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub(crate) base: i64,
    pub(crate) slopes: Vec<i64>,
}

impl Curve {
    pub(super) fn at(&self, distances: &[i64]) -> i64 {
        self.base
            - izip!(&self.slopes, distances)
                .map(|(slope, distance)| slope * distance)
                .sum::<i64>()
    }
}

/// Fits curves through some sizes.
pub(super) struct Kriging {
    /// The covariance is this less the distance.
    sill: f64,
    /// The rows of its Cholesky factor, up to the diagonal.
    factor: Vec<Vec<f64>>,
}

impl Kriging {
    pub(super) fn new(sizes: &[&[u64]]) -> Self {
        let pairs = sizes.iter().tuple_combinations();
        let sill = 4.0
            * pairs
                .map(|(one, other)| distance(one, other))
                .max()
                .unwrap_or(0) as f64;
        let mut kriging = Self {
            sill,
            factor: Vec::new(),
        };
        for size in sizes {
            let mut row = kriging.forward(
                sizes
                    .iter()
                    .map(|other| sill - distance(size, other) as f64),
            );
            let unexplained = sill - row.iter().map(|entry| entry * entry).sum::<f64>();
            row.push((unexplained.max(0.0) + NUGGET).sqrt());
            kriging.factor.push(row);
        }
        kriging
    }

    /// The curve of a configuration with these slowdowns at the sizes.
    pub(super) fn fit(&self, slowdowns: impl Iterator<Item = f64>) -> Curve {
        let speeds = slowdowns
            .map(|slowdown| -UNIT * libm::log(slowdown.min(WORST_SLOWDOWN)))
            .collect_vec();
        let mean = speeds.iter().sum::<f64>() / speeds.len() as f64;
        let mut slopes = self.forward(speeds.iter().map(|speed| speed - mean));
        for (place, row) in self.factor.iter().enumerate().rev() {
            slopes[place] /= row[place];
            let (earlier, own) = slopes.split_at_mut(place);
            izip!(earlier, row).for_each(|(slope, entry)| *slope -= entry * own[0]);
        }
        Curve {
            base: (mean + self.sill * slopes.iter().sum::<f64>()).round() as i64,
            slopes: slopes.iter().map(|slope| slope.round() as i64).collect(),
        }
    }

    fn forward(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut solved = Vec::new();
        for (row, value) in izip!(&self.factor, values) {
            let known: f64 = izip!(row, &solved)
                .map(|(entry, earlier)| entry * earlier)
                .sum();
            solved.push((value - known) / row[solved.len()]);
        }
        solved
    }
}
