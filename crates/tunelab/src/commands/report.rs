//! `tunelab report`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use tunelab_report::Selection;
use tunelab_tasks::{Caller, ReportRequest};

use crate::error::CommandError;
use crate::output::write_json;

/// Writes a result folder's report, with every figure and table in every format
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab report results/study
  tunelab report results/study --tag held-out --label annealing --label bayesian
  tunelab report results/baselines results/mine --focus mine --label 'mine*' --label auto
  tunelab report results/study --evaluations 50")]
pub(super) struct WriteReport {
    /// A result folder, which may be unfinished. Several are joined on the problems that they share
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Scores only the problems with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Scores only the problems with this name, in which * and ? are wildcards; may be repeated
    #[arg(long = "problem", value_name = "NAME")]
    problems: Vec<String>,
    /// Compares only the strategies with this label, or of this sweep; * and ? are wildcards; may be repeated
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// Compares the strategy with this label with each of the others [default: the experiment's `focus`]
    #[arg(long, value_name = "LABEL")]
    focus: Option<String>,
    /// Scores only the first N evaluations of each run
    #[arg(long, value_name = "N")]
    evaluations: Option<NonZeroUsize>,
    /// Where to write [default: DIR; for a selection or a join, a folder named after it in DIR/selections]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Writes only the tables
    #[arg(long)]
    tables_only: bool,
    /// Prints the ranking as JSON
    #[arg(long)]
    json: bool,
}

impl WriteReport {
    pub(super) fn execute(
        mut self,
        caller: &Caller,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let request = ReportRequest {
            folder: self.folders.remove(0),
            others: self.folders,
            selection: Selection {
                tags: self.tags,
                problems: self.problems,
                labels: self.labels,
                focus: self.focus,
            },
            evaluations: self.evaluations.map(usize::from),
            out: self.out,
            tables_only: self.tables_only,
        };
        let ranking = tunelab_tasks::report(&request, caller)?;
        if self.json {
            return Ok(write_json(output, &ranking.json)?);
        }
        Ok(write!(output, "{}", ranking.text)?)
    }
}
