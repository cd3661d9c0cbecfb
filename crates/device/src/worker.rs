//! Gives tasks to a worker process, and replaces it when it is lost.

use std::io::{self, ErrorKind, Read};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::setpriority_process;
use serde::de::DeserializeOwned;
use tunelab_records::{Cost, Status};

use crate::api::Api;
use crate::error::DeviceError;
use crate::fault::{Fault, Refusal};
use crate::process::{POLL, Process, WorkerCommand};
use crate::protocol::{Order, Task};
use crate::stop::Stop;
use crate::wire::{Activity, GREETING, Message, WORKER_VARIABLE, receive, send};

/// How long a worker may take to start, or to say what it begins.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long after its children a signal for the whole job may reach this process.
const SIGNAL_DELAY: Duration = Duration::from_secs(2);
const BACKGROUND_NICENESS: i32 = 5;
const ADVICE: &str =
    "its `main` must begin with `serve_if_worker()` of the same version of tunelab";

/// A worker process that is started when first needed, and again after each loss.
pub struct Worker {
    command: WorkerCommand,
    api: Api,
    in_background: bool,
    process: Option<Process>,
    cost: Cost,
    printed: String,
    forgiven: Option<Fault>,
}

/// How an exchange with a process can go wrong.
enum Mishap {
    Refused(Refusal),
    /// The process was lost before it began on the variant, for this reason.
    LostEarly(String),
}

impl From<DeviceError> for Mishap {
    fn from(error: DeviceError) -> Self {
        Self::Refused(error.into())
    }
}

impl From<Mishap> for Refusal {
    fn from(mishap: Mishap) -> Self {
        match mishap {
            Mishap::Refused(refusal) => refusal,
            Mishap::LostEarly(cause) => DeviceError::Worker(cause).into(),
        }
    }
}

impl Worker {
    /// A worker that has no process yet.
    pub fn new(command: &WorkerCommand) -> Self {
        Self {
            command: command.clone(),
            api: Api::default(),
            in_background: false,
            process: None,
            cost: Cost::default(),
            printed: String::new(),
            forgiven: None,
        }
    }

    /// Chooses the back end of its processes.
    pub fn for_api(mut self, api: Api) -> Self {
        self.api = api;
        self
    }

    /// Makes the process yield to others and start in turn, so that compiling does not delay launches.
    pub fn in_background(mut self) -> Self {
        self.in_background = true;
        self
    }

    /// Has a task done. A crash counts only if it happens again in a fresh process.
    pub fn call<T: Task>(&mut self, task: T, stop: &Stop) -> Result<T::Answer, Refusal> {
        let order = task.into();
        self.forgiven = None;
        match self.attempt(&order, stop) {
            Err(Refusal::Variant(fault)) if fault.deserves_second_try() => {
                self.end();
                let answer = self.attempt(&order, stop)?;
                self.forgiven = Some(fault);
                Ok(answer)
            }
            outcome => outcome,
        }
    }

    /// Has a task done, and leaves a second try to the caller.
    pub fn call_once<T: Task>(&mut self, task: T, stop: &Stop) -> Result<T::Answer, Refusal> {
        self.attempt(&task.into(), stop)
    }

    /// Ends the process, if there is one. The next task starts another.
    pub fn dismiss(&mut self) {
        // A driver takes a while to free a context, which nothing here needs to wait for.
        if let Some(process) = self.process.take() {
            process.kill();
            std::thread::spawn(move || drop(process));
        }
    }

    /// The same as [`dismiss`](Self::dismiss), but returns only when the process has let go of the device.
    pub fn end(&mut self) {
        self.process = None;
    }

    /// Whether the next task starts a process.
    pub fn must_start(&self) -> bool {
        self.process.is_none()
    }

    /// What the last task took, whether it worked or not.
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// The end of what the driver, the kernel or the command printed during the last task.
    pub fn printed(&self) -> &str {
        &self.printed
    }

    /// The crash of the last [`call`](Self::call), if it then worked at the second try.
    pub fn forgiven(&self) -> Option<&Fault> {
        self.forgiven.as_ref()
    }

    /// A process group that is killed when this worker is dropped or this process dies, however it dies.
    pub fn process_group(&mut self, stop: &Stop) -> Result<i32, DeviceError> {
        let process = match self.process.take() {
            Some(process) => process,
            None => self.start(stop)?,
        };
        let group = process.id().as_raw_nonzero().get();
        self.process = Some(process);
        Ok(group)
    }

    fn attempt<Answer: DeserializeOwned>(
        &mut self,
        order: &Order,
        stop: &Stop,
    ) -> Result<Answer, Refusal> {
        let outcome = match self.exchange(order, stop) {
            Err(Mishap::LostEarly(_)) => self.exchange(order, stop),
            outcome => outcome,
        };
        Ok(outcome?)
    }

