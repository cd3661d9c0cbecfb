//! `tunelab bundle`.

use std::path::PathBuf;

use clap::Args;
use tunelab_tasks::Caller;

use crate::error::CommandError;
use crate::output::notify;

/// Packs a finished experiment on recordings into one file, for `tunelab reproduce`
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab bundle results/study --output study.tar.gz")]
pub(super) struct Bundle {
    /// A finished result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The experiment's file [default: the one in or below this folder that the results were made with]
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
}

impl Bundle {
    pub(super) fn execute(self, caller: &Caller) -> Result<(), CommandError> {
        tunelab_tasks::bundle::pack(
            &self.folder,
            self.experiment.as_deref(),
            &self.output,
            caller,
        )?;
        notify(format!("wrote {}", self.output.display()));
        Ok(())
    }
}
