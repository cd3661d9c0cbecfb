//! Does tasks for Python, which gets their notices and can interrupt them.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, unbounded};
use parking_lot::Mutex;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tunelab::space::Value;
use tunelab::tasks::{Caller, Error, Notice};

use crate::errors::{invalid, of_task};
use crate::installation::Installation;
use crate::interruption::{Interruption, POLL, STACK_BYTES};
use crate::strategy::Factory;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// A `_caller.Caller`, which also has the methods that take notices.
#[derive(FromPyObject)]
struct Settings {
    installation: Installation,
    command: String,
    strategies: Vec<Py<Factory>>,
    device: Option<String>,
    jobs: Option<usize>,
    launches: Option<usize>,
    /// Each name with its value as `--set` takes it.
    overrides: Vec<(String, String)>,
}

/// Does `task` on a thread of its own. After an exception such as Ctrl-C's, it stops in good order before that is raised.
pub(crate) fn perform<T: Send>(
    asking: &Bound<'_, PyAny>,
    task: impl FnOnce(&Caller) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let py = asking.py();
    let (caller, notices) = caller_of(asking.extract()?)?;
    let stop = caller.environment.stop.clone();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, move || task(&caller))?;
        let mut interruption = Interruption::default();
        loop {
            if interruption.poll(py) {
                stop.request();
            }
            match py.detach(|| notices.recv_timeout(POLL)) {
                Ok(notice) => interruption.note(pass_on(asking, notice)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let outcome = py.detach(|| thread.join());
        interruption.raise()?;
        let outcome = outcome.map_err(|_| PyRuntimeError::new_err("tunelab has panicked"))?;
        outcome.map_err(of_task)
    })
}

/// The same for a task so quick that it needs no thread.
pub(crate) fn perform_at_once<T: Send>(
    asking: &Bound<'_, PyAny>,
    task: impl FnOnce(&Caller) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (caller, notices) = caller_of(asking.extract()?)?;
    let outcome = asking.py().detach(|| task(&caller));
    notices
        .try_iter()
        .try_for_each(|notice| pass_on(asking, notice))?;
    outcome.map_err(of_task)
}

fn caller_of(settings: Settings) -> PyResult<(Caller, Receiver<Notice>)> {
    let mut environment = settings.installation.environment();
    for factory in &settings.strategies {
        environment
            .registry
            .add(factory.get().0.clone())
            .map_err(invalid)?;
    }
    environment.device = settings.device;
    environment.jobs = settings.jobs.unwrap_or(environment.jobs);
    environment.launches = settings.launches;
    let overrides = settings.overrides.into_iter();
    environment.overrides = overrides
        .map(|(name, text)| (name, Value::from_text(&text)))
        .collect();

    let (sender, notices) = unbounded();
    let shown = Mutex::new(Instant::now());
    let listen = move |notice| {
        if matches!(notice, Notice::Progress(_)) {
            let mut shown = shown.lock();
            if shown.elapsed() < PROGRESS_INTERVAL {
                return;
            }
            *shown = Instant::now();
        }
        sender.send(notice).ok();
    };
    Ok((Caller::new(environment, settings.command, listen), notices))
}

fn pass_on(asking: &Bound<'_, PyAny>, notice: Notice) -> PyResult<()> {
    let (method, text) = match notice {
        Notice::Report(_) => return Ok(()),
        Notice::Warning(warning) => ("warn", warning),
        Notice::Progress(_) => ("show_progress", notice.to_string()),
        _ => ("remark", notice.to_string()),
    };
    asking.call_method1(method, (text,)).map(drop)
}
