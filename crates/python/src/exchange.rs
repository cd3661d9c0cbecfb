//! A whole tuning, finalists included, whose measurements Python makes on a thread of its choice.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use parking_lot::Mutex;
use pyo3::exceptions::{PyRuntimeError, PyStopIteration};
use pyo3::prelude::*;
use tunelab::eval::{self, Environment, Event, Experiment, Outcome, Problem, RunOptions};
use tunelab::records;
use tunelab::records::journal::{ProblemPlan, ProblemResults, Results};
use tunelab::records::{Cache, Size};
use tunelab::space::{self, Assignment, describe};
use tunelab_device::{DeviceError, Stop};

use crate::earlier::Earlier;
use crate::errors::{StrategyError, of_run};
use crate::measurement::Measurement;
use crate::space::Space;
use crate::tuner::Settings;
use crate::values::{Configurations, Dict, assignment_of, dict_of};

/// How often an evaluation that waits for Python looks whether the run has been stopped.
const POLL: Duration = Duration::from_millis(20);

/// A configuration to measure.
#[pyclass(frozen)]
pub(crate) struct Errand {
    values: Assignment,
    /// The place of its size, if there are many, or else 0.
    #[pyo3(get)]
    size: usize,
    best_time: Box<dyn Fn() -> Option<f64> + Send + Sync>,
    baseline: Option<Assignment>,
    /// Whether one launch is enough, since only its outputs are of interest.
    #[pyo3(get)]
    only_checks: bool,
    /// Whether it is measured afresh to choose the winner.
    #[pyo3(get)]
    is_finalist: bool,
    /// `None` stands for a baseline that does not run.
    reply: Sender<Option<records::Measurement>>,
}

#[pymethods]
impl Errand {
    #[getter]
    fn configuration<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dict_of(py, &self.values)
    }

    /// The best time so far, if a far slower variant may be cut short.
    #[getter]
    fn best_time(&self) -> Option<f64> {
        (self.best_time)()
    }

    /// The configuration whose outputs this one's must agree with, if there is one.
    #[getter]
    fn baseline<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
        self.baseline
            .as_ref()
            .map(|values| dict_of(py, values))
            .transpose()
    }

    /// The seconds are what compiling took, and what all else did.
    #[pyo3(signature = (measurement, compile_s=0.0, measure_s=0.0))]
    fn answer(&self, measurement: &Measurement, compile_s: f64, measure_s: f64) {
        let mut measurement = measurement.0.clone();
        measurement.cost.compile = compile_s;
        measurement.cost.measure = measure_s;
        self.reply.try_send(Some(measurement)).ok();
    }

    /// Answers that the baseline does not run.
    fn reject_baseline(&self) {
        self.reply.try_send(None).ok();
    }
}

/// For each size the confirmed winner with its time and what was checked, if there is one; and each failure's status and description.
type Ended<'py> = (Vec<Option<(Dict<'py>, f64, String)>>, Vec<(String, String)>);

/// One of many sizes: its values, its weight, its space, and the baseline to begin with.
type Part<'py> = (Bound<'py, PyAny>, f64, PyRef<'py, Space>, Bound<'py, PyAny>);

/// Runs or resumes a tuning in `folder`, and hands out what it wants measured.
#[pyclass(frozen)]
pub(crate) struct Exchange {
    requests: Receiver<Errand>,
    stop: Stop,
    warnings: Arc<Mutex<Vec<String>>>,
    thread: Mutex<Option<JoinHandle<Result<Outcome, eval::Error>>>>,
}

