//! Exchanges JSON lines with a process that may die, hang or print rubbish.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tunelab_device::{Stop, Worker, capture_file, tail};
use tunelab_search::StrategyError;

use crate::launcher::{Host, Launcher};

const MAX_LINE: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(25);
/// How long a process whose channel has closed is given to exit by itself.
const LAST_MOMENTS: Duration = Duration::from_secs(1);
const SHOWN_LINES: usize = 12;

pub(crate) struct Child {
    process: std::process::Child,
    channel: BufReader<UnixStream>,
    errors: File,
    /// The process is in this worker's group, so it and its own children end with it, even if tunelab is killed.
    guardian: Worker,
    stop: Stop,
    timeout: Duration,
    /// When the current question was put.
    pub(crate) asked: Instant,
}

impl Child {
    pub(crate) fn start(launcher: &Launcher, timeout: Duration) -> Result<Self, StrategyError> {
        let Host { worker, stop } = &launcher.host;
        let mut guardian = Worker::new(worker);
        let errors = capture_file()?;
        let (channel, other_end) = UnixStream::pair()?;
        channel.set_read_timeout(Some(POLL))?;
        channel.set_write_timeout(Some(timeout))?;
        let process = launcher
            .command()
            .stdin(OwnedFd::from(other_end.try_clone()?))
            .stdout(OwnedFd::from(other_end))
            .stderr(errors.try_clone()?)
            .process_group(guardian.process_group(stop)?)
            .spawn()
            .map_err(|error| format!("`{}` cannot be started: {error}", launcher.program()))?;
        Ok(Self {
            process,
            channel: BufReader::new(channel),
            errors,
            guardian,
            stop: stop.clone(),
            timeout,
            asked: Instant::now(),
        })
    }

    pub(crate) fn send(&mut self, message: &serde_json::Value) -> Result<(), StrategyError> {
        self.channel
            .get_mut()
            .write_all(format!("{message}\n").as_bytes())
            .map_err(|error| self.explain(&error))
    }

    /// Puts a question, and waits for its answer.
    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        question: &serde_json::Value,
    ) -> Result<T, StrategyError> {
        self.asked = Instant::now();
        self.send(question)?;
        self.receive()
    }

    pub(crate) fn receive<T: DeserializeOwned>(&mut self) -> Result<T, StrategyError> {
        let line = self.line().map_err(|error| self.explain(&error))?;
        serde_json::from_slice(&line).map_err(|error| {
            let line = String::from_utf8_lossy(&line);
            self.fault(&format!(
                "it printed {:?}, which is no message here ({error})",
                format!("{:.120}", line.trim_end())
            ))
        })
    }

    fn line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") && (line.len() as u64) < MAX_LINE {
            if self.stop.is_requested() || self.asked.elapsed() > self.timeout {
                return Err(ErrorKind::WouldBlock.into());
            }
            match (&mut self.channel)
                .take(MAX_LINE)
                .read_until(b'\n', &mut line)
            {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                _ => {}
            }
        }
        Ok(line)
    }

    fn explain(&mut self, error: &io::Error) -> StrategyError {
        if error.kind() == ErrorKind::WouldBlock {
            return self.fault(&format!(
                "it did not answer within {:?}; the option `timeout_s` sets this limit",
                self.timeout
            ));
        }
        match self.await_exit() {
            Some(status) => self.fault(&format!("its process ended with {status}")),
            None => self.fault("it closed its standard input or output"),
        }
    }

    fn await_exit(&mut self) -> Option<std::process::ExitStatus> {
        let closed = Instant::now();
        while closed.elapsed() < LAST_MOMENTS && matches!(self.process.try_wait(), Ok(None)) {
            std::thread::sleep(POLL);
        }
        self.process.try_wait().ok().flatten()
    }

    /// The cause, with the end of the process's standard error.
    fn fault(&self, cause: &str) -> StrategyError {
        let errors = tail(&self.errors).unwrap_or_default();
        let lines: Vec<&str> = errors.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        format!("{cause}\n{last_lines}").trim_end().into()
    }
}

impl Drop for Child {
    /// The end of its input tells the process that the run is over.
    fn drop(&mut self) {
        if !self.stop.is_requested()
            && self
                .channel
                .get_ref()
                .shutdown(std::net::Shutdown::Both)
                .is_ok()
        {
            self.await_exit();
        }
        self.guardian.dismiss();
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
