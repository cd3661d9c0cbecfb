//! The monotone cubic through points that never rise (Fritsch and Butland), with SciPy's end slopes.

use itertools::Itertools;

/// The curve at `x`, which lies among at least two `points` with rising first coordinates.
pub(super) fn pchip(points: &[(f64, f64)]) -> impl Fn(f64) -> f64 {
    let spans = points
        .iter()
        .tuple_windows()
        .map(|(a, b)| (b.0 - a.0, (b.1 - a.1) / (b.0 - a.0)))
        .collect_vec();
    let inner = spans
        .iter()
        .tuple_windows()
        .map(|(&(before, early), &(after, late))| {
            let (early_weight, late_weight) = (2.0 * after + before, after + 2.0 * before);
            if early * late > 0.0 {
                (early_weight + late_weight) / (early_weight / early + late_weight / late)
            } else {
                0.0
            }
        });
    let end = |(width, slope): (f64, f64), next: Option<&(f64, f64)>| {
        next.map_or(slope, |(next_width, next_slope)| {
            (((2.0 * width + next_width) * slope - width * next_slope) / (width + next_width))
                .min(0.0)
        })
    };
    let (first, last) = (
        end(spans[0], spans.get(1)),
        end(spans[spans.len() - 1], spans.iter().nth_back(1)),
    );
    let slopes = [first].into_iter().chain(inner).chain([last]).collect_vec();
    move |x| {
        let index = points
            .partition_point(|point| point.0 <= x)
            .clamp(1, spans.len())
            - 1;
        let ((start, value), (width, mean)) = (points[index], spans[index]);
        let (part, early, late) = ((x - start) / width, slopes[index], slopes[index + 1]);
        value
            + (x - start)
                * (early
                    + part * (3.0 * mean - 2.0 * early - late + part * (early + late - 2.0 * mean)))
    }
}
