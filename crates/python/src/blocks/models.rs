//! Models that predict scores.

use pyo3::prelude::*;
use tunelab::space;
use tunelab::strategies::blocks::{self, Assumptions};

use super::axes::Axes;
use super::prediction::Prediction;
use super::trend::Trend;
use crate::context::Context;
use crate::errors::{Deferred, invalid};
use crate::prior::{Prior, shared};
use crate::space::Space;
use crate::values::Configurations;

/// Extremely randomised trees, grown on pairs of a configuration and its score.
#[pyclass(frozen, module = "tunelab.blocks")]
pub(crate) struct Forest {
    forest: blocks::Forest,
    space: space::Space,
}

#[pymethods]
impl Forest {
    #[new]
    #[pyo3(signature = (axes, scored, context, trees=10))]
    fn new(
        axes: &Axes,
        scored: Vec<(Bound<'_, PyAny>, f64)>,
        context: &mut Context,
        trees: usize,
    ) -> PyResult<Self> {
        let scored = axes.space.read_scored(scored)?;
        let generator = context.lent()?.generator();
        Ok(Self {
            forest: blocks::Forest::grow(&axes.axes, &scored, trees, generator),
            space: axes.space.clone(),
        })
    }

    /// The mean and the spread of the trees' answers.
    fn predict(&self, configuration: &Bound<'_, PyAny>) -> PyResult<Prediction> {
        Ok(Prediction(
            self.forest.predict(&self.space.read(configuration)?),
        ))
    }
}

/// The model of `bayesian` and `auto`. It expects scores of about unit variance.
#[pyclass(module = "tunelab.blocks")]
pub(crate) struct GaussianProcess {
    /// Absent once an optimiser has taken it.
    process: Option<blocks::GaussianProcess>,
    pub(crate) space: space::Space,
    pub(crate) raised: Deferred,
}

#[pymethods]
impl GaussianProcess {
    #[new]
    #[pyo3(signature = (space, *, powers_of_two=true, trends=Vec::new(), priors=Vec::new()))]
    fn new(
        space: &Space,
        powers_of_two: bool,
        trends: Vec<Py<Trend>>,
        priors: Vec<Py<Prior>>,
    ) -> PyResult<Self> {
        let raised = Deferred::default();
        let within = |trend: &Py<Trend>| trend.get().within(&space.0, &raised);
        let mut assumptions = Assumptions::default();
        assumptions.powers_of_two = powers_of_two;
        assumptions.trends = trends.iter().filter_map(within).collect();
        assumptions.priors = shared(&priors);
        let process = blocks::GaussianProcess::new(&space.0, assumptions);
        raised.raise()?;
        Ok(Self {
            process: Some(process),
            space: space.0.clone(),
            raised,
        })
    }

    /// Replaces the results by pairs of a configuration and its score. A few hundred are many.
    fn fit(&mut self, py: Python<'_>, scored: Vec<(Bound<'_, PyAny>, f64)>) -> PyResult<()> {
        let scored = self.space.read_scored(scored)?;
        let process = self.process.as_mut().ok_or_else(taken)?;
        py.detach(|| process.fit(&scored));
        self.raised.raise()
    }

    /// The belief about a configuration's score.
    fn predict(&self, configuration: &Bound<'_, PyAny>) -> PyResult<Prediction> {
        let process = self.process.as_ref().ok_or_else(taken)?;
        let prediction = process.predict(&self.space.read(configuration)?);
        self.raised.raise()?;
        Ok(Prediction(prediction))
    }
}

impl GaussianProcess {
    pub(crate) fn take(&mut self) -> PyResult<blocks::GaussianProcess> {
        self.process.take().ok_or_else(taken)
    }
}

fn taken() -> PyErr {
    invalid("this process now belongs to a `BayesianOptimiser`")
}
