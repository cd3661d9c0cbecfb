//! The monotone cubic through points that never rise (Fritsch and Butland), with SciPy's end slopes.

use itertools::Itertools;

/// The stretch between two neighbouring points.
#[derive(Clone, Copy)]
struct Secant {
    width: f64,
    slope: f64,
}

/// The curve at `x`, which lies among at least two `points` with rising first coordinates.
pub(super) fn pchip(points: &[(f64, f64)]) -> impl Fn(f64) -> f64 {
    let secants = points
        .iter()
        .tuple_windows()
        .map(|((x, y), (next_x, next_y))| Secant {
            width: next_x - x,
            slope: (next_y - y) / (next_x - x),
        })
        .collect_vec();
    let mut slopes = vec![end_slope(secants[0], secants.get(1))];
    for (&before, &after) in secants.iter().tuple_windows() {
        slopes.push(inner_slope(before, after));
    }
    slopes.push(end_slope(
        secants[secants.len() - 1],
        secants.iter().nth_back(1),
    ));
    move |x| {
        let passed = points.partition_point(|&(start, _)| start <= x);
        let index = passed.clamp(1, secants.len()) - 1;
        let (start, value) = points[index];
        let secant = secants[index];
        let part = (x - start) / secant.width;
        let early = slopes[index];
        let late = slopes[index + 1];
        let quadratic = 3.0 * secant.slope - 2.0 * early - late;
        let cubic = early + late - 2.0 * secant.slope;
        value + (x - start) * (early + part * (quadratic + part * cubic))
    }
}

/// A weighted harmonic mean of the slopes on both sides, or level if one of them is.
fn inner_slope(before: Secant, after: Secant) -> f64 {
    let early_weight = 2.0 * after.width + before.width;
    let late_weight = after.width + 2.0 * before.width;
    if before.slope * after.slope > 0.0 {
        (early_weight + late_weight) / (early_weight / before.slope + late_weight / after.slope)
    } else {
        0.0
    }
}

fn end_slope(end: Secant, neighbour: Option<&Secant>) -> f64 {
    let Some(neighbour) = neighbour else {
        return end.slope;
    };
    let weighted = (2.0 * end.width + neighbour.width) * end.slope - end.width * neighbour.slope;
    (weighted / (end.width + neighbour.width)).min(0.0)
}
