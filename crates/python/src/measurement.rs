//! What Python tells of a trial.

use itertools::Itertools;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tunelab::records::{self, Metrics, Status};
use tunelab::space::suggestion;

use crate::errors::invalid;
use crate::values::{Dict, wrong_type};

/// One result. `results` has `time`, as a number or a list of launches, any metrics, and perhaps `correct`.
#[pyclass(frozen)]
pub(crate) struct Measurement(pub(crate) records::Measurement);

#[pymethods]
impl Measurement {
    #[new]
    #[pyo3(signature = (results, status="ok", log="", cut_short=false))]
    fn new(results: &Dict<'_>, status: &str, log: &str, cut_short: bool) -> PyResult<Self> {
        let mut measurement = records::Measurement::failed(status_named(status)?, log);
        measurement.cut_short = cut_short;
        for (name, result) in results {
            let name: &str = name.extract()?;
            if name == "time" && result.len().is_ok() {
                let launches = result.try_iter()?.map(|launch| number(name, &launch?));
                measurement.samples = launches.try_collect()?;
                let mut launches = measurement.samples.iter().copied();
                let impossible = launches.find(|launch| !launch.is_finite() || *launch <= 0.0);
                measurement.time = impossible.or(records::median(measurement.samples.clone()));
            } else if name == "time" {
                measurement.time = Some(number(name, &result)?);
            } else if name == "correct" {
                if number(name, &result)? == 0.0 {
                    measurement.status = Status::Incorrect;
                }
            } else {
                measurement.metrics.set(name, number(name, &result)?);
            }
        }
        Ok(Self(measurement))
    }
}

fn status_named(word: &str) -> PyResult<Status> {
    let found = Status::ALL.iter().find(|status| status.to_string() == word);
    found.copied().ok_or_else(|| {
        let known = Status::ALL.iter().map(Status::to_string).collect_vec();
        let hint = suggestion(word, known.iter().map(String::as_str));
        invalid(format!("`status` cannot be `{word}`{hint}"))
    })
}

fn number(name: &str, object: &Bound<'_, PyAny>) -> PyResult<f64> {
    let refuse = |_| wrong_type(&format!("`{name}`"), "a number", object);
    object.extract().map_err(refuse)
}

pub(crate) fn dict_of_metrics<'py>(py: Python<'py>, metrics: &Metrics) -> PyResult<Dict<'py>> {
    let dict = PyDict::new(py);
    for (name, value) in metrics.iter() {
        dict.set_item(name, value)?;
    }
    Ok(dict)
}
