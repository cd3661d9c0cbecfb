//! `tunelab.Space`.

use itertools::Itertools;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyTuple};
use tunelab::space::{self, Assignment, BigUint, Configuration, Parameter};
use tunelab::strategies::Generator;

use crate::errors::invalid;
use crate::parameters::{Declared, declared_in};
use crate::values::{Configurations, Dict, assignment_of, dict_of, object_for};

/// The valid configurations of some parameters. A configuration is a dict of names and values.
///
/// `parameters` gives each name a list of values, or a dict: `{"from": 1, "to": 4096, "log": True}`,
/// `{"permutation": ["i", "j", "k"]}`, whose values are tuples, or `{"values": [0, 1], "when": "LOCAL"}`,
/// whose value is None where it is inactive.
///
/// A constraint is an expression, or a function whose
/// arguments are named after parameters or `constants`; a function of one other argument gets a
/// dict. A function is called here and now, for every combination of what it reads.
#[pyclass(frozen, module = "tunelab")]
pub(crate) struct Space(pub(crate) space::Space, Option<Py<PyTuple>>);

/// A space that Python has not declared is pickled as the list of its members.
const MOST_PICKLED: usize = 1_000_000;

impl From<space::Space> for Space {
    fn from(space: space::Space) -> Self {
        Self(space, None)
    }
}

#[pymethods]
impl Space {
    #[new]
    #[pyo3(signature = (parameters, constraints=None, constants=None))]
    fn new(
        py: Python<'_>,
        parameters: &Bound<'_, PyAny>,
        constraints: Option<&Bound<'_, PyAny>>,
        constants: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let (given_parameters, declared) = (parameters, declared_in(parameters)?);
        let parameters = declared
            .iter()
            .map(|each| each.parameter.clone())
            .collect_vec();
        let constants = match constants {
            Some(constants) => assignment_of("`constants`", constants)?,
            None => Assignment::new(),
        };
        let (lists, constant_values) = (lists_of(py, &parameters)?, dict_of(py, &constants)?);
        let expressions: Vec<String> = py
            .import("tunelab._constraints")?
            .call_method1("as_expressions", (constraints, &lists, &constant_values))?
            .extract()?;
        let arguments = (
            tables_of(given_parameters, &lists)?,
            &expressions,
            constant_values,
        )
            .into_pyobject(py)?;

        let mut builder = space::Space::builder();
        for Declared { parameter, when } in &declared {
            builder = builder.with_parameter(parameter.clone());
            if let Some(condition) = when {
                builder = builder.when(parameter.name(), condition);
            }
        }
        for (name, value) in constants {
            builder = builder.constant(&name, value);
        }
        for expression in &expressions {
            builder = builder.constraint(expression);
        }
        let space = py.detach(|| builder.build()).map_err(invalid)?;
        Ok(Self(space, Some(arguments.unbind())))
    }

    /// Undoes pickling. Each row has a position in each parameter's list.
    #[staticmethod]
    fn _of_rows(parameters: &Bound<'_, PyAny>, rows: Vec<Vec<u32>>) -> PyResult<Self> {
        let parameters = declared_in(parameters)?
            .into_iter()
            .map(|each| each.parameter)
            .collect_vec();
        let (space, _) = space::Space::from_rows(&parameters, rows).map_err(invalid)?;
        Ok(space.into())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let class = py.get_type::<Self>().into_any();
        if let Some(arguments) = &self.1 {
            return Ok((class, arguments.bind(py).clone()));
        }
        if self.0.size().is_none_or(|size| size > MOST_PICKLED) {
            return Err(invalid(format!(
                "a problem's space of over {MOST_PICKLED} configurations cannot be pickled"
            )));
        }
        let rows = self
            .0
            .iter()
            .map(|member| member.positions().to_vec())
            .collect_vec();
        let arguments = (lists_of(py, self.0.parameters())?, rows);
        Ok((class.getattr("_of_rows")?, arguments.into_pyobject(py)?))
    }

    /// The space of exactly these configurations, which all have the same names.
    #[staticmethod]
    fn of(configurations: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut rows = Vec::new();
        for dict in configurations.try_iter()? {
            rows.push(assignment_of("each of `configurations`", &dict?)?);
        }
        Ok(space_of_rows(&rows)?.0.into())
    }

