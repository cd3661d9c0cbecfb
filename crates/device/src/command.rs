//! Runs a user's program inside a worker, whose process group then takes it along when it is killed.

use std::io;
use std::process::{Command, Stdio};
use std::time::Instant;

use tunelab_records::Status;

use crate::capture::{capture_file, tail};
use crate::error::DeviceError;
use crate::fault::{Fault, Refusal};
use crate::protocol::{CommandOutput, RunCommand};
use crate::wire::{Activity, Reporter, WORKER_VARIABLE};

pub(crate) fn run(task: &RunCommand, reporter: &Reporter) -> Result<CommandOutput, Refusal> {
    let unusable =
        |error: io::Error| DeviceError::Worker(format!("cannot keep a command's output: {error}"));
    let Some((program, arguments)) = task.arguments.split_first() else {
        return Err(Refusal::of_problem("a command is empty"));
    };
    let output = capture_file().map_err(unusable)?;
    let is_path = program.contains('/');
    let mut command = Command::new(if is_path {
        task.folder.join(program)
    } else {
        program.into()
    });
    command
        .args(arguments)
        .env_remove(WORKER_VARIABLE)
        .envs(task.environment.iter().cloned())
        .current_dir(&task.folder)
        .stdin(Stdio::null())
        .stdout(output.try_clone().map_err(unusable)?);

    let is_build = task.on_error == Status::Compile;
    let activity = if is_build {
        Activity::Compiling
    } else {
        Activity::Measuring
    };
    reporter.begin(activity, task.timeout);
    let started = Instant::now();
    let exit = command.status().map_err(|error| {
        let cause = format!("cannot start `{program}`: {error}");
        if is_path && !is_build {
            // A program in the variant's folder is missing because of that variant's build.
            Fault::new(task.on_error, cause).into()
        } else {
            Refusal::of_problem(cause)
        }
    })?;
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    let text = tail(&output).map_err(unusable)?;
    if exit.success() {
        return Ok(CommandOutput { milliseconds, text });
    }
    let status = if exit.code().is_some() {
        task.on_error
    } else {
        Status::Crash
    };
    let log = format!("`{program}` ended with {exit}\n{text}");
    Err(Fault::of_process(status, log.trim_end(), exit).into())
}
