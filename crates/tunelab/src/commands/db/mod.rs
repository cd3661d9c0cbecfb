//! `tunelab db`.

mod arguments;
mod change;
mod export;
mod file;
mod portfolio;
mod query;

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use file::{Location, write_diff};
use tunelab_database::Database;

use crate::error::CommandError;
use crate::terminal::Terminal;

/// Keeps tuning results in a database, which gives a configuration for any device and size
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab db add results/saxpy --db tuned.jsonl
  tunelab db query --db tuned.jsonl --kernel saxpy --device gpu --size 100000
  tunelab db export --db tuned.jsonl --format c > tuned.h")]
pub(super) struct Db {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Adds result folders and recordings
    Add(change::Add),
    /// Adds CLBlast's header tables and the JSON files of its tuners
    Import(change::Add),
    Merge(change::MergeDatabases),
    Remove(change::Remove),
    Portfolio(portfolio::Portfolio),
    Query(query::Lookup),
    Export(export::ExportDatabase),
    /// Lists the kernels, devices and sizes that a database holds
    List(Location),
    /// Shows which results and answers differ between two databases
    Diff {
        /// The database before
        old: PathBuf,
        /// The database after
        new: PathBuf,
    },
}

impl Db {
    pub(super) fn execute(
        self,
        terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        match self.action {
            Action::Add(action) | Action::Import(action) => action.execute(output),
            Action::Merge(action) => action.execute(output),
            Action::Remove(action) => action.execute(output),
            Action::Portfolio(action) => action.execute(terminal, output),
            Action::Query(action) => action.execute(terminal, output),
            Action::Export(action) => action.execute(output),
            Action::List(location) => Ok(writeln!(output, "{}", location.read()?.contents())?),
            Action::Diff { old, new } => {
                write_diff(output, &Database::read(&old)?, &Database::read(&new)?)
            }
        }
    }
}
