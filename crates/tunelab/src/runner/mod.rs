//! Runs an experiment in its folder, for `run` and `tune`.

pub(crate) mod conclusion;
pub(crate) mod set_aside;
pub(crate) mod spending;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use tunelab_eval::{Environment, Experiment, Outcome, RunOptions};
use tunelab_records::journal::Shard;
use tunelab_records::{Status, file_stem};

use crate::embedding;
use crate::error::CommandError;
use crate::interrupt::stop_on_signal;
use crate::output::notify;
use crate::progress::Progress;

#[derive(Args)]
pub(crate) struct RunArguments {
    /// The result folder. If it has results, the run goes on from them [default: results/ and the file's stem]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many replayed runs, or compilers, work at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Discards the runs of the strategy or sweep with this label and makes them again; * and ? are wildcards
    #[arg(long, value_name = "LABEL")]
    redo: Vec<String>,
    /// Keeps the runs of the strategy or sweep with this label although its build has changed
    #[arg(long, value_name = "LABEL")]
    reuse: Vec<String>,
    /// Measures the configurations that failed with this status again, and keeps the rest
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = status)]
    retry: Vec<Status>,
    /// Renames the folder's journal and starts anew
    #[arg(long)]
    restart: bool,
}

fn status(word: &str) -> Result<Status, String> {
    let found = Status::ALL
        .iter()
        .find(|status| status.to_string().eq_ignore_ascii_case(word.trim()));
    found.copied().ok_or_else(|| {
        "the statuses to retry are compile, runtime, timeout, crash and limit".to_owned()
    })
}

impl RunArguments {
    pub(crate) fn apply(&self, environment: &mut Environment) {
        if let Some(jobs) = self.jobs {
            environment.jobs = jobs.get();
        }
    }

    pub(crate) fn folder(&self, file: &Path) -> PathBuf {
        self.out
            .clone()
            .unwrap_or_else(|| Path::new("results").join(file_stem(file)))
    }

    pub(crate) fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.restart = self.restart;
        options.redo = self.redo.clone();
        options.reuse = self.reuse.clone();
        options.retry = self.retry.clone();
        options
    }

    pub(crate) fn run(
        &self,
        experiment: &Experiment,
        folder: &Path,
        shard: Option<Shard>,
        environment: &Environment,
    ) -> Result<Outcome, CommandError> {
        if !self.retry.is_empty()
            && experiment
                .problems()
                .iter()
                .all(|problem| problem.plan().replayed)
        {
            return Err(CommandError::bad_input(
                "--retry has no effect on a replay, whose results are recorded",
            ));
        }
        let progress = Arc::new(Progress::new(experiment));
        if embedding::listener().is_none() {
            let watched = progress.clone();
            stop_on_signal(environment.stop.clone(), move || {
                notify(format!("\nstopped; {}", watched.latest()))
            })?;
        }
        let mut options = self.options();
        options.shard = shard;
        options.command = own_command_line();
        let outcome = experiment.run(folder, environment, &options, &|event| progress.show(event));
        progress.clear();
        Ok(outcome?)
    }
}

/// The running command, quoted for a shell.
fn own_command_line() -> String {
    let words = embedding::arguments();
    let arguments = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    format!("tunelab {arguments}")
}
