//! How likely a draw is to take each edge.

use itertools::Itertools;

use super::layer::Layer;
use crate::parameter::Parameter;
use crate::value::Value;

/// Numbers in proportion to how often each position is drawn, unless all are alike.
pub(super) fn chances(parameter: &Parameter) -> Option<Vec<f64>> {
    let values = parameter.active_values();
    // Reals on a logarithmic scale lie at equal ratios already.
    let is_stretched = parameter
        .range()
        .is_some_and(|it| it.is_log() && it.is_whole());
    let is_balanced = parameter.is_long() && parameter.inactive_position().is_some();
    let mut chances = match (is_stretched, is_balanced) {
        (true, _) => logarithmic_widths(values)?,
        (false, true) => vec![1.0; values.len()],
        (false, false) => return None,
    };
    let total: f64 = chances.iter().sum();
    if is_balanced {
        chances.push(total);
    } else if parameter.inactive_position().is_some() {
        chances.push(total / values.len() as f64);
    }
    Some(chances)
}

/// Each of some ascending integers owns what lies nearer to it than to another.
fn logarithmic_widths(integers: &[Value]) -> Option<Vec<f64>> {
    let numbers = integers.iter().filter_map(Value::as_float).collect_vec();
    let middles = numbers.iter().tuple_windows().map(|(a, b)| (a + b) / 2.0);
    let borders = std::iter::once(numbers.first()? - 0.5)
        .chain(middles)
        .chain([numbers.last()? + 0.5]);
    // Beyond 2⁵³ two borders can be the same float.
    let width = |(low, high): (f64, f64)| libm::log1p((high - low) / low).max(f64::EPSILON);
    Some(borders.tuple_windows().map(width).collect())
}

/// For each level and edge, the share of its node's draws that take it or an earlier edge.
///
/// `chances` has those of each parameter's positions, unless they are all alike.
pub(super) fn shares(layers: &[Layer], chances: &[Option<Vec<f64>>]) -> Vec<Vec<f64>> {
    let mut shares = Vec::new();
    // Floats in proportion to the counts within each layer, which never overflow.
    let mut weights = vec![1.0];
    for layer in layers.iter().rev() {
        let chances = chances.get(layer.parameter).and_then(Option::as_ref);
        let mut cumulative = Vec::with_capacity(layer.edges.len());
        let mut totals = Vec::new();
        for node in layer.nodes() {
            let mut total = 0.0;
            for edge in layer.edges(node) {
                let chance = chances.map_or(1.0, |chances| chances[edge.position as usize]);
                total += chance * weights[edge.child as usize];
                cumulative.push(total);
            }
            for share in &mut cumulative[layer.span(node)] {
                *share /= total;
            }
            totals.push(total);
        }
        let largest = totals.iter().copied().fold(0.0, f64::max);
        weights = totals.iter().map(|total| total / largest).collect();
        shares.push(cumulative);
    }
    shares.reverse();
    shares
}
