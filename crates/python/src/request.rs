//! `tunelab.Request`.

use pyo3::prelude::*;
use tunelab::space::Assignment;
use tunelab::strategies::{self, Setup};

use crate::errors::invalid;
use crate::values::{Configurations, Dict, assignment_of, dict_of};

/// An answer of `ask` that wants more than a plain evaluation. Nothing is compiled twice.
///
/// `launches` asks for so many more samples, `size` for the result at one of `setup.sizes`, and `compile_only` for the
/// status and the compiler's facts, such as `registers`, with no launch.
#[pyclass(frozen, module = "tunelab")]
pub(crate) struct Request {
    /// What is to be evaluated.
    #[pyo3(get)]
    configuration: Py<PyAny>,
    /// How many more samples are wanted, or None for a plain evaluation's.
    #[pyo3(get)]
    launches: Option<usize>,
    size: Option<Assignment>,
    /// Whether it asks for a compile alone.
    #[pyo3(get)]
    compile_only: bool,
}

#[pymethods]
impl Request {
    #[new]
    #[pyo3(signature = (configuration, *, launches=None, size=None, compile_only=false))]
    fn new(
        configuration: Py<PyAny>,
        launches: Option<i64>,
        size: Option<&Bound<'_, PyAny>>,
        compile_only: bool,
    ) -> PyResult<Self> {
        let count = |count: i64| {
            usize::try_from(count).map_err(|_| invalid(format!("`launches` cannot be {count}")))
        };
        Ok(Self {
            configuration,
            launches: launches.map(count).transpose()?,
            size: size.map(|size| assignment_of("`size`", size)).transpose()?,
            compile_only,
        })
    }

    /// The one of `setup.sizes` to measure at, or None for the problem's own.
    #[getter]
    fn size<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        self.size
            .as_ref()
            .map(|values| dict_of(py, values))
            .transpose()
    }
}

impl Request {
    pub(crate) fn resolve(&self, py: Python<'_>, setup: &Setup) -> PyResult<strategies::Request> {
        let mut request = strategies::Request::new(setup.space.read(self.configuration.bind(py))?);
        request.demand.launches = self.launches;
        request.demand.size = self
            .size
            .as_ref()
            .map(|values| setup.size_with(values))
            .transpose()
            .map_err(invalid)?;
        request.demand.compile_only = self.compile_only;
        Ok(request)
    }
}
