//! The least-squares curve that never rises.

/// Neighbouring points that share one fitted value.
struct Pool {
    first: f64,
    last: f64,
    sum: f64,
    weight: f64,
}

impl Pool {
    fn mean(&self) -> f64 {
        self.sum / self.weight
    }
}

/// Fits weighted points `(x, y, weight)`, sorted by `x` and then `y`, and reads the curve at the rising `grid`.
///
/// The curve is straight between fitted points and level beyond them. There must be a point.
pub(super) fn falling_curve(
    points: impl Iterator<Item = (f64, f64, f64)>,
    grid: &[f64],
) -> Vec<f64> {
    let mut pools: Vec<Pool> = Vec::new();
    for (x, y, weight) in points {
        let mut pool = Pool {
            first: x,
            last: x,
            sum: y * weight,
            weight,
        };
        while let Some(earlier) =
            pools.pop_if(|earlier| earlier.sum * pool.weight <= pool.sum * earlier.weight)
        {
            pool = Pool {
                first: earlier.first,
                last: x,
                sum: earlier.sum + pool.sum,
                weight: earlier.weight + pool.weight,
            };
        }
        pools.push(pool);
    }
    let mut begun = 0;
    let read = |&x: &f64| {
        begun += pools[begun..]
            .iter()
            .take_while(|pool| pool.first <= x)
            .count();
        let pool = &pools[begun.saturating_sub(1)];
        match pools.get(begun) {
            Some(next) if x > pool.last => {
                pool.mean()
                    + (next.mean() - pool.mean()) * (x - pool.last) / (next.first - pool.last)
            }
            _ => pool.mean(),
        }
    };
    grid.iter().map(read).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn rising_neighbours_are_pooled_by_their_weights() {
        let points = [
            (1.0, 9.0, 1.0),
            (2.0, 2.0, 1.0),
            (3.0, 6.0, 3.0),
            (5.0, 0.0, 1.0),
            (5.0, 2.0, 1.0),
        ];
        let curve = super::falling_curve(points.into_iter(), &[0.0, 1.5, 2.5, 4.0, 9.0]);
        assert_eq!(curve, [9.0, 7.0, 5.0, 3.0, 1.0]);
    }
}
