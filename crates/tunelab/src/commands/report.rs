//! `tunelab report`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tunelab_records::journal::Results;
use tunelab_report::{Report, Selection};

use crate::error::CommandError;
use crate::output::notify;

/// Writes a result folder's report, with every figure and table in every format
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab report results/study
  tunelab report results/study --tag held-out --label annealing --label bayesian")]
pub(super) struct WriteReport {
    /// A result folder, which may be unfinished
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Scores only the problems with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Scores only the problem with this name; may be repeated
    #[arg(long = "problem", value_name = "NAME")]
    problems: Vec<String>,
    /// Compares only the strategy with this label; may be repeated
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// Where to write [default: DIR; for a selection, a folder named after it in DIR/selections]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Writes only the tables
    #[arg(long)]
    tables_only: bool,
}

impl WriteReport {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let results = Results::read(&self.folder)?;
        let mut selection = Selection::default();
        selection.tags = self.tags;
        selection.problems = self.problems;
        selection.labels = self.labels;
        // Figures of different selections must not end up side by side.
        let own_folder = selection
            .name()
            .map(|name| self.folder.join("selections").join(name));
        let out = self.out.or(own_folder).unwrap_or(self.folder);
        let report = Report::new(&results, selection)?;
        let path = if self.tables_only {
            report.write_tables(&out)?
        } else {
            report.write_all(&out)?
        };
        notify(format!("report: {}", path.display()));
        Ok(write!(output, "{}", report.ranking())?)
    }
}
