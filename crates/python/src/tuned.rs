//! The file of Triton kernels that were tuned ahead of time, which is a tuning database.

use std::cell::RefCell;
use std::path::PathBuf;

use itertools::Itertools;
use pyo3::exceptions::PyLookupError;
use pyo3::prelude::*;
use pythonize::pythonize;
use serde_json::json;
use tunelab::database::{self, Batch, Database, Layer, Miss, OnRevision, Query, Value};
use tunelab::records::journal::Results;

use crate::errors::of_task;

/// A variant that is further than this behind the best at every key is not kept.
const LOSS: f64 = 0.05;

/// A kernel's name, what its calls have in common besides their sizes, and the hash of its source.
type Filing = (String, String, String);

/// Such a file, read once.
#[pyclass(frozen, module = "tunelab._native")]
pub(crate) struct Tuned(Database);

#[pymethods]
impl Tuned {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Database::read(&path).map_err(of_database)?))
    }

    /// Adds the tuning in `folder` to the file at `path`. It replaces results from another source.
    #[staticmethod]
    fn store(path: PathBuf, folder: PathBuf, filing: Filing) -> PyResult<()> {
        let results = Results::read(&folder).map_err(|error| of_database(error.into()))?;
        let mut batches = Batch::from_results(&results).collect_vec();
        Batch::keep_contenders(&mut batches, LOSS);
        let add = |held: Database, mut batch: Batch| {
            let own = &mut batch.provenance;
            (own.kernel, own.precision, own.source_hash) = filing.clone();
            own.device.backend = "Triton".to_owned();
            held.add(batch, OnRevision::Replace)
        };
        Database::update(&path, |held| batches.into_iter().try_fold(held, add))
            .map_err(of_database)?;
        Ok(())
    }

    /// The best configuration for a size among those that `allows` lets pass. A `LookupError` says why there is none.
    fn pick<'py>(
        &self,
        filing: Filing,
        device: String,
        size: Vec<u64>,
        allows: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (kernel, kind, source) = filing;
        let refuse = |cause: String| Err(PyLookupError::new_err(cause));
        match self.0.is_from_source(&kernel, &kind, &source) {
            Ok(true) => {}
            Ok(false) => return refuse("its source has changed since it was tuned".to_owned()),
            Err(Miss::Precision) => return refuse(format!("it was not tuned for {kind}")),
            Err(_) => return refuse("it was not tuned".to_owned()),
        }
        let mut query = Query::new(&kernel, &kind);
        (query.device.name, query.size) = (device, size);
        let as_dict = |names: &[String], values: &[Value]| {
            let pairs: serde_json::Value = names
                .iter()
                .zip(values)
                .map(|(name, value)| (name, json!(value)))
                .collect();
            PyResult::Ok(pythonize(allows.py(), &pairs)?)
        };
        if !self
            .0
            .lookup(&query)
            .is_ok_and(|answer| answer.matched == Layer::Device)
        {
            return refuse(format!(
                "it was not tuned on this device, {}",
                query.device.name
            ));
        }
        let raised = RefCell::new(None);
        let answer = self.0.lookup_where(&query, |names, values| {
            let verdict =
                as_dict(names, values).and_then(|dict| allows.call1((dict,))?.is_truthy());
            // An exception ends the lookup.
            verdict
                .map_err(|error| raised.replace(Some(error)))
                .unwrap_or(true)
        });
        match (raised.into_inner(), answer) {
            (Some(error), _) => Err(error),
            (None, Ok(answer)) if answer.matched == Layer::Device => {
                as_dict(answer.parameters, answer.values)
            }
            _ => refuse("none of the variants that were tuned fits this key".to_owned()),
        }
    }
}

fn of_database(error: database::Error) -> PyErr {
    of_task(error.into())
}
