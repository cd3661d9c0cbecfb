//! `tunelab db export`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tunelab_database::Selection;
use tunelab_tasks::database::not_held;

use super::arguments::Extents;
use super::file::Location;
use crate::destination::write_to;
use crate::error::CommandError;

/// Writes the database's answers in a form that a library can compile in
#[derive(Args)]
pub(super) struct ExportDatabase {
    #[command(flatten)]
    location: Location,
    /// What to write
    #[arg(long, ignore_case = true, default_value = "clblast")]
    format: DatabaseFormat,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Writes only this kernel
    #[arg(long, value_name = "K")]
    kernel: Option<String>,
    /// Writes only this precision
    #[arg(long, value_name = "P")]
    precision: Option<String>,
    /// The size that a CLBlast table is for [default: all sizes together]
    #[arg(long, value_name = "SIZE")]
    size: Option<Extents>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DatabaseFormat {
    /// A table in the syntax of CLBlast's database
    Clblast,
    /// A C header with the answers, the fallbacks and the choice by size
    C,
    /// A tunelab database
    Database,
}

impl ExportDatabase {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        if self.size.is_some() && self.format != DatabaseFormat::Clblast {
            return Err(CommandError::bad_input(
                "--size is for --format clblast; the other formats keep all sizes",
            ));
        }
        let mut selection = Selection::default();
        selection.kernel = self.kernel;
        selection.precision = self.precision;
        let mut database = self.location.read()?;
        let selected = database.remove(&selection);
        if selected.is_empty() {
            return Err(
                not_held("there is nothing to export", &database, &self.location.db).into(),
            );
        }
        let text = match self.format {
            DatabaseFormat::Clblast => selected.to_clblast(&self.size.unwrap_or_default().0)?,
            DatabaseFormat::C => selected.to_c_header()?,
            DatabaseFormat::Database => selected.to_string(),
        };
        write_to(self.output.as_deref(), output, |output| {
            Ok(output.write_all(text.as_bytes())?)
        })
    }
}
