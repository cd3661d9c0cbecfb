//! Values and configurations, between Python and Rust.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyMapping, PyString, PyTuple};
use tunelab::space::{Assignment, Configuration, Parameter, Space, Value};
use tunelab::strategies::OptionValues;

use crate::errors::invalid;

pub(crate) type Dict<'py> = Bound<'py, PyDict>;

/// A `TypeError` that says what `subject` must be.
pub(crate) fn wrong_type(subject: &str, expected: &str, found: &Bound<'_, PyAny>) -> PyErr {
    let kind = found.get_type().name().map(|name| name.to_string());
    let kind = kind.unwrap_or_default();
    PyTypeError::new_err(format!("{subject} must be {expected}, not {kind}"))
}

/// One value of `name`. NumPy's scalars pass for Python's.
pub(crate) fn value_of(name: &str, object: &Bound<'_, PyAny>) -> PyResult<Value> {
    if object.is_none() {
        return Ok(Value::None);
    }
    if let Ok(text) = object.cast::<PyString>() {
        return Ok(Value::Str(text.to_str()?.into()));
    }
    if let Ok(truth) = object.extract::<bool>() {
        return Ok(Value::Bool(truth));
    }
    if object.hasattr("__index__")? {
        let refuse = |_| invalid(format!("`{name}` has {object}, which is no 64-bit integer"));
        return object.extract().map(Value::Int).map_err(refuse);
    }
    match object.extract::<f64>() {
        Ok(number) if number.is_finite() => Ok(Value::Float(number)),
        Ok(number) => Err(invalid(format!(
            "`{name}` has {number}, which is not finite"
        ))),
        Err(_) => {
            let subject = format!("a value of `{name}`");
            Err(wrong_type(&subject, "a number, a bool or a string", object))
        }
    }
}

/// The same in a configuration, where a tuple or a list is an order.
fn value_or_order_of(name: &str, object: &Bound<'_, PyAny>) -> PyResult<Value> {
    if !object.is_instance_of::<PyTuple>() && !object.is_instance_of::<PyList>() {
        return value_of(name, object);
    }
    let items = object.try_iter()?.map(|item| value_of(name, &item?));
    Ok(Value::tuple(&items.collect::<PyResult<Vec<_>>>()?))
}

/// One of a parameter's values. An order is a tuple.
pub(crate) fn object_for<'py>(
    py: Python<'py>,
    parameter: &Parameter,
    value: &Value,
) -> PyResult<Bound<'py, PyAny>> {
    let Some(items) = parameter.orders().and_then(|_| value.as_tuple()) else {
        return object_of(py, value);
    };
    let items = items.iter().map(|item| object_of(py, item));
    Ok(PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
}

/// The dict of a value for each parameter.
pub(crate) fn dict_for<'a, 'py>(
    py: Python<'py>,
    parameters: &[Parameter],
    values: impl IntoIterator<Item = &'a Value>,
) -> PyResult<Dict<'py>> {
    let dict = PyDict::new(py);
    for (parameter, value) in parameters.iter().zip(values) {
        dict.set_item(parameter.name(), object_for(py, parameter, value)?)?;
    }
    Ok(dict)
}

fn object_of<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Int(whole) => whole.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        other => other.as_str().into_bound_py_any(py),
    }
}

/// The entries of the mapping that messages call `subject`.
pub(crate) fn entries<'py>(
    subject: &str,
    mapping: &Bound<'py, PyAny>,
) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    let Ok(mapping) = mapping.cast::<PyMapping>() else {
        return Err(wrong_type(subject, "a dict", mapping));
    };
    let mut entries = Vec::new();
    for item in mapping.items()? {
        let (name, value): (Bound<'py, PyAny>, Bound<'py, PyAny>) = item.extract()?;
        let not_text = |_| wrong_type(&format!("a name in {subject}"), "a string", &name);
        entries.push((name.extract().map_err(not_text)?, value));
    }
    Ok(entries)
}

pub(crate) fn assignment_of(subject: &str, mapping: &Bound<'_, PyAny>) -> PyResult<Assignment> {
    let mut assignment = Assignment::new();
    for (name, object) in entries(subject, mapping)? {
        let value = value_or_order_of(&name, &object)?;
        assignment.insert(name, value);
    }
    Ok(assignment)
}

pub(crate) fn dict_of<'py>(py: Python<'py>, assignment: &Assignment) -> PyResult<Dict<'py>> {
    let dict = PyDict::new(py);
    for (name, value) in assignment {
        dict.set_item(name, object_of(py, value)?)?;
    }
    Ok(dict)
}

/// Options come as JSON, since they can be lists and tables.
pub(crate) fn options_of(json: &str) -> PyResult<OptionValues> {
    serde_json::from_str(json).map_err(|error| invalid(format!("`options`: {error}")))
}

/// Converts the configurations of a space.
pub(crate) trait Configurations {
    /// The valid configuration that a dict names.
    fn read(&self, dict: &Bound<'_, PyAny>) -> PyResult<Configuration>;

    /// The same for a list of pairs of a dict and a number.
    fn read_scored(
        &self,
        scored: Vec<(Bound<'_, PyAny>, f64)>,
    ) -> PyResult<Vec<(Configuration, f64)>> {
        let pair = |(dict, score): (Bound<'_, PyAny>, f64)| match score.is_finite() {
            true => Ok((self.read(&dict)?, score)),
            false => Err(invalid(format!("`scored` has the score {score}"))),
        };
        scored.into_iter().map(pair).collect()
    }

    fn dict<'py>(&self, py: Python<'py>, configuration: &Configuration) -> PyResult<Dict<'py>>;

    fn dicts<'py>(&self, py: Python<'py>, all: &[Configuration]) -> PyResult<Vec<Dict<'py>>> {
        all.iter().map(|each| self.dict(py, each)).collect()
    }

    fn dict_if_any<'py>(
        &self,
        py: Python<'py>,
        found: Option<Configuration>,
    ) -> PyResult<Option<Dict<'py>>> {
        found.map(|found| self.dict(py, &found)).transpose()
    }
}

impl Configurations for Space {
    fn read(&self, dict: &Bound<'_, PyAny>) -> PyResult<Configuration> {
        let values = assignment_of("a configuration", dict)?;
        let refuse = |error| invalid(format!("{dict} is not in the space: {error}"));
        self.resolve(&values).map_err(refuse)
    }

    fn dict<'py>(&self, py: Python<'py>, configuration: &Configuration) -> PyResult<Dict<'py>> {
        dict_for(py, self.parameters(), self.values(configuration))
    }
}