    fn exchange<Answer: DeserializeOwned>(
        &mut self,
        order: &Order,
        stop: &Stop,
    ) -> Result<Answer, Mishap> {
        self.cost = Cost::default();
        let turn = (self.in_background && self.must_start()).then(turn_to_start);
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.start(stop).map_err(|error| match error {
                DeviceError::Worker(cause) => Mishap::LostEarly(cause),
                other => other.into(),
            })?,
        };
        let mut activity = Activity::Preparing;
        let heard = send(&process.channel, order)
            .and_then(|()| self.follow(&process, &mut activity, turn, stop));
        self.printed = process.take_printed();
        let is_lost = heard.is_err();
        let mut fault = match heard {
            Ok(Ok(answer)) => {
                self.process = Some(process);
                return Ok(answer);
            }
            Ok(Err(Refusal::Run(error))) => return Err(error.into()),
            Ok(Err(Refusal::Variant(fault))) => {
                if !fault.spoils_worker {
                    self.process = Some(process);
                }
                fault
            }
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                process.kill();
                Fault::new(Status::Timeout, error.to_string())
            }
            Err(_) => process.death(),
        };
        if is_due_to_stop(&fault, stop) {
            return Err(DeviceError::Stopped.into());
        }
        if is_lost || matches!(order, Order::RunCommand(_)) {
            fault.add_to_log(&self.printed);
        }
        fault.is_of_baseline |= activity == Activity::RunningBaseline;
        if !is_lost || activity != Activity::Preparing {
            return Err(Mishap::Refused(fault.into()));
        }
        let cause = format!(
            "while opening the device or running the reference: {}",
            fault.log
        );
        match fault.status {
            Status::Crash => Err(Mishap::LostEarly(cause)),
            _ => Err(DeviceError::Worker(cause).into()),
        }
    }

    /// Listens until the task ends, and keeps `activity` and the cost up to date.
    fn follow<Answer: DeserializeOwned>(
        &mut self,
        process: &Process,
        activity: &mut Activity,
        mut turn: Option<MutexGuard<'static, ()>>,
        stop: &Stop,
    ) -> io::Result<Result<Answer, Refusal>> {
        let mut allowed = PATIENCE;
        loop {
            let since = Instant::now();
            let message = receive(process.listen(allowed, stop));
            drop(turn.take());
            let (account, doing) = match activity {
                Activity::Preparing => (&mut 0.0, "preparing"),
                Activity::RunningBaseline => (&mut 0.0, "the baseline"),
                Activity::Compiling => (&mut self.cost.compile, "compiling"),
                Activity::Loading => (&mut self.cost.load, "loading"),
                Activity::Verifying => (&mut self.cost.verify, "verifying"),
                Activity::Measuring => (&mut self.cost.measure, "a launch"),
            };
            *account += since.elapsed().as_secs_f64();
            match message {
                Ok(Message::Begins(next, time)) => {
                    *activity = next;
                    allowed = time;
                }
                Ok(Message::Ends(outcome)) => return Ok(outcome),
                Err(error) => {
                    return Err(io::Error::new(
                        error.kind(),
                        format!("{doing} did not end within {allowed:?}"),
                    ));
                }
            }
        }
    }

    fn start(&self, stop: &Stop) -> Result<Process, DeviceError> {
        if std::env::var_os(WORKER_VARIABLE).is_some() {
            return Err(DeviceError::Worker(format!(
                "this program was started as a worker, so {ADVICE}"
            )));
        }
        let process = Process::spawn(&self.command, self.api).map_err(|error| {
            DeviceError::Worker(format!("cannot start a worker process: {error}"))
        })?;
        if self.in_background {
            setpriority_process(Some(process.id()), BACKGROUND_NICENESS).ok();
        }
        let mut greeting = [0; GREETING.len()];
        let heard = process.listen(PATIENCE, stop).read_exact(&mut greeting);
        if heard.is_ok() && greeting == GREETING.as_bytes() {
            return Ok(process);
        }
        if stop.is_requested() {
            return Err(DeviceError::Stopped);
        }
        let printed = process.take_printed();
        Err(DeviceError::Worker(format!(
            "the worker program did not answer; {ADVICE}\n{printed}"
        )))
    }
}

/// Slurm signals every process of a job, children first. What dies of that is not the variant's fault.
fn is_due_to_stop(fault: &Fault, stop: &Stop) -> bool {
    let since = Instant::now();
    while fault.was_terminated() && since.elapsed() < SIGNAL_DELAY && !stop.is_requested() {
        std::thread::sleep(POLL);
    }
    stop.is_requested()
}

/// A driver creates contexts one at a time. Compilers that all start at once are all ready late, but if a few
/// start at a time, the first ones already work while the others wait.
fn turn_to_start() -> MutexGuard<'static, ()> {
    static QUEUES: [Mutex<()>; 3] = [const { Mutex::new(()) }; 3];
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    let queue = &QUEUES[STARTED.fetch_add(1, Ordering::Relaxed) % QUEUES.len()];
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}
