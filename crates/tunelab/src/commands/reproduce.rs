//! `tunelab reproduce`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use tunelab_records::file_stem;
use tunelab_tasks::bundle::reproduce;

use crate::error::CommandError;
use crate::output::{columns, write_json};
use crate::terminal::Terminal;

/// Runs a bundle's experiment again, and says whether each table is the same
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab reproduce study.tar.gz
  tunelab reproduce study.tar.gz --run-code --out check")]
pub(super) struct Reproduce {
    /// A file that `tunelab bundle` wrote
    bundle: PathBuf,
    /// A new folder to unpack and run it in [default: reproduced/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Allows it to build and run the bundle's own strategies, with your rights
    #[arg(long)]
    run_code: bool,
    /// Prints the verdicts as JSON
    #[arg(long)]
    json: bool,
}

impl Reproduce {
    pub(super) fn execute(
        self,
        mut terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let folder = self
            .out
            .unwrap_or_else(|| Path::new("reproduced").join(file_stem(&self.bundle)));
        let outcome =
            terminal.watch(|caller| reproduce(&self.bundle, &folder, self.run_code, caller))??;
        if self.json {
            write_json(output, &outcome)?;
        } else {
            let rows = outcome
                .tables
                .iter()
                .map(|it| [&*it.table, it.difference.as_deref().unwrap_or("the same")]);
            writeln!(output, "{}", columns(rows))?;
        }
        match outcome.is_same {
            true => Ok(()),
            false => Err(CommandError::Other(format!(
                "not all tables are the same; the new ones are in {}",
                outcome.folder.display()
            ))),
        }
    }
}
