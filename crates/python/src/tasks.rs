//! `tune_kernel` and `run`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use tunelab::eval::{BudgetRule, RunOptions};
use tunelab::formats::ReadOptions;
use tunelab::records::Objective;
use tunelab::tasks::{self, TuneRequest};

use crate::caller::perform;
use crate::errors::invalid;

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
    let summary = perform(caller, move |caller| {
        let request = TuneRequest {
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
            out: Some(out),
            run,
        };
        let tuning = tasks::tune(request, caller)?;
        tuning.conclude(caller)?;
        tuning.summary()
    })?;
    Ok(pythonize(caller.py(), &summary)?)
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
        let finished = tasks::run(&experiment, out, options, caller)?;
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
