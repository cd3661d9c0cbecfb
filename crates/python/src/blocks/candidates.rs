//! Finds configurations for a model to judge.

use pyo3::prelude::*;
use tunelab::space::Configuration;
use tunelab::strategies::blocks::candidates;

use super::axes::Axes;
use super::history::History;
use crate::context::{Context, require_same};
use crate::errors::Deferred;
use crate::space::Space;
use crate::values::{Configurations, Dict};

/// Up to `count` uniform draws, or the whole of a space that is no larger.
#[pyfunction]
pub(crate) fn drawn_candidates<'py>(
    py: Python<'py>,
    count: usize,
    context: &mut Context,
) -> PyResult<Vec<Dict<'py>>> {
    let context = context.lent()?;
    let drawn = candidates::drawn(count, context);
    context.space().dicts(py, &drawn)
}

/// The configurations that differ from `centre` in one parameter, or 128 of them at random.
#[pyfunction]
pub(crate) fn candidates_around<'py>(
    axes: &Axes,
    centre: &Bound<'py, PyAny>,
    context: &mut Context,
) -> PyResult<Vec<Dict<'py>>> {
    let context = context.lent_for(&axes.space)?;
    let found = candidates::around(&axes.axes, &axes.space.read(centre)?, context);
    axes.space.dicts(centre.py(), &found)
}

/// The `count` configurations that differ from `centre` in the fewest parameters.
#[pyfunction]
pub(crate) fn closest_candidates<'py>(
    count: usize,
    centre: &Bound<'py, PyAny>,
    space: &Space,
) -> PyResult<Vec<Dict<'py>>> {
    let found = candidates::closest(count, &space.0.read(centre)?, &space.0);
    space.0.dicts(centre.py(), &found)
}

/// The new configuration of greatest `merit` that a short search finds, or None if none is left.
///
/// It judges `draws` random ones and the neighbours of the best results, and climbs from there.
#[pyfunction]
pub(crate) fn best_candidate<'py>(
    axes: &Axes,
    history: &History,
    draws: usize,
    context: &mut Context,
    merit: &Bound<'py, PyAny>,
) -> PyResult<Option<Dict<'py>>> {
    require_same(&axes.space, &history.space)?;
    let context = context.lent_for(&axes.space)?;
    let raised = Deferred::default();
    let judge = |candidate: &Configuration| {
        raised.number(|py| merit.call1((axes.space.dict(py, candidate)?,))?.extract())
    };
    let best = candidates::best(&axes.axes, &history.history, draws, context, judge);
    raised.raise()?;
    axes.space.dict_if_any(merit.py(), best)
}
