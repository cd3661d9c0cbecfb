//! Reads and changes a database's file, and says what it holds.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use tunelab_database::{Batch, Database, Error, OnRevision};

use crate::error::CommandError;
use crate::output::notify;

#[derive(Args)]
pub(super) struct Location {
    /// The database file
    #[arg(long, value_name = "DB")]
    pub(super) db: PathBuf,
}

impl Location {
    pub(super) fn read(&self) -> Result<Database, Error> {
        Database::read(&self.db)
    }

    /// Changes the file, and writes what has changed.
    pub(super) fn update(
        &self,
        output: &mut dyn Write,
        change: impl FnOnce(Database) -> Result<Database, Error>,
    ) -> Result<(), CommandError> {
        let (old, new) = Database::update(&self.db, change)?;
        write_diff(output, &old, &new)
    }
}

/// Adds fresh measurements to a database file.
pub(super) fn store(batches: impl Iterator<Item = Batch>, path: &Path) -> Result<(), Error> {
    Database::update(path, |mut database| {
        for batch in batches {
            database = database.add(batch, OnRevision::Refuse)?;
        }
        Ok(database)
    })?;
    Ok(())
}

pub(super) fn write_diff(
    output: &mut dyn Write,
    old: &Database,
    new: &Database,
) -> Result<(), CommandError> {
    if old == new {
        notify("no change");
    }
    for line in old.diff(new) {
        writeln!(output, "{line}")?;
    }
    Ok(())
}

/// A failure that says what there is in place of what was asked for.
pub(super) fn not_held(cause: &str, database: &Database, path: &Path) -> CommandError {
    CommandError::Other(format!(
        "{cause}. {} holds:\n{}",
        path.display(),
        database.contents()
    ))
}
