//! Why a variant did not work, and what else can keep it from being measured.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use tunelab_records::{Measurement, RecordError, Status};

use crate::error::DeviceError;

/// What a compiler's driver prints when one of its own processes was killed.
const KILLED_HELPER: [&str; 2] = [
    "Killed signal terminated program",
    "unable to execute command: Killed",
];

/// Why a variant did not work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    /// What the variant is recorded as.
    pub status: Status,
    /// What the compiler, the driver or the check said.
    pub log: String,
    /// Whether the worker can no longer be trusted.
    pub(crate) spoils_worker: bool,
    /// Whether it is not the variant that has failed, but the one that it was to be compared with.
    pub is_of_baseline: bool,
    /// The signal that ended a process, if one did.
    signal: Option<i32>,
}

impl Fault {
    /// A fault that leaves the worker fit for the next variant.
    pub fn new(status: Status, log: impl Into<String>) -> Self {
        Self {
            status,
            log: log.into(),
            spoils_worker: false,
            is_of_baseline: false,
            signal: None,
        }
    }

    /// A fault after which the worker is replaced.
    pub fn spoiling(status: Status, log: impl Into<String>) -> Self {
        Self {
            spoils_worker: true,
            ..Self::new(status, log)
        }
    }

    /// The fault of a process that has ended like this.
    pub(crate) fn of_process(status: Status, log: impl Into<String>, exit: ExitStatus) -> Self {
        // A shell passes a signal on as 128 plus its number.
        let passed_on = exit
            .code()
            .and_then(|code| Signal::from_named_raw(code - 128));
        let signal = exit.signal().or(passed_on.map(Signal::as_raw));
        Self {
            signal,
            ..Self::new(status, log)
        }
    }

    /// Whether something else than the variant can have caused it, such as the killer of processes that
    /// take too much memory, or damage that an earlier variant did.
    pub fn deserves_second_try(&self) -> bool {
        let lost_a_helper = KILLED_HELPER
            .iter()
            .any(|message| self.log.contains(message));
        self.status == Status::Crash || self.signal.is_some() || lost_a_helper
    }

    /// The reference's fault, where it leaves no variant to be checked.
    pub fn ending_the_run(self) -> DeviceError {
        DeviceError::Problem(format!(
            "the reference failed ({}): {}",
            self.status, self.log
        ))
    }

    /// The reference's fault, as that of the one variant which it leaves unchecked.
    pub fn leaving_unchecked(mut self) -> Self {
        self.log = format!(
            "it cannot be checked, as the reference fails for its values: {}",
            self.log
        );
        // The variant itself has not been caught wrong.
        if self.status == Status::Incorrect {
            self.status = Status::Runtime;
        }
        self
    }

    /// Whether a process ended as it would if the whole job were being stopped.
    pub(crate) fn was_terminated(&self) -> bool {
        self.signal == Some(Signal::TERM.as_raw()) || self.signal == Some(Signal::INT.as_raw())
    }

    /// Adds what a process printed to the log, unless it is there already.
    pub(crate) fn add_to_log(&mut self, printed: &str) {
        let printed = printed.trim_end();
        if !self.log.contains(printed) {
            self.log = format!("{}\n{printed}", self.log);
        }
    }
}

impl From<Fault> for Measurement {
    fn from(fault: Fault) -> Self {
        Self::failed(fault.status, fault.log)
    }
}

/// What keeps a configuration from being measured. `E` is the error of whoever tried.
#[derive(Debug, Serialize, Deserialize)]
pub enum Setback<E> {
    /// The variant is at fault. That is its result, and the search goes on.
    Variant(Fault),
    /// The problem, the device or the machine is at fault, and the run ends.
    Run(E),
}

impl<E> Setback<E> {
    /// The same, where it was the baseline that was at work.
    pub fn of_baseline(mut self) -> Self {
        if let Self::Variant(fault) = &mut self {
            fault.is_of_baseline = true;
        }
        self
    }

    /// The same, with the error of a caller.
    pub fn widen<Wider: From<E>>(self) -> Setback<Wider> {
        match self {
            Self::Variant(fault) => Setback::Variant(fault),
            Self::Run(error) => Setback::Run(error.into()),
        }
    }
}

/// Why a worker's task has no answer.
pub type Refusal = Setback<DeviceError>;

impl Refusal {
    /// No variant of this problem can work.
    pub(crate) fn of_problem(cause: impl Into<String>) -> Self {
        Self::Run(DeviceError::Problem(cause.into()))
    }
}

impl<E> From<Fault> for Setback<E> {
    fn from(fault: Fault) -> Self {
        Self::Variant(fault)
    }
}

impl<E: From<DeviceError>> From<DeviceError> for Setback<E> {
    fn from(error: DeviceError) -> Self {
        Self::Run(error.into())
    }
}

impl<E: From<RecordError>> From<RecordError> for Setback<E> {
    fn from(error: RecordError) -> Self {
        Self::Run(error.into())
    }
}

impl<E: From<io::Error>> From<io::Error> for Setback<E> {
    fn from(error: io::Error) -> Self {
        Self::Run(error.into())
    }
}
