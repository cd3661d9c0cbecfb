//! The rule for outputs, for tensors that Python holds.

use itertools::{Itertools, izip};
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use tunelab_device::{
    self as rule, Against, Bounds, Number, Output, Pair, Pairing, Precision, Tolerance, Verdict,
};

use crate::errors::invalid;

/// An object with `scalars`, `compare` and `pairs`, as `tunelab.triton._outputs.Output` has them.
struct Tensors<'a, 'py> {
    object: &'a Bound<'py, PyAny>,
    scalars: usize,
}

impl<'a, 'py> Tensors<'a, 'py> {
    fn new(object: &'a Bound<'py, PyAny>) -> PyResult<Self> {
        let scalars = object.getattr("scalars")?.extract()?;
        Ok(Self { object, scalars })
    }
}

impl Pairing for Tensors<'_, '_> {
    type Error = PyErr;

    fn scalars(&self) -> usize {
        self.scalars
    }

    fn compare(&self, bounds: Bounds) -> PyResult<Verdict> {
        let Bounds {
            relative,
            absolute,
            least_expected,
            least_found,
            ..
        } = bounds;
        let arguments = (
            relative,
            absolute,
            Bounds::LOST + relative,
            least_expected,
            least_found,
        );
        let (wrong, wrong_where_finite, non_finite, lost, near_first_wrong) =
            self.object.call_method1("compare", arguments)?.extract()?;
        Ok(Verdict {
            wrong,
            wrong_where_finite,
            non_finite,
            lost,
            near_first_wrong,
        })
    }

    fn pairs(&self, start: usize, most: usize) -> PyResult<Vec<Pair>> {
        let (found, expected): (Vec<Bound<'_, PyAny>>, Vec<Bound<'_, PyAny>>) = self
            .object
            .call_method1("pairs", (start, most))?
            .extract()?;
        let number = |object: &Bound<'_, PyAny>| match object.is_instance_of::<PyFloat>() {
            true => object.extract().map(Number::Real),
            false => object.extract().map(Number::Whole),
        };
        let pair = |(index, found, expected)| {
            Ok(Pair {
                index,
                found: number(found)?,
                expected: number(expected)?,
            })
        };
        izip!(start.., &found, &expected).map(pair).collect()
    }
}

/// The test that one output must pass.
#[pyclass(frozen)]
pub(crate) struct Criterion(rule::Criterion);

#[pymethods]
impl Criterion {
    /// `output` must hold what it does before a launch. Between variants, `all_types` has those of all tensors.
    #[new]
    fn new(
        output: &Bound<'_, PyAny>,
        name: String,
        own_type: &str,
        all_types: Option<Vec<String>>,
        tolerances: (Option<f64>, Option<f64>),
    ) -> PyResult<Self> {
        let initial = Tensors::new(output)?;
        let between_variants = |types: Vec<String>| Against::Variant {
            coarsest: Precision::coarsest(types.iter().filter_map(|name| Precision::named(name))),
        };
        let (relative, absolute) = tolerances;
        let output = Output {
            name,
            numbers: initial.scalars as u64,
            precision: Precision::named(own_type),
            tolerance: Tolerance::Combined { relative, absolute },
            against: all_types.map_or(Against::Reference, between_variants),
        };
        rule::Criterion::new(output, &initial).map(Self)
    }

    /// Whether a kernel that does nothing fails it.
    #[getter]
    fn catches_empty_kernel(&self) -> bool {
        self.0.catches_empty_kernel
    }

    /// What is wrong with the output, if anything is, whether that is only in small numbers, and where it begins.
    fn judge(&self, output: &Bound<'_, PyAny>) -> PyResult<Option<(String, bool, Option<usize>)>> {
        let mismatch = self.0.judge(&Tensors::new(output)?)?;
        Ok(mismatch.map(|found| {
            (
                found.log,
                found.is_in_small_numbers,
                found.first.map(|pair| pair.index),
            )
        }))
    }
}

/// Refuses a reference that proves nothing, and gives what makes its check weaker than it looks.
#[pyfunction]
pub(crate) fn doubts_of_reference(criteria: Vec<PyRef<'_, Criterion>>) -> PyResult<Vec<String>> {
    let criteria = criteria.iter().map(|criterion| &criterion.0).collect_vec();
    match rule::refusal_of(&criteria) {
        Some(cause) => Err(invalid(cause)),
        None => Ok(criteria.into_iter().filter_map(rule::doubt_of).collect()),
    }
}
