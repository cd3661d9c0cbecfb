//! Talks to Slurm through its commands.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use itertools::Itertools;
use tunelab_records::Cause;

use crate::error::CommandError;

/// A batch script with its options for `sbatch`.
pub(super) struct SlurmJob {
    pub(super) name: String,
    pub(super) options: Vec<String>,
    /// Whether the job is cancelled if the one that it follows fails.
    pub(super) needs_success: bool,
    path: String,
    script: String,
}

impl SlurmJob {
    /// A job whose script is `folder/KIND.sh`. Its log lies beside that, and is named after the pattern `log_id`.
    pub(super) fn new(
        name: String,
        folder: &Path,
        kind: &str,
        log_id: &str,
        commands: String,
    ) -> Result<Self, CommandError> {
        let folder = path_text(folder)?;
        // Slurm drops each single backslash from a log's name, and then expands no pattern in it.
        if folder.contains('\\') {
            return Err(CommandError::BadInput(format!(
                "Slurm cannot write logs to {folder}, because of its backslash"
            )));
        }
        let log = format!("--output={}/{kind}-{log_id}.log", folder.replace('%', "%%"));
        let options = vec!["--parsable".to_owned(), format!("--job-name={name}"), log];
        Ok(Self {
            name,
            options,
            needs_success: false,
            path: format!("{folder}/{kind}.sh"),
            script: format!("#!/bin/sh\n{commands}\n"),
        })
    }

    /// A job that follows another starts or is cancelled when that one ends, so that it never waits for ever.
    fn arguments(&self, after: Option<&str>) -> Vec<String> {
        let mut arguments = self.options.clone();
        match after {
            Some(id) if self.needs_success => {
                arguments.push(format!("--dependency=afterok:{id}"));
                arguments.push("--kill-on-invalid-dep=yes".to_owned());
            }
            Some(id) => arguments.push(format!("--dependency=afterany:{id}")),
            None => {}
        }
        arguments.push(self.path.clone());
        arguments
    }

    /// The command that submits it, and its script.
    pub(super) fn describe(&self, after: Option<&str>) -> String {
        let script = self
            .script
            .lines()
            .map(|line| format!("    {line}\n"))
            .join("");
        format!("sbatch {}\n{script}", command_line(self.arguments(after)))
    }

    /// Returns the job's number.
    pub(super) fn submit(&self, after: Option<&str>) -> Result<String, CommandError> {
        let path = Path::new(&self.path);
        let unwritable = |error| Cause::Write(error).in_file(path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(unwritable)?;
        }
        fs::write(path, &self.script).map_err(unwritable)?;
        let answer = call("sbatch", &self.arguments(after))?;
        // A cluster's name may follow the number, and a site's own notices may come before it.
        let id = answer
            .lines()
            .filter_map(|line| line.split(';').next()?.trim().parse::<u64>().ok())
            .next_back();
        id.map(|id| id.to_string())
            .ok_or_else(|| CommandError::Other(format!("sbatch gave no job number: {answer}")))
    }
}

/// The numbers of the waiting and running jobs that have this name.
pub(super) fn queued(name: &str) -> Result<Vec<String>, CommandError> {
    // Without --all, squeue leaves out the jobs in hidden partitions.
    let arguments = [
        "--all",
        "--noheader",
        "--format=%F",
        &format!("--name={name}"),
    ]
    .map(String::from);
    let answer = call("squeue", &arguments)?;
    let ids = answer.split_whitespace().sorted().dedup();
    Ok(ids.map(str::to_owned).collect())
}

fn call(program: &str, arguments: &[String]) -> Result<String, CommandError> {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit());
    // This would make an array of the merge, and the user's defaults for squeue could hide jobs.
    command.env_remove("SBATCH_ARRAY_INX");
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SQUEUE_") {
            command.env_remove(name);
        }
    }
    let output = command.output().map_err(|error| {
        CommandError::Other(format!("Slurm's `{program}` cannot be run: {error}"))
    })?;
    if !output.status.success() {
        return Err(CommandError::Other(format!(
            "{program} failed ({})",
            output.status
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Words that a shell takes as they are.
pub(super) fn command_line(words: impl IntoIterator<Item = String>) -> String {
    // Quoting fails only for a null character, which no argument or path can hold.
    words
        .into_iter()
        .map(|word| shlex::try_quote(&word).unwrap_or_default().into_owned())
        .join(" ")
}

pub(super) fn path_text(path: &Path) -> Result<String, CommandError> {
    let text = path.to_str().map(str::to_owned);
    text.ok_or_else(|| {
        CommandError::BadInput(format!("the path {} is not valid UTF-8", path.display()))
    })
}
