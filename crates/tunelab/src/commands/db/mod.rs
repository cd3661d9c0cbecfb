//! `tunelab db`.

mod change;
mod export;
mod portfolio;
mod query;
mod warm_start;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use tunelab_database::{Batch, Database, Device, Error, OnRevision};
use tunelab_eval::Environment;

use crate::error::Failure;
use crate::output::notify;
pub(super) use warm_start::{keep_results, start_warm};

/// Keeps tuning results in a database that has a configuration for any device and size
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
    Merge(change::Merge),
    Remove(change::Remove),
    Portfolio(portfolio::Portfolio),
    Query(query::Lookup),
    Export(export::Export),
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
        environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), Failure> {
        match self.action {
            Action::Add(action) | Action::Import(action) => action.execute(output),
            Action::Merge(action) => action.execute(output),
            Action::Remove(action) => action.execute(output),
            Action::Portfolio(action) => action.execute(environment, output),
            Action::Query(action) => action.execute(environment, output),
            Action::Export(action) => action.execute(output),
            Action::List(location) => Ok(writeln!(output, "{}", location.read()?.contents())?),
            Action::Diff { old, new } => {
                write_diff(output, &Database::read(&old)?, &Database::read(&new)?)
            }
        }
    }
}

#[derive(Args)]
struct Location {
    /// The database file
    #[arg(long, value_name = "DB")]
    db: PathBuf,
}

impl Location {
    fn read(&self) -> Result<Database, Error> {
        Database::read(&self.db)
    }

    /// Changes the file, and writes what has changed.
    fn update(
        &self,
        output: &mut dyn Write,
        change: impl FnOnce(Database) -> Result<Database, Error>,
    ) -> Result<(), Failure> {
        let (old, new) = Database::update(&self.db, change)?;
        write_diff(output, &old, &new)
    }
}

/// Adds fresh measurements to a database file.
fn store(mut batches: impl Iterator<Item = Batch>, path: &Path) -> Result<(), Error> {
    let add = |database: Database, batch| database.add(batch, OnRevision::Refuse);
    Database::update(path, |database| batches.try_fold(database, add)).map(drop)
}

fn write_diff(output: &mut dyn Write, old: &Database, new: &Database) -> Result<(), Failure> {
    if old == new {
        notify("no change");
    }
    Ok(old
        .diff(new)
        .iter()
        .try_for_each(|line| writeln!(output, "{line}"))?)
}

/// A failure that says what there is in place of what was asked for.
fn not_held(cause: &str, database: &Database, path: &Path) -> Failure {
    Failure::Other(format!(
        "{cause}. {} holds:\n{}",
        path.display(),
        database.contents()
    ))
}

#[derive(Args)]
struct DeviceFields {
    /// The device's type: GPU, CPU or accelerator
    #[arg(long = "type", value_name = "T")]
    kind: Option<String>,
    /// The device's vendor
    #[arg(long, value_name = "V")]
    vendor: Option<String>,
    /// The device's architecture, such as SM9.0 or gfx90a
    #[arg(long, value_name = "A")]
    architecture: Option<String>,
    /// The device's name
    #[arg(long, value_name = "N")]
    name: Option<String>,
}

impl DeviceFields {
    fn over(self, mut device: Device) -> Device {
        (device.kind, device.vendor) = (
            self.kind.unwrap_or(device.kind),
            self.vendor.unwrap_or(device.vendor),
        );
        device.architecture = self.architecture.unwrap_or(device.architecture);
        device.name = self.name.unwrap_or(device.name);
        device
    }
}

/// Whole numbers, one for each dimension.
#[derive(Clone, Default)]
struct Extents(Vec<u64>);

impl std::str::FromStr for Extents {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let extents: Result<_, _> = text
            .split(['x', 'X', '×', ','])
            .map(|extent| extent.trim().parse())
            .collect();
        extents
            .map(Self)
            .map_err(|_| "expected whole numbers with x or commas between them, such as 1024x512")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.is_bad_input() {
            Self::bad_input(error)
        } else {
            Self::Other(error.to_string())
        }
    }
}
