//! A worker's process, as its parent sees it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tunelab_records::Status;

use crate::api::Api;
use crate::capture::{capture_in_memory, tail, trim};
use crate::fault::Fault;
use crate::stop::Stop;
use crate::wire::WORKER_VARIABLE;

/// How often a waiting thread looks at its deadline and at [`Stop`].
pub(crate) const POLL: Duration = Duration::from_millis(25);
/// A longer gap between two looks means that the job was suspended, which no variant is to be blamed for.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// Variables with paths that must keep their meaning while a compiler works in another folder.
const PATH_VARIABLES: [&str; 3] = ["TMPDIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"];

/// The program that serves as a worker. The default is the running executable.
#[derive(Clone, Debug, Default)]
pub struct WorkerCommand {
    program: Option<OsString>,
    arguments: Vec<OsString>,
}

impl WorkerCommand {
    /// Uses another program, such as `tunelab`. Tests need this, as their own executable is the test harness.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            program: Some(program.into()),
            arguments: Vec::new(),
        }
    }

    /// Starts the program with these arguments, as an interpreter needs.
    #[must_use]
    pub fn with_arguments(mut self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.arguments = arguments.into_iter().map(Into::into).collect();
        self
    }

    fn command(&self) -> io::Result<Command> {
        let mut command = Command::new(self.program()?);
        command.args(&self.arguments);
        // An interpreter finds its library by its own name.
        if self.arguments.is_empty() {
            command.arg0("tunelab-worker");
        }
        Ok(command)
    }

    fn program(&self) -> io::Result<PathBuf> {
        match &self.program {
            Some(program) => Ok(program.into()),
            // Unlike the executable's path, this name still works after a rebuild has replaced the file.
            None if cfg!(target_os = "linux") => Ok("/proc/self/exe".into()),
            None => std::env::current_exe(),
        }
    }
}

pub(crate) struct Process {
    child: Child,
    /// The worker's standard input, since kernels and drivers print to its other streams.
    pub(crate) channel: UnixStream,
    printed: File,
}

impl Process {
    pub(crate) fn spawn(worker: &WorkerCommand, api: Api) -> io::Result<Self> {
        let (channel, other_end) = UnixStream::pair()?;
        channel.set_read_timeout(Some(POLL))?;
        let printed = capture_in_memory()?;
        let mut command = worker.command()?;
        for variable in PATH_VARIABLES {
            if let Some(Ok(path)) = std::env::var_os(variable).map(std::path::absolute) {
                command.env(variable, path);
            }
        }
        let child = command
            .env(WORKER_VARIABLE, api.name())
            .process_group(0)
            .stdin(OwnedFd::from(other_end))
            .stdout(printed.try_clone()?)
            .stderr(printed.try_clone()?)
            .spawn()?;
        Ok(Self {
            child,
            channel,
            printed,
        })
    }

    /// Its process id, which is also that of its group.
    pub(crate) fn id(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// The end of what it has printed since the last call.
    pub(crate) fn take_printed(&self) -> String {
        let text = tail(&self.printed).unwrap_or_default();
        self.printed.set_len(0).ok();
        text
    }

    /// Reads what it says, until `allowed` has passed or a stop is requested.
    pub(crate) fn listen<'a>(&'a self, allowed: Duration, stop: &'a Stop) -> impl Read + 'a {
        Watch {
            process: self,
            stop,
            time_left: allowed,
        }
    }

    /// Kills the worker with all that it started.
    pub(crate) fn kill(&self) {
        kill_process_group(self.id(), Signal::KILL).ok();
    }

    /// Kills it, and tells how it ended.
    fn end(&mut self) -> io::Result<ExitStatus> {
        self.kill();
        self.child.wait()
    }

    /// What to report of a process that has broken off a task.
    pub(crate) fn death(&mut self) -> Fault {
        match self.end() {
            Ok(exit) => Fault::of_process(
                Status::Crash,
                format!("the worker process died ({exit})"),
                exit,
            ),
            Err(error) => Fault::new(Status::Crash, format!("the worker process died ({error})")),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end().ok();
    }
}

struct Watch<'a> {
    process: &'a Process,
    stop: &'a Stop,
    time_left: Duration,
}

impl Read for Watch<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.stop.is_requested() {
            let since = Instant::now();
            match (&self.process.channel).read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            trim(&self.process.printed).ok();
            let waited = since.elapsed().min(LONGEST_GAP);
            self.time_left = self
                .time_left
                .checked_sub(waited)
                .ok_or(ErrorKind::TimedOut)?;
        }
        Err(ErrorKind::Other.into())
    }
}
