//! The flags that `run` and `tune` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use tunelab_eval::{Environment, RunOptions};
use tunelab_records::Status;

#[derive(Args)]
pub(crate) struct RunArguments {
    /// The result folder. If it has results, the run goes on from them [default: results/ and the file's stem]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// How many replayed runs, or compilers, work at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Discards the runs of the strategy or sweep with this label and makes them again; * and ? are wildcards
    #[arg(long, value_name = "LABEL")]
    redo: Vec<String>,
    /// Keeps the runs of the strategy or sweep with this label, although its code has changed
    #[arg(long, value_name = "LABEL")]
    reuse: Vec<String>,
    /// Measures the configurations that failed with this status again, and keeps the rest
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = status)]
    retry: Vec<Status>,
    /// Starts from scratch. The folder's old journal is kept under another name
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

    pub(crate) fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.restart = self.restart;
        options.redo = self.redo.clone();
        options.reuse = self.reuse.clone();
        options.retry = self.retry.clone();
        options
    }
}
