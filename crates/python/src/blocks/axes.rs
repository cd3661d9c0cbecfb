//! Coordinates, distances and moves.

use pyo3::prelude::*;
use tunelab::space;
use tunelab::strategies::blocks;

use crate::context::Context;
use crate::errors::invalid;
use crate::space::Space;
use crate::values::{Configurations, Dict};

/// Gives the configurations of a space coordinates, distances and moves.
///
/// Each parameter that varies is an axis, along which numbers are sorted.
#[pyclass(frozen, module = "tunelab.blocks")]
pub(crate) struct Axes {
    pub(crate) axes: blocks::Axes,
    pub(crate) space: space::Space,
}

#[pymethods]
impl Axes {
    #[new]
    fn new(space: &Space) -> Self {
        Self {
            axes: blocks::Axes::new(&space.0),
            space: space.0.clone(),
        }
    }

    /// The name of each axis's parameter.
    #[getter]
    fn names(&self) -> Vec<&str> {
        let parameters = self.space.parameters();
        let axes = self.axes.iter();
        axes.map(|axis| parameters[axis.parameter()].name())
            .collect()
    }

    /// A configuration's coordinates in the unit cube.
    fn point_of(&self, configuration: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
        Ok(self.axes.point_of(&self.space.read(configuration)?))
    }

    /// From 0 for equal configurations to 1: the mean of how far apart their values are.
    fn distance(&self, one: &Bound<'_, PyAny>, other: &Bound<'_, PyAny>) -> PyResult<f64> {
        let (one, other) = (self.space.read(one)?, self.space.read(other)?);
        Ok(self.axes.distance(&one, &other))
    }

    /// The valid configuration nearest to a point of the unit cube.
    fn nearest<'py>(&self, py: Python<'py>, point: Vec<f64>) -> PyResult<Dict<'py>> {
        self.check(&point)?;
        self.space.dict(py, &self.axes.nearest(&point, &self.space))
    }

    /// The new configuration nearest to a point, or any new one if all around it are known.
    fn nearest_new<'py>(
        &self,
        py: Python<'py>,
        point: Vec<f64>,
        context: &mut Context,
    ) -> PyResult<Option<Dict<'py>>> {
        self.check(&point)?;
        let found = self
            .axes
            .nearest_new(&point, context.lent_for(&self.space)?);
        self.space.dict_if_any(py, found)
    }

    /// A new configuration with one parameter changed, and others only as constraints demand.
    fn new_neighbour<'py>(
        &self,
        centre: &Bound<'py, PyAny>,
        context: &mut Context,
    ) -> PyResult<Option<Dict<'py>>> {
        let context = context.lent_for(&self.space)?;
        let found = self.axes.new_neighbour(&self.space.read(centre)?, context);
        self.space.dict_if_any(centre.py(), found)
    }
}

impl Axes {
    fn check(&self, point: &[f64]) -> PyResult<()> {
        let count = self.axes.len();
        if point.len() != count || !point.iter().all(|at| at.is_finite()) {
            return Err(invalid(format!("`point` needs {count} finite coordinates")));
        }
        Ok(())
    }
}
