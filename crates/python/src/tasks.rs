//! `tune_kernel`, `run_kernel` and `run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use tunelab::eval::{self, BudgetRule, RunOptions, Verifier};
use tunelab::formats::ReadOptions;
use tunelab::records::Objective;
use tunelab::tasks::{self, TuneRequest};

use crate::caller::perform;
use crate::errors::{Deferred, invalid};

/// A `_kernel.Request`.
#[derive(FromPyObject)]
pub(crate) struct Request<'py> {
    strategy: String,
    options: Bound<'py, PyAny>,
    evaluations: Option<usize>,
    seconds: Option<f64>,
    seed: u64,
    priors: Vec<PathBuf>,
    database: Option<PathBuf>,
    minimise: Vec<String>,
    maximise: Vec<String>,
    require: Vec<String>,
    pick: Option<String>,
    restart: bool,
    verifier: Option<Py<PyAny>>,
}

/// Tunes a problem file into the folder `out`, and gives the summary.
#[pyfunction]
pub(crate) fn tune<'py>(
    caller: &Bound<'py, PyAny>,
    problem: PathBuf,
    out: PathBuf,
    request: Request<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = depythonize(&request.options)?;
    let mut reading = ReadOptions::default();
    reading.objective = Objective::named(&request.minimise, &request.maximise).map_err(invalid)?;
    reading.require = request.require;
    let mut run = RunOptions::default();
    run.restart = request.restart;
    let budget = BudgetRule {
        evaluations: request.evaluations,
        seconds: request.seconds,
        ..BudgetRule::default()
    };
    let raised = Deferred::default();
    let verifier = request
        .verifier
        .map(|given| verifier_of(given.bind(caller.py()), raised.clone()))
        .transpose()?;
    let summary = perform(caller, move |caller| {
        let request = TuneRequest {
            loss: None,
            problem,
            reading,
            strategy: caller.environment.strategy(&request.strategy)?,
            options,
            budget,
            seed: request.seed,
            in_flight: None,
            priors: request.priors,
            database: request.database,
            pick: request.pick,
            verifier,
            out: Some(out),
            run,
        };
        let tuning = tasks::tune(request, caller)?;
        tuning.conclude(caller)?;
        tuning.summary()
    });
    raised.raise()?;
    Ok(pythonize(caller.py(), &summary?)?)
}

/// Takes an `_outputs.Verifier`.
fn verifier_of(given: &Bound<'_, PyAny>, raised: Deferred) -> PyResult<Verifier> {
    let function = given.clone().unbind();
    let verdict = move |folder: &Path| {
        Python::attach(|py| function.call1(py, (folder,))?.extract::<bool>(py)).map_err(|error| {
            raised.keep(error);
            eval::Error::Evaluator("`verify` has raised an exception".into())
        })
    };
    Ok(Verifier {
        buffers: given.getattr("buffers")?.extract()?,
        fingerprint: given.getattr("fingerprint")?.extract()?,
        verdict: Arc::new(verdict),
    })
}

/// Runs a problem file's one variant, writes its buffers into `folder`, and gives its status and log.
#[pyfunction]
pub(crate) fn launch(
    caller: &Bound<'_, PyAny>,
    problem: PathBuf,
    folder: PathBuf,
) -> PyResult<(String, String)> {
    let measured = perform(caller, |caller| tasks::launch(&problem, &folder, caller))?;
    Ok((measured.status.to_string(), measured.log))
}

/// Runs an experiment file, and gives its result folder.
#[pyfunction]
pub(crate) fn run(
    caller: &Bound<'_, PyAny>,
    experiment: PathBuf,
    out: Option<PathBuf>,
    redo: Vec<String>,
    reuse: Vec<String>,
    restart: bool,
) -> PyResult<PathBuf> {
    let mut options = RunOptions::default();
    (options.redo, options.reuse, options.restart) = (redo, reuse, restart);
    perform(caller, |caller| {
        let finished = tasks::run(&experiment, out, None, options, caller)?;
        finished.conclude(caller)?;
        Ok(finished.folder)
    })
}

/// A table as TOML.
#[pyfunction]
pub(crate) fn toml_of(table: &Bound<'_, PyAny>) -> PyResult<String> {
    let table: toml::Table = depythonize(table).map_err(invalid)?;
    toml::to_string(&table).map_err(invalid)
}
