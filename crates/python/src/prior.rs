//! `tunelab.Prior`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use pyo3::prelude::*;
use tunelab::formats::ReadOptions;
use tunelab::records::journal::Results;
use tunelab::records::{Objective, file_stem};
use tunelab::space::Assignment;
use tunelab::strategies;

use crate::errors::{invalid, of_record};
use crate::space::{Space, space_of_rows};
use crate::values::{Configurations, Dict, assignment_of, dict_of};

type Losses<'py> = Vec<(Dict<'py>, Option<f64>)>;

/// Measurements from elsewhere, for a strategy to learn from.
///
/// `losses` pairs each configuration with a number to minimise, or with None where it failed.
#[pyclass(frozen, module = "tunelab")]
pub(crate) struct Prior(pub(crate) Arc<strategies::Prior>);

#[pymethods]
impl Prior {
    #[new]
    fn new(losses: Vec<(Bound<'_, PyAny>, Option<f64>)>) -> PyResult<Self> {
        let mut rows = Vec::new();
        for (configuration, loss) in losses {
            rows.push((assignment_of("a configuration", &configuration)?, loss));
        }
        Ok(Self(Self::of_rows(rows)?.into()))
    }

    /// Reads a recording, or a result folder with one problem. The objective is its own by default.
    #[staticmethod]
    #[pyo3(signature = (path, *, minimise=None, maximise=None))]
    fn load(
        py: Python<'_>,
        path: PathBuf,
        minimise: Option<String>,
        maximise: Option<String>,
    ) -> PyResult<Self> {
        let objective =
            Objective::named(minimise.as_slice(), maximise.as_slice()).map_err(invalid)?;
        py.detach(|| match path.is_dir() {
            true => Self::of_folder(&path, objective),
            false => Self::of_recording(&path, objective),
        })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Losses<'py>,)> {
        Ok((self.losses(py)?,))
    }

    /// The space that its configurations belong to.
    #[getter]
    fn space(&self) -> Space {
        self.0.space.clone().into()
    }

    /// The file or folder that it was read from, if any.
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// The device that it was measured on, as in `Setup.device`.
    #[getter]
    fn device<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, &self.0.device)?)
    }

    /// The size that it was measured at, along each dimension, if that is known.
    #[getter]
    fn size(&self) -> Vec<u64> {
        self.0.size.clone()
    }

    /// The constants that its kernel had.
    #[getter]
    fn constants<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dict_of(py, &self.0.constants)
    }

    /// Each configuration with its loss, or with None where it failed.
    #[getter]
    fn losses<'py>(&self, py: Python<'py>) -> PyResult<Losses<'py>> {
        let pairs = self.0.losses.iter();
        pairs
            .map(|(at, loss)| Ok((self.0.space.dict(py, at)?, *loss)))
            .collect()
    }
}

impl Prior {
    fn of_rows(rows: Vec<(Assignment, Option<f64>)>) -> PyResult<strategies::Prior> {
        let (values, losses): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let (space, configurations) = space_of_rows(&values)?;
        let finite = |loss: Option<f64>| loss.filter(|loss| loss.is_finite());
        let losses = configurations
            .into_iter()
            .zip(losses.into_iter().map(finite));
        Ok(strategies::Prior::new(space, losses.collect()))
    }

    fn of_recording(path: &Path, objective: Option<Objective>) -> PyResult<Self> {
        let mut options = ReadOptions::default();
        options.objective = objective;
        let recording =
            tunelab::formats::read_recording(path, &options).map_err(|error| of_record(&error))?;
        Ok(Self(
            strategies::Prior::from(&recording)
                .named(file_stem(path))
                .into(),
        ))
    }

    fn of_folder(folder: &Path, objective: Option<Objective>) -> PyResult<Self> {
        let results = Results::read(folder).map_err(|error| of_record(&error))?;
        let refuse = |cause: String| invalid(format!("{} {cause}", folder.display()));
        let Ok(problem) = results.problems().exactly_one() else {
            return Err(refuse("must hold exactly one problem".to_owned()));
        };
        let objective = objective.as_ref().unwrap_or(&problem.plan.objective);
        let mut rows = Vec::new();
        for row in &problem.rows {
            rows.push((
                problem.assignment(&row.values),
                objective.loss(&row.measurement),
            ));
        }
        if rows.iter().all(|(_, loss)| loss.is_none()) {
            return Err(refuse(format!("has no result for `{}`", objective.name())));
        }
        let prior = Self::of_rows(rows)?.measured_at(&problem.plan.provenance);
        Ok(Self(prior.named(file_stem(folder)).into()))
    }
}

pub(crate) fn shared(priors: &[Py<Prior>]) -> Vec<Arc<strategies::Prior>> {
    priors.iter().map(|prior| prior.get().0.clone()).collect()
}
