//! Turns errors into Python's exceptions, and carries exceptions through Rust.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::create_exception;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use tunelab::records::{Cause, RecordError};
use tunelab::tuner::TunerError;

create_exception!(
    tunelab,
    Busy,
    PyRuntimeError,
    "There is no trial for now. Tell a pending one, and ask again."
);
create_exception!(
    tunelab,
    StrategyError,
    PyRuntimeError,
    "A strategy raised an exception, or proposed something that is not in the space."
);

pub(crate) fn invalid(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub(crate) fn of_record(error: &RecordError) -> PyErr {
    let kind = match &error.cause {
        Cause::Read(cause) | Cause::Write(cause) => cause.kind(),
        Cause::Locked => io::ErrorKind::WouldBlock,
        _ => return invalid(error),
    };
    io::Error::new(kind, error.to_string()).into()
}

pub(crate) fn of_tuner(error: TunerError) -> PyErr {
    match error {
        TunerError::Journal(error) => of_record(&error),
        TunerError::Strategy(cause) => StrategyError::new_err(cause),
        TunerError::System(error) => error.into(),
        other => invalid(other),
    }
}

pub(crate) fn of_run(error: tunelab::eval::Error) -> PyErr {
    match error {
        tunelab::eval::Error::File(error) => of_record(&error),
        error if error.is_bad_input() => invalid(error),
        error => PyRuntimeError::new_err(error.to_string()),
    }
}

pub(crate) fn of_task(error: tunelab::tasks::Error) -> PyErr {
    match error.is_bad_input() {
        true => invalid(error),
        false => PyRuntimeError::new_err(error.to_string()),
    }
}

/// An exception as Python would print it.
pub(crate) fn with_traceback(py: Python<'_>, error: &PyErr) -> String {
    let frames = error.traceback(py).and_then(|frames| frames.format().ok());
    format!("{}{error}", frames.unwrap_or_default())
}

/// Keeps the first exception of a Python function that Rust calls where it expects no failure.
#[derive(Clone, Default)]
pub(crate) struct Deferred(Arc<Mutex<Option<PyErr>>>);

impl Deferred {
    /// The number that `call` gives. After an exception it is 0, and nothing more is called.
    pub(crate) fn number(&self, call: impl FnOnce(Python<'_>) -> PyResult<f64>) -> f64 {
        if self.0.lock().is_some() {
            return 0.0;
        }
        let finite = |number: f64| match number.is_finite() {
            true => Ok(number),
            false => Err(invalid(format!("a merit or a trend cannot be {number}"))),
        };
        let outcome = Python::attach(call).and_then(finite);
        outcome.unwrap_or_else(|error| {
            self.keep(error);
            0.0
        })
    }

    /// Keeps `error`, unless there is an earlier one.
    pub(crate) fn keep(&self, error: PyErr) {
        self.0.lock().get_or_insert(error);
    }

    pub(crate) fn raise(&self) -> PyResult<()> {
        self.0.lock().take().map_or(Ok(()), Err)
    }
}