#[pymethods]
impl Exchange {
    /// Variants are compared with each other if there is a `baseline` to begin with, and else with a reference.
    ///
    /// `earlier` are result folders whose measurements still hold. With `sizes`, those are tuned together.
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    fn new(
        settings: &Settings,
        folder: PathBuf,
        device: String,
        source: &str,
        baseline: Option<&Bound<'_, PyAny>>,
        exempt: Vec<String>,
        has_referee: bool,
        earlier: Vec<PathBuf>,
        sizes: Vec<Part<'_>>,
    ) -> PyResult<Self> {
        let is_verified = baseline.is_none();
        let earlier = Arc::new(Earlier::read(&earlier, is_verified));
        let (sender, requests) = unbounded();
        let at_size = |size: usize, space: &space::Space, baseline: Option<&Bound<'_, PyAny>>| {
            let (earlier, sender) = (earlier.clone(), sender.clone());
            let evaluate = move |request: &eval::Request<'_>| {
                earlier.answer(request, || forward(request, size, &sender))
            };
            let mut problem = Problem::live(&settings.name, space.clone(), evaluate)
                .with_cache(Cache::Cold)
                .with_source(source)
                .measured_on(&device, is_verified);
            if has_referee {
                problem = problem.with_referee();
            }
            if let Some(baseline) = baseline {
                problem =
                    problem.comparing_variants(space.assignment(&space.read(baseline)?), &exempt);
            }
            PyResult::Ok(problem)
        };
        let mut parts = Vec::new();
        for (size, (values, weight, space, first)) in sizes.iter().enumerate() {
            let part = at_size(size, &space.0, baseline.and(Some(first)))?;
            parts.push((
                Size::weighted(assignment_of("a size", values)?, *weight),
                part,
            ));
        }
        let whole = match parts.is_empty() {
            true => at_size(0, &settings.space, baseline)?,
            false => Problem::of_sizes(parts).map_err(of_run)?,
        };
        let mut problem = whole
            .with_budget(settings.budget)
            .with_in_flight(settings.in_flight.unwrap_or(1))
            .with_first(settings.first.iter().cloned());
        let mut options = RunOptions::default();
        // The folder follows from all else that results depend on.
        let is_checked_otherwise = |old: &ProblemPlan| old.compares_variants == is_verified;
        options.restart = Results::read(&folder)
            .is_ok_and(|old| old.plan().problems.iter().any(is_checked_otherwise));
        for prior in &settings.priors {
            problem = problem.with_prior(prior.clone());
        }
        let experiment =
            Experiment::tuning(problem, &settings.factory, &settings.options, settings.seed)
                .map_err(of_run)?;
        let environment = Environment::default();
        let stop = environment.stop.clone();
        let warnings = Arc::<Mutex<Vec<String>>>::default();
        let given = warnings.clone();
        let observe = move |event: Event<'_>| {
            if let Event::Warning(warning) = event {
                given.lock().push(warning.to_owned());
            }
        };
        let run = move || experiment.run(&folder, &environment, &options, &observe);
        let thread = std::thread::Builder::new().spawn(run)?;
        Ok(Self {
            requests,
            stop,
            warnings,
            thread: Mutex::new(Some(thread)),
        })
    }

    /// The next request, or None if none comes in time. It raises `StopIteration` after the last.
    fn take(&self, py: Python<'_>, seconds: f64) -> PyResult<Option<Errand>> {
        let patience = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        match py.detach(|| self.requests.recv_timeout(patience)) {
            Ok(request) => Ok(Some(request)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(PyStopIteration::new_err(())),
        }
    }

    /// What the user should know.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }

    /// Ends the tuning.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Ended<'py>> {
        self.stop.request();
        let Some(thread) = self.thread.lock().take() else {
            return Ok(Ended::default());
        };
        let joined = py.detach(|| thread.join());
        let outcome = joined.map_err(|_| PyRuntimeError::new_err("the tuning has panicked"))?;
        let outcome = outcome.map_err(of_run)?;
        if let Some((_, cause)) = outcome.failed_runs.first() {
            return Err(StrategyError::new_err(cause.clone()));
        }
        let mut ended = Ended::default();
        let mut set_aside = None;
        for problem in outcome.results.single_sizes() {
            let confirmed = outcome
                .results
                .winner(problem)
                .filter(|_| !problem.awaits_confirmation);
            let checked = serde_json::json!(problem.check())
                .as_str()
                .unwrap_or_default()
                .to_owned();
            let winner = confirmed.map(|(values, time)| {
                PyResult::Ok((dict_of(py, &problem.assignment(values))?, time, checked))
            });
            ended.0.push(winner.transpose()?);
            set_aside = set_aside.or_else(|| describe_set_aside(&outcome.results, problem));
            for row in &problem.rows {
                let records::Measurement { status, log, .. } = &row.measurement;
                if *status != records::Status::Ok {
                    let variant = describe(&problem.assignment(&row.values));
                    ended
                        .1
                        .push((status.to_string(), format!("{variant}: {log}")));
                }
            }
        }
        self.warnings.lock().extend(set_aside);
        Ok(ended)
    }
}

fn describe_set_aside(results: &Results, problem: &ProblemResults) -> Option<String> {
    let listed = results.set_aside(problem);
    let best = listed.first()?;
    Some(format!(
        "{} of the variants of `{}` cannot win, since their outputs differ. The fastest is {}: {}. {}",
        listed.len(),
        problem.plan.name,
        describe(&problem.assignment(&best.values)),
        best.measurement.log.lines().next().unwrap_or_default(),
        problem.remedy(best)
    ))
}

fn forward(
    request: &eval::Request<'_>,
    size: usize,
    requests: &Sender<Errand>,
) -> Result<records::Measurement, eval::Error> {
    let (reply, replied) = bounded(1);
    let forwarded = Errand {
        values: request.values.clone(),
        size,
        best_time: Box::new(request.latest_best_time()),
        baseline: request.baseline.cloned(),
        only_checks: request.only_checks,
        is_finalist: request.is_finalist,
        reply,
    };
    requests.send(forwarded).map_err(|_| DeviceError::Stopped)?;
    loop {
        // An answer that came before the stop is still journalled.
        let is_cancelled = request.is_cancelled();
        match replied.recv_timeout(POLL) {
            Ok(answer) => return answer.ok_or(eval::Error::Baseline),
            Err(RecvTimeoutError::Timeout) if !is_cancelled => {}
            Err(_) => return Err(DeviceError::Stopped.into()),
        }
    }
}
