//! `tunelab db add`, `import`, `merge` and `remove`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tunelab_database::{Database, ImportNotice, Labels, OnRevision, Selection};
use tunelab_records::Usage;

use super::arguments::{DeviceFields, Extents};
use super::file::{Location, write_diff};
use crate::arguments::Reading;
use crate::error::CommandError;
use crate::output::notify;

#[derive(Args)]
struct Revision {
    /// If a kernel's source or parameters have changed, drops its old results
    #[arg(long, conflicts_with = "mix")]
    replace: bool,
    /// If a kernel's source has changed, keeps its old results beside the new ones
    #[arg(long)]
    mix: bool,
}

impl Revision {
    fn policy(&self) -> OnRevision {
        if self.replace {
            OnRevision::Replace
        } else if self.mix {
            OnRevision::Mix
        } else {
            OnRevision::Refuse
        }
    }
}

#[derive(Args)]
#[command(
    after_help = "A flag such as --name supplies a fact that an input lacks. If all inputs have the same value, the flag replaces it.

Examples:
  tunelab db add results/gemm --db tuned.jsonl
  tunelab db add cache.json --db tuned.jsonl --precision 32 --type GPU --vendor AMD --name MI250X
  tunelab db import xgemm_32.hpp clblast_xgemm_*_32.json --db tuned.jsonl"
)]
pub(super) struct Add {
    /// Result folders, recordings or CLBlast's files
    #[arg(required = true, value_name = "PATH")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    location: Location,
    /// The kernel's name
    #[arg(long, value_name = "K")]
    kernel: Option<String>,
    /// The precision, such as 32. Results without one answer for any
    #[arg(long, value_name = "P")]
    precision: Option<String>,
    /// The problem size, such as 1024x512
    #[arg(long, value_name = "SIZE")]
    size: Option<Extents>,
    #[command(flatten)]
    device: DeviceFields,
    /// One side of the kernel's work-group, as an expression of the parameters; once for each dimension
    #[arg(long, value_name = "EXPRESSION")]
    needs_work_group: Vec<String>,
    /// The bytes of local memory that the kernel uses, as an expression of the parameters
    #[arg(long, value_name = "EXPRESSION")]
    needs_local_memory: Option<String>,
    #[command(flatten)]
    revision: Revision,
    #[command(flatten)]
    reading: Reading,
}

impl Add {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let mut labels = Labels::default();
        labels.kernel = self.kernel.unwrap_or_default();
        labels.precision = self.precision.unwrap_or_default();
        labels.size = self.size.unwrap_or_default().0;
        labels.device = self.device.into();
        if self.needs_local_memory.is_some() || !self.needs_work_group.is_empty() {
            labels.usage = Some(Usage::new(
                self.needs_local_memory,
                vec![self.needs_work_group],
            ));
        }
        let policy = self.revision.policy();
        let show = |notice| match notice {
            ImportNotice::Skipped(empty) => notify(format!("warning: {empty}, so it is skipped")),
            ImportNotice::Table(table) => notify(table),
        };
        let added = Database::import(
            &self.inputs,
            &labels,
            &self.reading.options()?,
            policy,
            show,
        )?;
        self.location
            .update(output, |database| database.merge(added, policy))
    }
}

/// Adds the contents of other databases
#[derive(Args)]
pub(super) struct MergeDatabases {
    /// The other databases
    #[arg(required = true, value_name = "FILE")]
    others: Vec<PathBuf>,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    revision: Revision,
}

impl MergeDatabases {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let policy = self.revision.policy();
        let others = Database::read_all(&self.others, policy)?;
        self.location
            .update(output, |database| database.merge(others, policy))
    }
}

/// Removes the results that have all of the given properties, spelled as `db list` shows them
#[derive(Args)]
pub(super) struct Remove {
    #[command(flatten)]
    location: Location,
    /// The kernel's name
    #[arg(long, value_name = "K", required_unless_present = "name")]
    kernel: Option<String>,
    /// The precision
    #[arg(long, value_name = "P")]
    precision: Option<String>,
    /// The device's name
    #[arg(long, value_name = "N")]
    name: Option<String>,
    /// The problem size
    #[arg(long, value_name = "SIZE")]
    size: Option<Extents>,
}

impl Remove {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let mut selection = Selection::default();
        selection.kernel = self.kernel;
        selection.precision = self.precision;
        selection.name = self.name;
        selection.size = self.size.map(|size| size.0);
        let (old, new) = tunelab_tasks::database::remove(&self.location.db, &selection)?;
        write_diff(output, &old, &new)
    }
}
