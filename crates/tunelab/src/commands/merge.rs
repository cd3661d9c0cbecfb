//! `tunelab merge`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tunelab_records::journal::{MergeError, merge};

use crate::error::CommandError;
use crate::output::notify;

/// Joins the shards of an experiment, ranks its strategies and writes report.html
#[derive(Args)]
#[command(after_help = "Example:
  tunelab merge results/part-* --out results/study")]
pub(super) struct MergeShards {
    /// The folder of each shard, made by `tunelab run --shard`
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The merged result folder, which must not hold results yet
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl MergeShards {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let merged = merge(&self.shards, &self.out).map_err(|error| match error {
            MergeError::Record(error) => error.into(),
            other => CommandError::bad_input(other),
        })?;
        for warning in &merged.plan().mixtures {
            notify(format!("warning: {warning}"));
        }
        let report = tunelab_report::write_html(&merged, &self.out)?;
        notify(format!("report: {}", report.display()));
        Ok(write!(output, "{}", tunelab_report::ranking(&merged))?)
    }
}
