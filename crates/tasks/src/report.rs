//! Writes the report of one result folder, or of several.

use std::path::PathBuf;

use itertools::Itertools;
use tunelab_records::hash_bytes;
use tunelab_records::journal::{JoinError, Results, join, shorten};
use tunelab_report::{Report, Selection};

use crate::caller::Caller;
use crate::error::Error;
use crate::notice::Notice;

/// Which report to write, and where.
#[derive(Debug, Default)]
pub struct ReportRequest {
    /// A result folder, which may be unfinished.
    pub folder: PathBuf,
    /// More folders, which are joined with it on the problems that they share.
    pub others: Vec<PathBuf>,
    /// The problems and strategies to score.
    pub selection: Selection,
    /// Scores only so many first evaluations of each run.
    pub evaluations: Option<usize>,
    /// By default the folder, or for a selection or a join, a folder named after that in its `selections`.
    pub out: Option<PathBuf>,
    /// Whether to write only the tables.
    pub tables_only: bool,
}

/// The strategies of a report, the best first.
#[derive(Debug)]
pub struct Ranking {
    /// For people.
    pub text: String,
    /// For programs.
    pub json: serde_json::Value,
}

/// Writes a report with every figure and table in every format.
pub fn report(request: &ReportRequest, caller: &Caller) -> Result<Ranking, Error> {
    let results = request.results()?;
    let report = Report::new(&results, request.selection.clone())?;
    let out = request.out.clone().unwrap_or_else(|| request.own_folder());
    let path = if request.tables_only {
        report.write_tables(&out)?
    } else {
        report.write_all(&out)?
    };
    caller.notify(Notice::Report(path));
    Ok(Ranking {
        text: report.ranking(),
        json: report.ranking_json(),
    })
}

impl ReportRequest {
    fn results(&self) -> Result<Results, Error> {
        let mut results = if self.others.is_empty() {
            Results::read(&self.folder)?
        } else {
            let folders = [&self.folder].into_iter().chain(&self.others);
            join(&folders.cloned().collect_vec()).map_err(|error| match error {
                JoinError::Unreadable(error) => error.into(),
                JoinError::Incomparable(_) => Error::of_request(error),
            })?
        };
        if let Some(evaluations) = self.evaluations {
            shorten(&mut results, evaluations).map_err(Error::of_request)?;
        }
        Ok(results)
    }

    /// Figures of different selections must not end up side by side.
    fn own_folder(&self) -> PathBuf {
        let mut parts = Vec::new();
        if !self.others.is_empty() {
            let others = self.others.iter().map(|folder| folder.display()).join("\n");
            parts.push(format!("joined-{:.6}", hash_bytes(others)));
        }
        parts.extend(self.evaluations.map(|count| format!("first-{count}")));
        parts.extend(self.selection.name());
        if parts.is_empty() {
            return self.folder.clone();
        }
        self.folder.join("selections").join(parts.join("_"))
    }
}