    /// Each parameter's name with its values.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        lists_of(py, self.0.parameters())
    }

    /// The text of each constraint. A function has become one or more expressions.
    #[getter]
    fn rules(&self) -> Vec<&str> {
        self.0.rules().collect()
    }

    /// The number of valid configurations, or None if the space is too entangled to count.
    #[getter]
    fn count(&self) -> Option<BigUint> {
        self.0.count().cloned()
    }

    /// So many uniform draws, which can repeat.
    #[pyo3(signature = (count, seed=0))]
    fn sample<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Vec<Dict<'py>>> {
        let generator = &mut Generator::new(seed);
        let mut drawn = Vec::new();
        for _ in 0..count {
            py.check_signals()?;
            drawn.push(self.0.dict(py, &self.0.sample(generator))?);
        }
        Ok(drawn)
    }

    /// The valid configurations that differ in one parameter.
    fn neighbours<'py>(&self, configuration: &Bound<'py, PyAny>) -> PyResult<Vec<Dict<'py>>> {
        let found = self.0.neighbours(&self.0.read(configuration)?);
        self.0.dicts(configuration.py(), &found)
    }

    /// The valid configurations that have one parameter moved by one place in its list.
    fn adjacent<'py>(&self, configuration: &Bound<'py, PyAny>) -> PyResult<Vec<Dict<'py>>> {
        let found = self.0.adjacent(&self.0.read(configuration)?);
        self.0.dicts(configuration.py(), &found)
    }

    /// The valid configuration that changes the fewest of these values.
    fn repair<'py>(&self, values: &Bound<'py, PyAny>) -> PyResult<Dict<'py>> {
        let positions = positions_in(self.0.parameters(), &assignment_of("`values`", values)?)?;
        self.0.dict(values.py(), &self.0.repair(&positions))
    }

    fn __contains__(&self, configuration: &Bound<'_, PyAny>) -> PyResult<bool> {
        let values = assignment_of("a configuration", configuration)?;
        Ok(self.0.resolve(&values).is_ok())
    }

    fn __len__(&self) -> PyResult<usize> {
        let cause = "the space is too large or too entangled to have a length; see `count`";
        self.0.size().ok_or_else(|| PyOverflowError::new_err(cause))
    }

    fn __bool__(&self) -> bool {
        true
    }

    fn __iter__(&self) -> Listing {
        Listing {
            space: self.0.clone(),
            rest: parking_lot::Mutex::new(Box::new(self.0.iter())),
        }
    }

    fn __repr__(&self) -> String {
        let names = self.0.parameters().iter().map(Parameter::name).join(", ");
        match self.0.count() {
            Some(count) => format!("<Space of {names}: {count} configurations>"),
            None => format!("<Space of {names}: uncounted>"),
        }
    }
}

#[pyclass(frozen, module = "tunelab")]
struct Listing {
    space: space::Space,
    rest: parking_lot::Mutex<Box<dyn Iterator<Item = Configuration> + Send>>,
}

#[pymethods]
impl Listing {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        let next = self.rest.lock().next();
        self.space.dict_if_any(py, next)
    }
}

fn lists_of<'py>(py: Python<'py>, parameters: &[Parameter]) -> PyResult<Dict<'py>> {
    let lists = PyDict::new(py);
    for parameter in parameters {
        let values = parameter
            .values()
            .iter()
            .map(|value| object_for(py, parameter, value));
        lists.set_item(parameter.name(), values.collect::<PyResult<Vec<_>>>()?)?;
    }
    Ok(lists)
}

/// A copy of what has declared the parameters. `lists` replace its iterables, which may be used up.
fn tables_of<'py>(given: &Bound<'py, PyAny>, lists: &Dict<'py>) -> PyResult<Dict<'py>> {
    let tables = lists.copy()?;
    for (name, values) in lists {
        if let Ok(declared) = given.get_item(&name)?.cast::<PyMapping>() {
            let table = PyDict::new(given.py());
            table.update(declared)?;
            if table.contains("values")? {
                table.set_item("values", values)?;
            } else if table.contains("permutation")? {
                table.set_item("permutation", values.get_item(0)?)?;
            }
            tables.set_item(name, table)?;
        }
    }
    Ok(tables)
}

fn positions_in(parameters: &[Parameter], values: &Assignment) -> PyResult<Vec<u32>> {
    let position = |parameter: &Parameter| {
        let name = parameter.name();
        let found = values.get(name).and_then(|value| parameter.position(value));
        let given = || space::describe(values);
        found.ok_or_else(|| invalid(format!("{} lacks a listed value of `{name}`", given())))
    };
    parameters.iter().map(position).collect()
}

/// The space of these rows, and each one's configuration.
pub(crate) fn space_of_rows(rows: &[Assignment]) -> PyResult<(space::Space, Vec<Configuration>)> {
    let parameter = |name: &String| {
        let values = rows.iter().filter_map(|row| row.get(name).cloned());
        Parameter::new(name, values.unique())
    };
    let names = rows.iter().flat_map(Assignment::keys).unique();
    let parameters = names.map(parameter).collect_vec();
    let positions = rows.iter().map(|row| positions_in(&parameters, row));
    let positions: Vec<_> = positions.try_collect()?;
    space::Space::from_rows(&parameters, positions).map_err(invalid)
}
