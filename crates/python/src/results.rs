//! A result folder, read once and analysed once.

use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::prelude::*;
use tunelab::formats::export::write_csv;
use tunelab::records::journal::Results;
use tunelab::report::{Document, Report};

use crate::errors::of_record;
use crate::interruption::watching;

/// What `tunelab.Results` reads from.
#[pyclass(frozen, module = "tunelab._native")]
pub(crate) struct Folder {
    results: Results,
    document: OnceLock<Document>,
}

#[pymethods]
impl Folder {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let results = patiently(py, || Results::read(&path))?;
        Ok(Self {
            results: results.map_err(|error| of_record(&error))?,
            document: OnceLock::new(),
        })
    }

    fn evaluations_csv(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut csv = Vec::new();
        patiently(py, || write_csv(&self.results, &mut csv))??;
        Ok(csv)
    }

    fn table_names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        patiently(py, || {
            self.document()
                .tables()
                .map(|table| table.name().to_owned())
                .collect()
        })
    }

    fn table_csv(&self, py: Python<'_>, name: &str) -> PyResult<Option<Vec<u8>>> {
        let csv = patiently(py, || {
            let mut csv = Vec::new();
            Some(
                self.document()
                    .table(name)?
                    .write_csv(&mut csv)
                    .map(|()| csv),
            )
        })?;
        Ok(csv.transpose()?)
    }

    /// Each figure's name and SVG.
    fn figures(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        patiently(py, || self.document().figures())
    }

    fn html(&self, py: Python<'_>) -> PyResult<String> {
        patiently(py, || self.document().html())
    }
}

impl Folder {
    fn document(&self) -> &Document {
        self.document
            .get_or_init(|| Report::of_all(&self.results).document())
    }
}

/// A figure as PDF.
#[pyfunction]
pub(crate) fn pdf_of(py: Python<'_>, svg: &str) -> PyResult<Vec<u8>> {
    Ok(patiently(py, || tunelab::report::pdf_of(svg))??)
}

fn patiently<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let (outcome, interruption) = watching(py, work)?;
    interruption.raise().map(|()| outcome)
}
