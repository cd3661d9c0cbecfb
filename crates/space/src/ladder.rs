//! Chooses a few of a long parameter's values, so that a step costs what it does in a short list.

use std::borrow::Cow;

use itertools::Itertools;

use crate::diagram::layer::Edge;
use crate::parameter::Parameter;
use crate::value::Value;

/// All `edges` of a list. Of a long parameter's, those that lie 1, 2, 4, … places from `own`, the
/// ends, and those at its landmarks.
pub(crate) fn rungs<'a>(parameter: &Parameter, edges: &'a [Edge], own: u32) -> Cow<'a, [Edge]> {
    if !parameter.is_long() {
        return edges.into();
    }
    let place_of = |position: u32| edges.partition_point(|edge| edge.position < position);
    let centre = place_of(own);
    // The last value can be the inactive one.
    let last = edges.len().saturating_sub(1);
    let mut places = vec![0, centre, last.saturating_sub(1), last];
    for exponent in 0..=edges.len().max(1).ilog2() {
        places.push(centre + (1 << exponent));
        places.extend(centre.checked_sub(1 << exponent));
    }
    places.extend(landmarks(parameter, own).into_iter().map(place_of));
    let distinct = places.into_iter().sorted_unstable().dedup();
    distinct.filter_map(|at| edges.get(at).copied()).collect()
}

/// Of an order its swaps, and of an integer its half, its double and the powers of two.
fn landmarks(parameter: &Parameter, own: u32) -> Vec<u32> {
    if let Some(orders) = parameter.orders() {
        return orders.swaps(own);
    }
    let Some(number) = parameter.values().get(own as usize).and_then(Value::as_int) else {
        return Vec::new();
    };
    let powers = (0..63).map(|exponent| 1 << exponent);
    powers
        .chain([number / 2, number.saturating_mul(2)])
        .filter_map(|landmark| parameter.position(&Value::Int(landmark)))
        .collect()
}
