//! Makes a strategy of a Python class.

use std::path::Path;
use std::sync::Arc;

use pyo3::exceptions::PyAssertionError;
use pyo3::prelude::*;
use tunelab::space::Configuration;
use tunelab::strategies::{self, OptionValues, Registry, Strategy, StrategyError, conformance};
use tunelab_external::Card;

use crate::context::{Context, Observation};
use crate::errors::{invalid, with_traceback};
use crate::interruption::{thinking, watching};
use crate::request::Request;
use crate::setup::Setup;
use crate::values::{Configurations, options_of};

/// An answer of `ask` that is neither a configuration nor None, which ends the run.
#[pyclass(frozen, eq, module = "tunelab")]
#[derive(PartialEq)]
pub(crate) enum Proposal {
    /// Ask again once a pending evaluation has been told.
    #[pyo3(name = "WAIT")]
    Wait,
}

/// A named way to make strategies. `card` describes a class in JSON. `create` takes a setup, and the options as JSON.
#[pyclass(frozen)]
pub(crate) struct Factory(pub(crate) strategies::Factory);

#[pymethods]
impl Factory {
    #[new]
    fn new(card: &str, create: Py<PyAny>) -> PyResult<Self> {
        let start = move |setup: &strategies::Setup, options: OptionValues| {
            let (setup, options) = (Arc::new(setup.clone()), serde_json::to_string(&options)?);
            in_python(|py| {
                let object = create.call1(py, (Setup(setup.clone()), options))?;
                let recommends = object.bind(py).hasattr("recommend")?;
                Ok(Instance {
                    object,
                    setup,
                    recommends,
                })
            })
        };
        card_of(card)?.factory(start).map(Self).map_err(invalid)
    }

    /// The built-in strategy with this name.
    #[staticmethod]
    fn builtin(name: &str) -> PyResult<Self> {
        let found = Registry::builtin().get(name).cloned();
        found.map(Self).map_err(invalid)
    }

    /// What experiment files call it.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// Its name, revision and build.
    #[getter]
    fn identity(&self) -> (&str, u32, Option<&str>) {
        (self.0.name(), self.0.revision(), self.0.build())
    }

    #[getter]
    fn is_exhaustive(&self) -> bool {
        self.0.is_exhaustive()
    }

    /// Runs the conformance suite, with options as JSON.
    fn check(&self, py: Python<'_>, options: &str) -> PyResult<()> {
        let options = self.0.resolve(&options_of(options)?).map_err(invalid)?;
        for check in conformance::Check::ALL {
            let (outcome, interruption) = watching(py, || check.run(&self.0, &options))?;
            interruption.raise()?;
            outcome.map_err(|violation| PyAssertionError::new_err(in_python_terms(&violation)))?;
        }
        Ok(())
    }
}

/// The advice names Rust's items.
fn in_python_terms(violation: &conformance::Violation) -> String {
    const TERMS: [(&str, &str); 12] = [
        ("Setup::", "setup."),
        ("Positions that", "Values that"),
        (
            "`Space::configuration` then gives `None`",
            "`in space` is then false",
        ),
        (
            "`Context::generator`",
            "`context.random`, or from a generator seeded with `setup.seed`",
        ),
        ("a `HashMap` or `HashSet`", "a set of strings"),
        ("`Proposal::Done`", "None"),
        ("Proposal::Wait", "tunelab.WAIT"),
        ("`Space::size` and ", ""),
        ("`Space::iter`", "iterating"),
        ("Context::", "context."),
        ("Observation::", "observation."),
        ("Space::", "space."),
    ];
    let replace = |text: String, (rust, python): &(&str, &str)| text.replace(rust, python);
    TERMS.iter().fold(violation.to_string(), replace)
}

fn card_of(json: &str) -> PyResult<Card> {
    serde_json::from_str(json).map_err(invalid)
}

/// Serves a class to another program.
#[pyclass(unsendable)]
pub(crate) struct Guest(tunelab_external::Guest);

#[pymethods]
impl Guest {
    #[new]
    fn new(card: &str, factory: &Factory) -> PyResult<Self> {
        Ok(Self(tunelab_external::Guest::new(
            card_of(card)?,
            factory.0.clone(),
        )))
    }

    fn answer(&mut self, line: &str) -> String {
        self.0.answer(line)
    }
}

/// The strategy that `FILE.py:CLASS` names.
pub(crate) fn load_class(file: &Path, name: &str) -> Result<strategies::Factory, String> {
    Python::attach(|py| {
        let load = || {
            let module = py.import("tunelab._strategy")?;
            let factory = module.call_method1("factory_in_file", (file, name))?;
            Ok(factory.cast::<Factory>()?.get().0.clone())
        };
        load().map_err(|error: PyErr| error.value(py).to_string())
    })
}

fn in_python<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, StrategyError> {
    Python::attach(|py| {
        thinking(py, || work(py)).map_err(|error| with_traceback(py, &error).into())
    })
}

struct Instance {
    object: Py<PyAny>,
    setup: Arc<strategies::Setup>,
    recommends: bool,
}

impl Strategy for Instance {
    fn ask(
        &mut self,
        context: &mut strategies::Context,
    ) -> Result<strategies::Proposal, StrategyError> {
        in_python(|py| {
            let lent = Bound::new(py, Context(Some(context.lend()), self.setup.clone()))?;
            let object = self.object.bind(py);
            let answer = object.call_method1("ask", (&lent,));
            if let Some(state) = lent.try_borrow_mut()?.0.take() {
                *context = state;
            }
            let answer = answer?;
            if answer.is_none() {
                Ok(strategies::Proposal::Done)
            } else if answer.is_instance_of::<Proposal>() {
                Ok(strategies::Proposal::Wait)
            } else if let Ok(request) = answer.cast::<Request>() {
                Ok(request.get().resolve(py, &self.setup)?.into())
            } else {
                Ok(self.setup.space.read(&answer)?.into())
            }
        })
    }

    fn tell(&mut self, observation: &strategies::Observation) -> Result<(), StrategyError> {
        let observation = Observation {
            seen: observation.clone(),
            setup: self.setup.clone(),
        };
        in_python(|py| {
            let object = self.object.bind(py);
            object.call_method1("tell", (observation,)).map(drop)
        })
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        if !self.recommends {
            return Ok(None);
        }
        in_python(|py| {
            let answer = self.object.bind(py).call_method0("recommend")?;
            (!answer.is_none())
                .then(|| self.setup.space.read(&answer))
                .transpose()
        })
    }
}
