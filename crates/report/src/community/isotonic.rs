//! The least-squares curve that never rises.

#[derive(Clone, Copy)]
pub(super) struct WeightedPoint {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) weight: f64,
}

/// Neighbouring points that share one fitted value.
struct Plateau {
    first: f64,
    last: f64,
    sum: f64,
    weight: f64,
}

impl Plateau {
    fn mean(&self) -> f64 {
        self.sum / self.weight
    }
}

/// Fits points, sorted by `x` and then `y`, and reads the curve at the rising `grid`.
///
/// The curve is straight between fitted points and level beyond them. There must be a point.
pub(super) fn falling_curve(points: impl Iterator<Item = WeightedPoint>, grid: &[f64]) -> Vec<f64> {
    read_at(&fit(points), grid)
}

/// Pools each point with those before it for as long as the curve would rise.
fn fit(points: impl Iterator<Item = WeightedPoint>) -> Vec<Plateau> {
    let mut plateaus: Vec<Plateau> = Vec::new();
    for WeightedPoint { x, y, weight } in points {
        let mut plateau = Plateau {
            first: x,
            last: x,
            sum: y * weight,
            weight,
        };
        while let Some(earlier) =
            plateaus.pop_if(|earlier| earlier.sum * plateau.weight <= plateau.sum * earlier.weight)
        {
            plateau = Plateau {
                first: earlier.first,
                last: x,
                sum: earlier.sum + plateau.sum,
                weight: earlier.weight + plateau.weight,
            };
        }
        plateaus.push(plateau);
    }
    plateaus
}

fn read_at(plateaus: &[Plateau], grid: &[f64]) -> Vec<f64> {
    let mut begun = 0;
    let read = |&x: &f64| {
        begun += plateaus[begun..]
            .iter()
            .take_while(|plateau| plateau.first <= x)
            .count();
        let plateau = &plateaus[begun.saturating_sub(1)];
        match plateaus.get(begun) {
            Some(next) if x > plateau.last => {
                plateau.mean()
                    + (next.mean() - plateau.mean()) * (x - plateau.last)
                        / (next.first - plateau.last)
            }
            _ => plateau.mean(),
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
        let points = points.map(|(x, y, weight)| super::WeightedPoint { x, y, weight });
        let curve = super::falling_curve(points.into_iter(), &[0.0, 1.5, 2.5, 4.0, 9.0]);
        assert_eq!(curve, [9.0, 7.0, 5.0, 3.0, 1.0]);
    }
}
