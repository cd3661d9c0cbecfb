//! Keeps and ranks results.

use pyo3::prelude::*;
use tunelab::space;
use tunelab::strategies::blocks::{self, Visit};

use crate::context::{Context, Observation, require_same};
use crate::space::Space;
use crate::values::{Configurations, Dict};

/// The distinct results of a run in a space. A failure's loss is infinite here.
#[pyclass(module = "tunelab.blocks")]
pub(crate) struct History {
    pub(crate) history: blocks::History,
    pub(crate) space: space::Space,
}

type Pairs<'py> = Vec<(Dict<'py>, f64)>;

#[pymethods]
impl History {
    #[new]
    fn new(space: &Space) -> Self {
        Self {
            history: blocks::History::default(),
            space: space.0.clone(),
        }
    }

    /// Adds a result, unless it is a repeat.
    fn record(&mut self, observation: &Observation) -> PyResult<()> {
        require_same(&self.space, &observation.setup.space)?;
        self.history.record(&observation.seen);
        Ok(())
    }

    /// Each configuration with its loss, in the order told.
    #[getter]
    fn visits<'py>(&self, py: Python<'py>) -> PyResult<Pairs<'py>> {
        let visits = self.history.visits().iter();
        visits.map(|visit| self.pair(py, visit)).collect()
    }

    /// The same from the best down.
    #[getter]
    fn ranked<'py>(&self, py: Python<'py>) -> PyResult<Pairs<'py>> {
        let visits = self.history.ranked();
        visits.map(|visit| self.pair(py, visit)).collect()
    }

    /// The best configuration with its loss, unless all have failed.
    #[getter]
    fn best<'py>(&self, py: Python<'py>) -> PyResult<Option<(Dict<'py>, f64)>> {
        let best = self.history.best();
        best.map(|visit| self.pair(py, visit)).transpose()
    }

    /// At most `most` configurations with their normal scores, for a model to be fitted to.
    fn scored<'py>(
        &self,
        py: Python<'py>,
        most: usize,
        context: &mut Context,
    ) -> PyResult<Pairs<'py>> {
        let scored = self.history.scored(most, context.lent()?.generator());
        let pairs = scored.iter();
        pairs
            .map(|(at, score)| Ok((self.space.dict(py, at)?, *score)))
            .collect()
    }

    fn __len__(&self) -> usize {
        self.history.visits().len()
    }
}

impl History {
    fn pair<'py>(&self, py: Python<'py>, visit: &Visit) -> PyResult<(Dict<'py>, f64)> {
        Ok((self.space.dict(py, &visit.configuration)?, visit.loss))
    }
}

/// Replaces each loss by the standard normal quantile of its rank.
#[pyfunction]
pub(crate) fn normal_scores(losses: Vec<f64>) -> Vec<f64> {
    blocks::normal_scores(&losses)
}
