//! The part of `tunelab.Tuner` that is compiled.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use pyo3::prelude::*;
use tunelab::records::journal::End;
use tunelab::records::{Budget, Objective};
use tunelab::space::{self, Assignment, Configuration};
use tunelab::strategies::{self, OptionValues, Registry};
use tunelab::tuner::{self, Next, Standing};

use crate::errors::{Busy, invalid, of_tuner};
use crate::interruption::{Interruption, watching};
use crate::measurement::{Measurement, dict_of_metrics};
use crate::prior::{Prior, shared};
use crate::space::Space;
use crate::strategy::Factory;
use crate::values::{Configurations, Dict, assignment_of, dict_for, options_of};

/// What to search, how and for how long. Options come as JSON.
#[pyclass(frozen)]
pub(crate) struct Settings {
    pub(crate) name: String,
    pub(crate) space: space::Space,
    pub(crate) factory: strategies::Factory,
    pub(crate) options: OptionValues,
    pub(crate) objective: Objective,
    pub(crate) budget: Budget,
    pub(crate) seed: u64,
    pub(crate) in_flight: Option<usize>,
    pub(crate) priors: Vec<Arc<strategies::Prior>>,
    pub(crate) first: Vec<Configuration>,
    cheaper: Vec<Assignment>,
}

#[pymethods]
impl Settings {
    #[new]
    #[pyo3(signature = (
        name, space, factory, options, *, minimise=Vec::new(), maximise=Vec::new(),
        require=Vec::new(), evaluations=None,
        launches=None, cheaper=Vec::new(), seconds=None, target=None, seed=0, in_flight=None, priors=Vec::new(), first=Vec::new(),
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        name: String,
        space: &Space,
        factory: &Factory,
        options: &str,
        minimise: Vec<String>,
        maximise: Vec<String>,
        require: Vec<String>,
        evaluations: Option<usize>,
        launches: Option<usize>,
        cheaper: Vec<Bound<'_, PyAny>>,
        seconds: Option<f64>,
        target: Option<f64>,
        seed: u64,
        in_flight: Option<usize>,
        priors: Vec<Py<Prior>>,
        first: Vec<Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let budget = Budget {
            evaluations,
            launches,
            seconds,
            target,
        };
        let first = first.iter().map(|dict| space.0.read(dict));
        Ok(Self {
            name,
            space: space.0.clone(),
            factory: factory.0.clone(),
            options: options_of(options)?,
            objective: Objective::named(&minimise, &maximise)
                .map_err(invalid)?
                .unwrap_or_default()
                .requiring(require)
                .map_err(invalid)?,
            budget,
            seed,
            in_flight,
            priors: shared(&priors),
            first: first.collect::<PyResult<_>>()?,
            cheaper: cheaper
                .iter()
                .map(|size| assignment_of("each of `cheaper`", size))
                .collect::<PyResult<_>>()?,
        })
    }

    /// What the objective reads and `results` lack.
    fn missing(&self, results: Vec<String>) -> Vec<String> {
        let is_result = |name: &str| results.iter().any(|result| result == name);
        let mut inputs = self.objective.inputs(is_result);
        inputs.retain(|name| !is_result(name));
        inputs
    }
}

impl Settings {
    fn builder(&self) -> PyResult<tuner::TunerBuilder> {
        let mut registry = Registry::default();
        registry.add(self.factory.clone()).map_err(invalid)?;
        let mut builder = tuner::Tuner::builder(self.space.clone())
            .name(&self.name)
            .registry(registry)
            .strategy(self.factory.name())
            .options(self.options.clone())
            .objective(self.objective.clone())
            .budget(self.budget)
            .seed(self.seed)
            .cheaper(self.cheaper.iter().cloned())
            .first(self.first.iter().cloned());
        if let Some(in_flight) = self.in_flight {
            builder = builder.in_flight(in_flight);
        }
        for prior in &self.priors {
            builder = builder.prior(prior.clone());
        }
        Ok(builder)
    }
}

/// A configuration that waits to be measured.
#[pyclass(frozen)]
pub(crate) struct Trial(tuner::Trial);

#[pymethods]
impl Trial {
    /// The value of each parameter.
    #[getter]
    fn configuration<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        self.0.space().dict(py, self.0.positions())
    }

    /// The launches that it asks for, the place of its size, and whether it asks for a compile alone.
    #[getter]
    fn demand(&self) -> (Option<usize>, Option<usize>, bool) {
        let demand = self.0.demand();
        (demand.launches, demand.size, demand.compile_only)
    }

    /// What messages call it.
    #[getter]
    fn number(&self) -> String {
        self.0.id().to_string()
    }
}

/// A configuration, its objective, all its results, and whether they are confirmed.
type Best<'py> = (Dict<'py>, f64, Dict<'py>, bool);

