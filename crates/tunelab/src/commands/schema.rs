//! `tunelab schema`.

use std::io::Write;

use clap::{Args, ValueEnum};
use tunelab_eval::{Experiment, ProblemFile};

use crate::error::CommandError;
use crate::output::write_json;

/// Prints the JSON schema of experiment or problem files, for an editor
#[derive(Args)]
#[command(after_help = "Example:
  tunelab schema problem > problem.schema.json
and then, as a problem file's first line: #:schema problem.schema.json")]
pub(super) struct Schema {
    file: FileKind,
}

#[derive(Clone, Copy, ValueEnum)]
enum FileKind {
    Experiment,
    Problem,
}

impl Schema {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), CommandError> {
        let schema = match self.file {
            FileKind::Experiment => Experiment::schema(),
            FileKind::Problem => ProblemFile::schema(),
        };
        Ok(write_json(output, &schema)?)
    }
}
