//! The package as the `tunelab` command, and as its own workers.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use tunelab::tuner::LIBRARY;
use tunelab::{Environment, Invocation, WorkerCommand};

use crate::strategy::load_class;

/// Where the package is.
#[derive(FromPyObject)]
pub(crate) struct Installation {
    python: String,
    worker_script: PathBuf,
    library: PathBuf,
}

impl Installation {
    pub(crate) fn environment(&self) -> Environment {
        let mut environment = Environment::default();
        // A worker needs no package, and must not take one of ours for the standard library's.
        let flags = [
            "-S".into(),
            "-P".into(),
            self.worker_script.clone(),
            self.library.clone(),
        ];
        environment.worker = WorkerCommand::new(&self.python).with_arguments(flags);
        environment.load_classes_with(load_class);
        LIBRARY.get_or_init(|| self.library.clone());
        environment
    }
}

/// Serves as a worker and exits, if this process was started as one.
#[pyfunction]
pub(crate) fn serve_if_worker() {
    tunelab::serve_if_worker();
}

/// Is the `tunelab` command, and gives its exit status.
#[pyfunction]
pub(crate) fn main(py: Python<'_>, installation: Installation, arguments: Vec<OsString>) -> u8 {
    let program = [&installation.python, "-P", "-m", "tunelab"]
        .map(String::from)
        .into();
    py.detach(|| {
        tunelab::execute(
            &Invocation { program, arguments },
            installation.environment(),
        )
    })
}

/// Where tunelab keeps what it can fetch or find again.
#[pyfunction]
pub(crate) fn cache_folder() -> std::path::PathBuf {
    tunelab::eval::cache_folder()
}
