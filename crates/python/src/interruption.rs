//! Lets Ctrl-C end a strategy's Python code, which runs on threads that get no signals.

use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, bounded};
use parking_lot::Mutex;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// How often a waiting interpreter looks for Ctrl-C.
pub(crate) const POLL: Duration = Duration::from_millis(50);
/// How long a strategy has to return by itself, and so stay usable.
const GRACE: Duration = Duration::from_secs(1);
/// That of a main thread, for which commands and strategies are written.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// Python's numbers for the threads that are in a strategy's code.
static THINKING: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// Calls a strategy's code.
pub(crate) fn thinking<T>(py: Python<'_>, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let thread: u64 = py.import("_thread")?.call_method0("get_ident")?.extract()?;
    THINKING.lock().push(thread);
    let outcome = work();
    THINKING.lock().retain(|other| *other != thread);
    outcome
}

/// The first exception that has asked some work to end.
#[derive(Default)]
pub(crate) struct Interruption(Option<(PyErr, Instant)>);

impl Interruption {
    pub(crate) fn note(&mut self, outcome: PyResult<()>) {
        if let (None, Err(error)) = (&self.0, outcome) {
            self.0 = Some((error, Instant::now()));
        }
    }

    /// Whether there is one. If it is old, strategies that still think are interrupted too.
    pub(crate) fn poll(&mut self, py: Python<'_>) -> bool {
        self.note(py.check_signals());
        let Some((_, since)) = &mut self.0 else {
            return false;
        };
        if since.elapsed() > GRACE {
            *since = Instant::now();
            let threads = THINKING.lock().clone();
            let module = py.import("tunelab._strategy");
            self.note(module.and_then(|it| it.call_method1("interrupt", (threads,)).map(drop)));
        }
        true
    }

    pub(crate) fn raise(self) -> PyResult<()> {
        self.0.map_or(Ok(()), |(error, _)| Err(error))
    }
}

/// Does `work` on another thread. After Ctrl-C it is still finished, and the caller raises that.
pub(crate) fn watching<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send,
) -> PyResult<(T, Interruption)> {
    let mut interruption = Interruption::default();
    let (sender, receiver) = bounded(1);
    let outcome = py.detach(|| {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || drop(sender.send(work())))?;
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(outcome) => return Ok(outcome),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| interruption.poll(py)),
                    Err(_) => return Err(PyRuntimeError::new_err("tunelab has panicked")),
                };
            }
        })
    });
    Ok((outcome?, interruption))
}
