//! A search inside another tool's loop, which also evaluates configurations that the strategy has not proposed.

use crossbeam_channel::{RecvTimeoutError, Sender, bounded, unbounded};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tunelab::space::Space;
use tunelab::strategies::{self, Setup};
use tunelab::tuner::MAX_IN_FLIGHT;

use crate::errors::{StrategyError, invalid};
use crate::interruption::{Interruption, POLL, STACK_BYTES};
use crate::measurement::Measurement;
use crate::tuner::Settings;
use crate::values::{Configurations, Dict};

type Work = Box<dyn FnOnce(&mut strategies::Search) + Send>;

/// A strategy need not be `Send`, so it has a thread of its own, which ends when this is dropped.
#[pyclass(frozen)]
pub(crate) struct Search {
    space: Space,
    work: Sender<Work>,
}

#[pymethods]
impl Search {
    #[new]
    fn new(settings: &Settings) -> PyResult<Self> {
        let factory = settings.factory.clone();
        let options = factory.resolve(&settings.options).map_err(invalid)?;
        let mut setup = Setup::new(settings.space.clone(), settings.budget, settings.seed);
        (setup.objective, setup.in_flight) = (settings.objective.clone(), MAX_IN_FLIGHT);
        let (work, queue) = unbounded::<Work>();
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let mut search = strategies::Search::new(&factory, &options, &setup);
                queue.iter().for_each(|work| work(&mut search));
            })?;
        Ok(Self {
            space: settings.space.clone(),
            work,
        })
    }

    /// A new configuration, or None if there is none for now.
    fn propose<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        let (reply, replied) = bounded(1);
        self.submit(move |search| {
            drop(reply.send((search.propose(), search.failure().map(str::to_owned))))
        })?;
        let mut interruption = Interruption::default();
        let answer = loop {
            match py.detach(|| replied.recv_timeout(POLL)) {
                Err(RecvTimeoutError::Timeout) => interruption.poll(py),
                answer => break answer,
            };
        };
        interruption.raise()?;
        match answer.map_err(|_| has_panicked())? {
            (_, Some(cause)) => Err(StrategyError::new_err(cause)),
            (proposed, None) => self
                .space
                .dict_if_any(py, proposed.map(|request| request.configuration)),
        }
    }

    /// Notes that a configuration is being evaluated elsewhere.
    fn expect(&self, configuration: &Bound<'_, PyAny>) -> PyResult<()> {
        let configuration = self.space.read(configuration)?;
        self.submit(move |search| search.expect(&configuration))
    }

    /// Tells any configuration's result. Only its first counts.
    fn tell(&self, configuration: &Bound<'_, PyAny>, measurement: &Measurement) -> PyResult<()> {
        let (configuration, measurement) = (self.space.read(configuration)?, measurement.0.clone());
        self.submit(move |search| {
            if search.context().observation(&configuration).is_none() {
                search.tell(&configuration, &measurement, 0.0);
            }
        })
    }
}

impl Search {
    fn submit(&self, work: impl FnOnce(&mut strategies::Search) + Send + 'static) -> PyResult<()> {
        self.work.send(Box::new(work)).map_err(|_| has_panicked())
    }
}

fn has_panicked() -> PyErr {
    PyRuntimeError::new_err("tunelab has panicked")
}
