//! `tunelab report`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tunelab_records::hash_bytes;
use tunelab_records::journal::{JoinError, Results, join, shorten};
use tunelab_report::{Report, Selection};

use crate::error::CommandError;
use crate::output::{notify, write_json};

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
    /// Sets the strategy with this label against each other one [default: the experiment's `focus`]
    #[arg(long, value_name = "LABEL")]
    focus: Option<String>,
    /// Scores only so many first evaluations of each run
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
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let results = self.results()?;
        let mut selection = Selection::default();
        selection.tags = self.tags.clone();
        selection.problems = self.problems.clone();
        selection.labels = self.labels.clone();
        selection.focus = self.focus.clone();
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| self.own_folder(&selection));
        let report = Report::new(&results, selection)?;
        let path = if self.tables_only {
            report.write_tables(&out)?
        } else {
            report.write_all(&out)?
        };
        notify(format!("report: {}", path.display()));
        if self.json {
            return Ok(write_json(output, &report.ranking_json())?);
        }
        Ok(write!(output, "{}", report.ranking())?)
    }

    fn results(&self) -> Result<Results, CommandError> {
        let mut results = match &self.folders[..] {
            [folder] => Results::read(folder)?,
            folders => join(folders).map_err(|error| match error {
                JoinError::Unreadable(error) => error.into(),
                JoinError::Incomparable(_) => CommandError::bad_input(error),
            })?,
        };
        if let Some(evaluations) = self.evaluations {
            shorten(&mut results, evaluations.get()).map_err(CommandError::bad_input)?;
        }
        Ok(results)
    }

    /// Figures of different selections must not end up side by side.
    fn own_folder(&self, selection: &Selection) -> PathBuf {
        let mut parts = Vec::new();
        if self.folders.len() > 1 {
            let others = self.folders[1..]
                .iter()
                .map(|folder| folder.display())
                .join("\n");
            parts.push(format!("joined-{:.6}", hash_bytes(others)));
        }
        parts.extend(self.evaluations.map(|count| format!("first-{count}")));
        parts.extend(selection.name());
        if parts.is_empty() {
            return self.folders[0].clone();
        }
        self.folders[0].join("selections").join(parts.join("_"))
    }
}
