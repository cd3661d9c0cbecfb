//! What a strategy's class is given.

use std::sync::Arc;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tunelab::strategies::rand::RngExt;
use tunelab::{space, strategies};

use crate::errors::invalid;
use crate::measurement::dict_of_metrics;

use crate::space::Space;
use crate::values::{Configurations, Dict, dict_of};

/// The result of one evaluation, as a strategy sees it.
#[pyclass(frozen, module = "tunelab")]
pub(crate) struct Observation {
    pub(crate) seen: strategies::Observation,
    pub(crate) setup: Arc<strategies::Setup>,
}

#[pymethods]
impl Observation {
    /// What was evaluated.
    #[getter]
    fn configuration<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        self.setup.space.dict(py, &self.seen.configuration)
    }

    /// How the evaluation ended, such as `ok` or `compile`.
    #[getter]
    fn status(&self) -> String {
        self.seen.status.to_string()
    }

    /// The objective as a number to minimise, which can have any sign. It is None for a failure.
    #[getter]
    fn loss(&self) -> Option<f64> {
        self.seen.loss
    }

    /// The loss of each objective. It is empty for a failure.
    #[getter]
    fn losses(&self) -> Vec<f64> {
        self.seen.losses.clone()
    }

    /// The seconds that the evaluation took.
    #[getter]
    fn cost_s(&self) -> f64 {
        self.seen.cost_s
    }

    /// Every named result, `time` included.
    #[getter]
    fn metrics<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dict_of_metrics(py, &self.seen.metrics)
    }

    /// Whether it has been told before, and is repeated because it was proposed again.
    #[getter]
    fn is_repeat(&self) -> bool {
        self.seen.is_repeat
    }

    /// The time of each launch of this request in milliseconds, where those are known.
    #[getter]
    fn samples(&self) -> Vec<f64> {
        self.seen.samples.clone()
    }

    /// The timed launches of this request.
    #[getter]
    fn launches(&self) -> usize {
        self.seen.launches
    }

    /// The one of `setup.sizes` that it was measured at, or None for the problem's own.
    #[getter]
    fn size<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        self.seen
            .size
            .map(|size| dict_of(py, &self.setup.sizes[size].values))
            .transpose()
    }

    /// On a problem with many sizes, the loss at each of `setup.sizes`, or None where it fails.
    #[getter]
    fn size_losses(&self) -> Vec<Option<f64>> {
        self.seen.size_losses.clone()
    }

    /// Whether it was only compiled. It then has no `loss`, and the compiler's facts are in `metrics`.
    #[getter]
    fn compile_only(&self) -> bool {
        self.seen.compile_only
    }

    /// The mean `loss` over all launches of this configuration at this size so far.
    #[getter]
    fn mean_loss(&self) -> Option<f64> {
        self.seen.mean_loss
    }

    /// How many those are.
    #[getter]
    fn total_launches(&self) -> usize {
        self.seen.total_launches
    }

    /// The run's seconds when it came.
    #[getter]
    fn elapsed_s(&self) -> f64 {
        self.seen.elapsed_s
    }
}

/// The state of a run. It can be used only until the `ask` that got it returns.
#[pyclass(module = "tunelab")]
pub(crate) struct Context(
    pub(crate) Option<strategies::Context>,
    pub(crate) Arc<strategies::Setup>,
);

impl Context {
    pub(crate) fn lent(&mut self) -> PyResult<&mut strategies::Context> {
        let cause = "a context cannot be used after the `ask` that got it has returned";
        self.0
            .as_mut()
            .ok_or_else(|| PyRuntimeError::new_err(cause))
    }

    pub(crate) fn lent_for(&mut self, space: &space::Space) -> PyResult<&mut strategies::Context> {
        let context = self.lent()?;
        require_same(space, context.space())?;
        Ok(context)
    }
}

/// Configurations are positions, which mean nothing in another space.
pub(crate) fn require_same(one: &space::Space, other: &space::Space) -> PyResult<()> {
    if std::ptr::eq(one.parameters(), other.parameters()) {
        return Ok(());
    }
    Err(invalid(
        "this block was made for another space than `setup.space`",
    ))
}

#[pymethods]
impl Context {
    /// The space being searched.
    #[getter]
    fn space(&mut self) -> PyResult<Space> {
        Ok(self.lent()?.space().clone().into())
    }

    /// The configurations being evaluated, oldest first.
    #[getter]
    fn pending<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        let context = self.lent()?;
        context.space().dicts(py, context.pending())
    }

    /// How many distinct configurations are evaluated or pending.
    #[getter]
    fn evaluations(&mut self) -> PyResult<usize> {
        Ok(self.lent()?.evaluations())
    }

    /// Whether the budget and the space have room for a new configuration.
    #[getter]
    fn has_evaluations_left(&mut self) -> PyResult<bool> {
        Ok(self.lent()?.has_evaluations_left())
    }

    /// The timed launches that have been told, and the most that pending requests can take.
    #[getter]
    fn launches(&mut self) -> PyResult<usize> {
        Ok(self.lent()?.launches())
    }

    /// The run's seconds when the latest result came.
    #[getter]
    fn elapsed_s(&mut self) -> PyResult<f64> {
        Ok(self.lent()?.elapsed_s())
    }

    /// How much of the budget is spent, from 0 to 1.
    #[getter]
    fn progress(&mut self) -> PyResult<f64> {
        Ok(self.lent()?.progress())
    }

    /// A uniform number from 0 up to 1, from the run's generator.
    fn random(&mut self) -> PyResult<f64> {
        Ok(self.lent()?.generator().random())
    }

    /// Draws a configuration that is neither evaluated nor pending. It is None if none is left.
    fn sample_new<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        let context = self.lent()?;
        let drawn = context.sample_new();
        context.space().dict_if_any(py, drawn)
    }

    /// Whether a configuration is neither evaluated nor pending.
    fn is_new(&mut self, configuration: &Bound<'_, PyAny>) -> PyResult<bool> {
        let context = self.lent()?;
        Ok(context.is_new(&context.space().read(configuration)?))
    }

    /// The result of a configuration at the problem's own size, pooled over all its launches, if it has one.
    fn observation(&mut self, configuration: &Bound<'_, PyAny>) -> PyResult<Option<Observation>> {
        let setup = self.1.clone();
        let context = self.lent()?;
        let found = context.observation(&context.space().read(configuration)?);
        Ok(found.map(|seen| Observation {
            seen: seen.clone(),
            setup,
        }))
    }
}
