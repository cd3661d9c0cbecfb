//! The recordings that `tunelab space --analyse` is given.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use tunelab_records::{Recording, file_stem};

use crate::error::CommandError;

#[derive(Args)]
pub(super) struct Analysis {
    /// More recordings to analyse. Those with the same parameters are compared
    #[arg(value_name = "SIBLING", requires = "analyse")]
    siblings: Vec<PathBuf>,
    /// Tells how hard a recording is to search: its results, local optima and important parameters
    #[arg(long, alias = "analyze")]
    pub(super) analyse: bool,
    /// Where to write the analysis as a page, tables and figures
    #[arg(long, value_name = "DIR", requires = "analyse")]
    pub(super) out: Option<PathBuf>,
}

impl Analysis {
    /// `first` and its siblings, each under a name of its own.
    pub(super) fn read(
        &self,
        first: &Path,
        read: impl Fn(&Path) -> Result<Option<Recording>, CommandError>,
    ) -> Result<Vec<(String, Recording)>, CommandError> {
        if let Some(out) = &self.out
            && out.join("journal.jsonl").exists()
        {
            return Err(CommandError::BadInput(format!(
                "{} holds results, whose report this would overwrite; choose another folder",
                out.display()
            )));
        }
        let siblings = self.siblings.iter().map(PathBuf::as_path);
        let paths = [first].into_iter().chain(siblings).unique().collect_vec();
        let has_distinct_stems = paths.iter().map(|path| file_stem(path)).all_unique();
        let mut recordings = Vec::new();
        for path in paths {
            let whole_name = path.display().to_string();
            let recording = read(path)?.ok_or_else(|| {
                CommandError::BadInput(format!(
                    "{whole_name} has no results to analyse; record it with `tunelab tune --strategy exhaustive`"
                ))
            })?;
            let name = if has_distinct_stems {
                file_stem(path)
            } else {
                whole_name
            };
            recordings.push((name, recording));
        }
        Ok(recordings)
    }
}
