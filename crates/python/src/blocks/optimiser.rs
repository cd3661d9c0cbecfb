//! The search of `bayesian` and `auto`.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tunelab::space;
use tunelab::strategies::blocks::acquisition::expected_improvement;
use tunelab::strategies::blocks::{self};
use tunelab::strategies::{self, Strategy};

use super::models::GaussianProcess;
use super::prediction::Prediction;
use crate::context::{Context, Observation, require_same};
use crate::errors::{Deferred, StrategyError};
use crate::strategy::Proposal;
use crate::values::Configurations;

/// The search of `bayesian` and `auto`, for a strategy to pass its `ask` and `tell` on to.
///
/// It takes `process` over. The keywords are the options of those two, with `bayesian`'s defaults.
#[pyclass(module = "tunelab.blocks")]
pub(crate) struct BayesianOptimiser {
    optimiser: blocks::BayesianOptimiser,
    space: space::Space,
    /// Held only during `ask`, since the collector could not free a strategy that it refers to.
    acquisition: Arc<Mutex<Option<Py<PyAny>>>>,
    raised: Deferred,
}

#[pymethods]
impl BayesianOptimiser {
    #[new]
    #[pyo3(signature = (process, *, starts=1, candidates=512, patience=0, reach=0))]
    fn new(
        process: &mut GaussianProcess,
        starts: usize,
        candidates: usize,
        patience: usize,
        reach: usize,
    ) -> PyResult<Self> {
        let acquisition = Arc::<Mutex<Option<Py<PyAny>>>>::default();
        let (current, raised) = (acquisition.clone(), process.raised.clone());
        let merit = move |prediction, best| match &*current.lock() {
            Some(merit) => raised.number(|py| {
                merit
                    .bind(py)
                    .call1((Prediction(prediction), best))?
                    .extract()
            }),
            None => expected_improvement(prediction, best),
        };
        let optimiser = blocks::BayesianOptimiser::new(process.take()?)
            .with_acquisition(merit)
            .with_starts(starts)
            .with_candidates(candidates)
            .with_patience(patience)
            .with_reach(reach);
        Ok(Self {
            optimiser,
            space: process.space.clone(),
            acquisition,
            raised: process.raised.clone(),
        })
    }

    /// Proposes the candidate of greatest merit.
    ///
    /// `acquisition` takes a prediction and the best score. The default is expected improvement.
    #[pyo3(signature = (context, acquisition=None))]
    fn ask(
        &mut self,
        py: Python<'_>,
        context: &mut Context,
        acquisition: Option<Py<PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        let context = context.lent_for(&self.space)?;
        *self.acquisition.lock() = acquisition;
        let proposal = self.optimiser.ask(context);
        *self.acquisition.lock() = None;
        self.raised.raise()?;
        match proposal.map_err(failed)? {
            strategies::Proposal::Evaluate(chosen) => self.space.dict(py, &chosen)?.into_py_any(py),
            strategies::Proposal::Wait => Proposal::Wait.into_py_any(py),
            _ => Ok(py.None()),
        }
    }

    /// Takes in a result.
    fn tell(&mut self, observation: &Observation) -> PyResult<()> {
        require_same(&self.space, &observation.setup.space)?;
        self.optimiser.tell(&observation.seen).map_err(failed)?;
        self.raised.raise()
    }
}

fn failed(error: strategies::StrategyError) -> PyErr {
    StrategyError::new_err(error.to_string())
}
