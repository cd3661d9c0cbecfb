//! Predictions, and the acquisition functions that judge them.

use pyo3::prelude::*;
use tunelab::strategies::blocks::{self, acquisition};

/// A model's belief about a configuration's score. Lower scores are better.
#[pyclass(frozen, module = "tunelab.blocks")]
pub(crate) struct Prediction(pub(crate) blocks::Prediction);

#[pymethods]
impl Prediction {
    #[new]
    fn new(mean: f64, deviation: f64) -> Self {
        Self(blocks::Prediction::new(mean, deviation))
    }

    /// The expected score.
    #[getter]
    fn mean(&self) -> f64 {
        self.0.mean
    }

    /// Its standard deviation.
    #[getter]
    fn deviation(&self) -> f64 {
        self.0.deviation
    }

    fn __repr__(&self) -> String {
        format!("Prediction({}, {})", self.0.mean, self.0.deviation)
    }
}

/// How far the score is expected to fall below `best`.
#[pyfunction]
pub(crate) fn expected_improvement(prediction: &Prediction, best: f64) -> f64 {
    acquisition::expected_improvement(prediction.0, best)
}

/// The probability that the score is below `best`.
#[pyfunction]
pub(crate) fn probability_of_improvement(prediction: &Prediction, best: f64) -> f64 {
    acquisition::probability_of_improvement(prediction.0, best)
}

/// The score that lies `width` deviations below the mean, negated.
#[pyfunction]
pub(crate) fn confidence_bound(prediction: &Prediction, width: f64) -> f64 {
    acquisition::confidence_bound(prediction.0, width)
}
