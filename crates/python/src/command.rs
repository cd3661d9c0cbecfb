//! The command line, inside the interpreter.

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{RecvTimeoutError, unbounded};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tunelab::internal::{self, CommandError, Embedding, Notice};
use tunelab::tuner::LIBRARY;
use tunelab::{Environment, WorkerCommand};

use crate::errors::invalid;
use crate::interruption::{Interruption, POLL, STACK_BYTES};
use crate::strategy::{Factory, load_class};

/// Where the package is: the interpreter, the workers' script and this library.
type Installation = (String, PathBuf, PathBuf);

fn embed(installation: Installation, arguments: Vec<String>) -> (Embedding, Environment) {
    let (python, worker, library) = installation;
    let mut environment = Environment::default();
    // A worker needs no package, and must not take one of ours for the standard library's.
    let flags = ["-S".into(), "-P".into(), worker, library.clone()];
    environment.worker = WorkerCommand::new(&python).with_arguments(flags);
    environment.load_classes_with(load_class);
    LIBRARY.get_or_init(|| library);
    let embedding = Embedding {
        program: [&python, "-P", "-m", "tunelab"].map(String::from).into(),
        arguments,
        listener: None,
    };
    (embedding, environment)
}

/// Serves as a worker and exits, if this process was started as one.
#[pyfunction]
pub(crate) fn serve_if_worker() {
    tunelab::serve_if_worker();
}

/// Is the `tunelab` command, and gives its exit status.
#[pyfunction]
pub(crate) fn main(py: Python<'_>, installation: Installation, arguments: Vec<String>) -> u8 {
    let (embedding, environment) = embed(installation, arguments);
    py.detach(|| internal::main(embedding, environment))
}

/// Runs a command, and gives what it prints. `listen` gets each notice, and whether it is progress.
///
/// After an exception such as Ctrl-C's, the command stops in good order before that is raised.
#[pyfunction]
pub(crate) fn execute(
    py: Python<'_>,
    installation: Installation,
    arguments: Vec<String>,
    strategies: Vec<Py<Factory>>,
    listen: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let (mut embedding, mut environment) = embed(installation, arguments);
    for factory in &strategies {
        let added = environment.registry.add(factory.get().0.clone());
        added.map_err(invalid)?;
    }
    let (sender, notices) = unbounded();
    embedding.listener = Some(Arc::new(move |notice| drop(sender.send(notice))));
    let stop = environment.stop.clone();
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || internal::execute(embedding, environment))?;

    let mut interruption = Interruption::default();
    loop {
        if interruption.poll(py) {
            stop.request();
        }
        let notice = match py.detach(|| notices.recv_timeout(POLL)) {
            Ok(Notice::Line(text)) => (text, false),
            Ok(Notice::Progress(text)) => (text, true),
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        interruption.note(listen.call1(notice).map(drop));
    }
    interruption.raise()?;
    match py.detach(|| thread.join()) {
        Ok(Ok(output)) => Ok(output),
        Ok(Err(CommandError::BadInput(cause))) => Err(invalid(cause)),
        Ok(Err(error)) => Err(PyRuntimeError::new_err(error.to_string())),
        Err(_) => Err(PyRuntimeError::new_err("the command has panicked")),
    }
}

/// The same table as TOML.
#[pyfunction]
pub(crate) fn toml_of(json: &str) -> PyResult<String> {
    let table: toml::Table = serde_json::from_str(json).map_err(invalid)?;
    toml::to_string(&table).map_err(invalid)
}
