//! What Python tells of a trial.

use itertools::Itertools;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use tunelab::records;
use tunelab::records::verdict::flag_means_right;
use tunelab::records::{Metrics, Status};
use tunelab::space::suggestion;

use crate::errors::invalid;
use crate::values::{Dict, wrong_type};

/// One result. `results` has `time`, as a number or a list of launches, any metrics, and perhaps a verdict.
#[pyclass(frozen)]
pub(crate) struct Measurement(pub(crate) records::Measurement);

#[pymethods]
impl Measurement {
    #[new]
    #[pyo3(signature = (results, status="ok", log="", cut_short=false, agrees=false, differs_in=Vec::new(), skips_work=false))]
    fn new(
        results: &Dict<'_>,
        status: &str,
        log: &str,
        cut_short: bool,
        agrees: bool,
        differs_in: Vec<String>,
        skips_work: bool,
    ) -> PyResult<Self> {
        let mut measurement = records::Measurement::failed(status_named(status)?, log);
        measurement.cut_short = cut_short;
        measurement.agrees = agrees;
        measurement.differs_in = differs_in;
        measurement.skips_work = skips_work;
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
            } else if let Some(true_is_right) =
                flag_means_right(name).filter(|_| name == "correct" || is_flag(&result))
            {
                if (number(name, &result)? != 0.0) != true_is_right {
                    measurement.status = Status::Incorrect;
                }
                // A requirement can read it too.
                if name != "correct" {
                    measurement.metrics.set(name, number(name, &result)?);
                }
            } else {
                measurement.metrics.set(name, number(name, &result)?);
            }
        }
        Ok(Self(measurement))
    }
}

/// Whether it is a `bool` of Python, or of NumPy or PyTorch.
fn is_flag(object: &Bound<'_, PyAny>) -> bool {
    let has_type = |kind: Bound<'_, PyAny>| kind.to_string().ends_with("bool");
    object.is_instance_of::<PyBool>() || object.getattr("dtype").is_ok_and(has_type)
}

/// The names of the flags among some results that are no known verdicts.
#[pyfunction]
pub(crate) fn unknown_flags(results: &Dict<'_>) -> Vec<String> {
    let flags = results.iter().filter(|(_, result)| is_flag(result));
    flags
        .map(|(name, _)| name.to_string())
        .filter(|name| flag_means_right(name).is_none())
        .collect()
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
