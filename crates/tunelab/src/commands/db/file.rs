//! Reads and changes a database's file, and says what it holds.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tunelab_database::{Database, Error};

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
