//! `tunelab.Setup`.

use std::sync::Arc;

use pyo3::prelude::*;
use pythonize::pythonize;
use tunelab::strategies;

use crate::prior::Prior;
use crate::space::Space;
use crate::values::{Configurations, Dict, dict_of};

/// What one run is given before it starts. What is not known of the problem is empty.
#[pyclass(frozen, module = "tunelab")]
pub(crate) struct Setup(pub(crate) Arc<strategies::Setup>);

#[pymethods]
impl Setup {
    /// The space to search.
    #[getter]
    fn space(&self) -> Space {
        self.0.space.clone().into()
    }

    /// The run's seed. All of a strategy's randomness must come from it, or from the context.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed
    }

    /// The budget of evaluations, if there is one.
    #[getter]
    fn evaluations(&self) -> Option<usize> {
        self.0.budget.evaluations
    }

    /// The budget of seconds, if there is one.
    #[getter]
    fn seconds(&self) -> Option<f64> {
        self.0.budget.seconds
    }

    /// How many objectives there are.
    #[getter]
    fn objectives(&self) -> usize {
        self.0.objective.goals().len()
    }

    /// The most evaluations pending at once.
    #[getter]
    fn in_flight(&self) -> usize {
        self.0.in_flight
    }

    /// Measurements from elsewhere.
    #[getter]
    fn priors(&self) -> Vec<Prior> {
        self.0.priors.iter().cloned().map(Prior).collect()
    }

    /// The budget of launches, if there is one.
    #[getter]
    fn launches(&self) -> Option<usize> {
        self.0.budget.launches
    }

    /// Whether the problem serves `launches` and `compile_only`, and its `plain_launches` at most.
    #[getter]
    fn offers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.offers)?)
    }

    /// On a problem with many sizes, the weight of each of `sizes`.
    #[getter]
    fn weights(&self) -> Vec<f64> {
        self.0.sizes.iter().filter_map(|size| size.weight).collect()
    }

    /// The sizes that a request can name. Without `weights` they are cheaper than the problem's own, and are not scored.
    #[getter]
    fn sizes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        self.0
            .sizes
            .iter()
            .map(|size| dict_of(py, &size.values))
            .collect()
    }

    /// Whether the caller settles which of the best results wins, so that noise among them is not the strategy's concern.
    #[getter]
    fn settles_noise(&self) -> bool {
        self.0.settles_noise
    }

    /// The problem's name.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// The device's `name`, `vendor`, `type`, `architecture`, `driver` and `backend`.
    #[getter]
    fn device<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.device)?)
    }

    /// The device's `local_memory`, `work_group_size` and `work_item_sizes`.
    #[getter]
    fn limits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.limits)?)
    }

    /// The kernel's constants, among which is its own size.
    #[getter]
    fn constants<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dict_of(py, &self.0.constants)
    }

    /// The configuration that the kernel has without tuning, if that is known.
    #[getter]
    fn default<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        self.0.space.dict_if_any(py, self.0.default.clone())
    }

    /// The space's constraints, as expressions of parameters and constants.
    #[getter]
    fn constraints(&self) -> Vec<String> {
        self.0.constraints.clone()
    }

    /// The kernel's source, without the files that it includes.
    #[getter]
    fn source(&self) -> &str {
        &self.0.source
    }
}
