//! Moves along ranges, by shares of their scales.

use tunelab_search::Context;
use tunelab_space::Configuration;

use crate::blocks::axes::{Axes, Axis};

/// The ranges that have a value in a configuration.
pub(super) fn active_in<'a>(
    axes: &'a Axes,
    configuration: &'a Configuration,
) -> impl Iterator<Item = &'a Axis> {
    axes.iter()
        .filter(|axis| share_in(axis, configuration).is_some())
}

/// Where a configuration lies along an axis, from 0 to 1, if that is a range and has a value.
pub(super) fn share_in(axis: &Axis, configuration: &Configuration) -> Option<f64> {
    let step = axis.step_in(configuration);
    let is_range = axis.declared.range().is_some() && axis.is_ordered();
    (is_range && step >= axis.first_active).then(|| axis.share(step))
}

/// `centre` after some moves, if that is valid and new. A short range stays as it is for less than half a step.
pub(super) fn moved<'a>(
    centre: &Configuration,
    moves: impl IntoIterator<Item = (&'a Axis, f64)>,
    context: &Context,
) -> Option<Configuration> {
    let mut positions = centre.positions().to_vec();
    for (axis, share) in moves {
        if share != 0.0 && (axis.is_long() || share.abs() * axis.steps() as f64 >= 0.5) {
            positions[axis.parameter()] = axis.position(axis.moved(axis.step_in(centre), share));
        }
    }
    context
        .space()
        .settled(&positions)
        .filter(|moved| context.is_new(moved))
}
