//! `tunelab.Space`.

use itertools::Itertools;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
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
pub(crate) struct Space(pub(crate) space::Space);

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
        let declared = declared_in(parameters)?;
        let parameters = declared
            .iter()
            .map(|each| each.parameter.clone())
            .collect_vec();
        let constants = match constants {
            Some(constants) => assignment_of("`constants`", constants)?,
            None => Assignment::new(),
        };
        let given = (
            constraints,
            lists_of(py, &parameters)?,
            dict_of(py, &constants)?,
        );
        let expressions: Vec<String> = py
            .import("tunelab._constraints")?
            .call_method1("as_expressions", given)?
            .extract()?;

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
        py.detach(|| builder.build()).map(Self).map_err(invalid)
    }

    /// The space of exactly these configurations, which all have the same names.
    #[staticmethod]
    fn of(configurations: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut rows = Vec::new();
        for dict in configurations.try_iter()? {
            rows.push(assignment_of("each of `configurations`", &dict?)?);
        }
        Ok(Self(space_of_rows(&rows)?.0))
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