fn described<'py>(
    py: Python<'py>,
    space: &space::Space,
    best: &tuner::Best,
) -> PyResult<Best<'py>> {
    let results = dict_of_metrics(py, &best.measurement.metrics)?;
    if let Some(time) = best.measurement.time {
        results.set_item("time", time)?;
    }
    let configuration = dict_for(py, space.parameters(), best.configuration.values())?;
    Ok((
        configuration,
        best.objective,
        results,
        best.measurement.confirmed.is_some(),
    ))
}

/// Hands out trials. It must be closed before it is dropped, since its thread may wait for Python.
///
/// Its locks are taken only while detached from the interpreter, for the same reason.
#[pyclass(frozen)]
pub(crate) struct Tuner {
    open: RwLock<Option<tuner::Tuner>>,
    space: space::Space,
    /// How it stood when it was closed.
    last: RwLock<Standing>,
    /// Whether its strategy is a Python class, which may never answer.
    is_watched: bool,
}

#[pymethods]
impl Tuner {
    #[new]
    fn new(
        py: Python<'_>,
        settings: &Settings,
        out: Option<PathBuf>,
        fingerprints: Vec<(String, String)>,
        is_watched: bool,
    ) -> PyResult<Self> {
        let mut builder = settings.builder()?;
        if let Some(folder) = out {
            builder = builder.journal(folder);
        }
        for (name, value) in &fingerprints {
            builder = builder.fingerprint(name, value);
        }
        let (tuner, interruption) = watching(py, || builder.build())?;
        if let Err(error) = interruption.raise() {
            py.detach(|| drop(tuner));
            return Err(error);
        }
        let tuner = tuner.map_err(of_tuner)?;
        Ok(Self {
            open: RwLock::new(Some(tuner)),
            space: settings.space.clone(),
            last: RwLock::default(),
            is_watched,
        })
    }

    fn ask(&self, py: Python<'_>) -> PyResult<Option<Trial>> {
        let ask = || self.open.read().as_ref().map(tuner::Tuner::try_ask);
        let (next, interruption) = self.wait(py, ask)?;
        if let Err(error) = interruption.raise() {
            if let Some(Ok(Next::Trial(trial))) = next {
                self.answer(py, &Trial(trial), None)?;
            }
            return Err(error);
        }
        match next.transpose().map_err(of_tuner)? {
            Some(Next::Trial(trial)) => Ok(Some(Trial(trial))),
            Some(Next::Wait) => Err(Busy::new_err(
                "there is no trial until a pending one is told; if other threads tell, use `ask(wait=True)`",
            )),
            _ => Ok(None),
        }
    }

    /// Without a measurement, gives the trial back.
    fn answer(
        &self,
        py: Python<'_>,
        trial: &Trial,
        measurement: Option<&Measurement>,
    ) -> PyResult<()> {
        let id = trial.0.id();
        let answer = |tuner: &tuner::Tuner| match measurement {
            Some(measurement) => tuner.tell(id, measurement.0.clone()),
            None => tuner.give_back(id),
        };
        let (outcome, interruption) = self.wait(py, || self.open.read().as_ref().map(answer))?;
        interruption.raise()?;
        match outcome {
            Some(outcome) => outcome.map_err(of_tuner),
            None => Err(invalid(format!(
                "trial {id} is not pending: the tuner is closed"
            ))),
        }
    }

    /// The results told, the share of the budget that is spent, and the best result.
    fn standing<'py>(&self, py: Python<'py>) -> PyResult<(usize, f64, Option<Best<'py>>)> {
        let standing = self.current(py);
        let best = standing
            .best
            .map(|best| described(py, &self.space, &best))
            .transpose()?;
        Ok((standing.evaluations, standing.progress, best))
    }

    fn front<'py>(&self, py: Python<'py>) -> PyResult<Vec<Best<'py>>> {
        let front = self.current(py).front;
        front
            .iter()
            .map(|member| described(py, &self.space, member))
            .collect()
    }

    /// Whether it has ended because its strategy proposed nothing new.
    fn has_stalled(&self, py: Python<'_>) -> bool {
        self.current(py).end == Some(End::Stalled)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let (outcome, interruption) = self.wait(py, || {
            let mut open = self.open.write();
            let Some(tuner) = open.take() else {
                return Ok(());
            };
            *self.last.write() = tuner.standing();
            let finished = tuner.finish().map_err(of_tuner)?;
            *self.last.write() = finished;
            Ok(())
        })?;
        interruption.raise().and(outcome)
    }
}

impl Tuner {
    fn wait<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> T + Send,
    ) -> PyResult<(T, Interruption)> {
        if self.is_watched {
            return watching(py, work);
        }
        Ok((py.detach(work), Interruption::default()))
    }

    fn current(&self, py: Python<'_>) -> Standing {
        py.detach(|| match &*self.open.read() {
            Some(tuner) => tuner.standing(),
            None => self.last.read().clone(),
        })
    }
}
