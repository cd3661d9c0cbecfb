//! A tuning database, read once.

use std::path::PathBuf;

use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use serde_json::json;
use tunelab::database::Query;
use tunelab::space::Limits;
use tunelab::tasks::database::look_up;

use crate::caller::perform_at_once;
use crate::errors::of_task;

/// What `tunelab.Database` looks up in.
#[pyclass(frozen, module = "tunelab._native")]
pub(crate) struct Database {
    held: tunelab::database::Database,
    path: PathBuf,
}

#[pymethods]
impl Database {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let held = py.detach(|| tunelab::database::Database::read(&path));
        Ok(Self {
            held: held.map_err(|error| of_task(error.into()))?,
            path,
        })
    }

    /// The fields of an `Answer`. `limits` are those on local memory and on a work-group's size.
    fn query<'py>(
        &self,
        caller: &Bound<'py, PyAny>,
        kernel: &str,
        precision: &str,
        size: Vec<u64>,
        described: &Bound<'py, PyAny>,
        limits: (Option<u64>, Option<u64>),
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut query = Query::new(kernel, precision);
        query.size = size;
        query.device = depythonize(described)?;
        let (local_memory, work_group_size) = limits;
        let limits = Limits {
            local_memory,
            work_group_size,
            ..Limits::default()
        };
        let answer = perform_at_once(caller, |caller| {
            look_up(
                &self.held,
                &self.path,
                query,
                limits,
                caller.environment.device.as_deref(),
                caller,
            )
        })?;
        let configuration: serde_json::Value = answer
            .iter()
            .map(|(name, value)| (name, json!(value)))
            .collect();
        let fields = json!([
            configuration,
            answer.matched,
            answer.nearest_size,
            answer.is_size_measured,
            answer.is_confirmed
        ]);
        Ok(pythonize(caller.py(), &fields)?)
    }
}
