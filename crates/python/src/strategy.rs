//! Makes a strategy of a Python class.

use std::collections::BTreeSet;
use std::ops::Bound as End;
use std::path::Path;

use parking_lot::Mutex;
use pyo3::exceptions::PyAssertionError;
use pyo3::prelude::*;
use tunelab::space::Space;
use tunelab::strategies::{
    self, OptionInfo, OptionValues, Registry, Strategy, StrategyError, conformance,
};

use crate::context::{Context, Observation, Setup};
use crate::errors::{invalid, with_traceback};
use crate::interruption::{thinking, watching};
use crate::values::{Configurations, options_of};

/// An answer of `ask` that is neither a configuration nor None, which ends the run.
#[pyclass(frozen, eq, module = "tunelab")]
#[derive(PartialEq)]
pub(crate) enum Proposal {
    /// Ask again once a pending evaluation has been told.
    #[pyo3(name = "WAIT")]
    Wait,
}

/// An option's name, type, documentation, default as JSON, and least and greatest value.
type Declaration = (String, String, String, String, Option<f64>, Option<f64>);

/// A named way to make strategies. `create` takes a setup, and the options as JSON.
#[pyclass(frozen)]
pub(crate) struct Factory(pub(crate) strategies::Factory);

#[pymethods]
impl Factory {
    #[new]
    fn new(
        name: &str,
        summary: &str,
        create: Py<PyAny>,
        options: Vec<Declaration>,
        revision: u32,
        build: &str,
        abilities: (bool, bool),
    ) -> PyResult<Self> {
        let options = options.into_iter().map(declared).collect::<PyResult<_>>()?;
        let start = move |setup: &strategies::Setup, options: OptionValues| {
            let given = (Setup(setup.clone()), serde_json::to_string(&options)?);
            Ok(Instance {
                object: in_python(|py| create.call1(py, given))?,
                space: setup.space.clone(),
            })
        };
        let mut factory = strategies::Factory::new(name, summary, start)
            .declaring(options)
            .with_revision(revision)
            .with_build(build);
        let (is_exhaustive, takes_several) = abilities;
        if takes_several {
            factory = factory.for_several_objectives();
        }
        if is_exhaustive {
            factory = factory.exhaustive();
        }
        factory.resolve(&OptionValues::new()).map_err(invalid)?;
        Ok(Self(factory))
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
    const TERMS: [(&str, &str); 11] = [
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

fn declared((name, kind, doc, default, low, high): Declaration) -> PyResult<OptionInfo> {
    let default: serde_json::Value = serde_json::from_str(&default).map_err(invalid)?;
    let end = |end: Option<f64>| end.map_or(End::Unbounded, End::Included);
    let option = OptionInfo::new(interned(name), interned(kind), &doc, default);
    Ok(option.within::<f64>((end(low), end(high))))
}

/// Options' names last for ever, so each is kept only once.
fn interned(text: String) -> &'static str {
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock();
    let known = kept.get(text.as_str()).copied();
    let lasting = known.unwrap_or_else(|| text.leak());
    kept.insert(lasting);
    lasting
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
    space: Space,
}

impl Strategy for Instance {
    fn ask(
        &mut self,
        context: &mut strategies::Context,
    ) -> Result<strategies::Proposal, StrategyError> {
        in_python(|py| {
            let lent = Bound::new(py, Context(Some(context.lend())))?;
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
            } else {
                Ok(self.space.read(&answer)?.into())
            }
        })
    }

    fn tell(&mut self, observation: &strategies::Observation) -> Result<(), StrategyError> {
        let observation = Observation {
            seen: observation.clone(),
            space: self.space.clone(),
        };
        in_python(|py| {
            let object = self.object.bind(py);
            object.call_method1("tell", (observation,)).map(drop)
        })
    }
}
