//! `tunelab completions`.

use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::error::CommandError;

/// Prints a script that completes tunelab's commands in a shell
#[derive(Args)]
#[command(after_help = "Example:
  tunelab completions bash > ~/.local/share/bash-completion/completions/tunelab")]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(
        self,
        mut command_line: Command,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line, "tunelab", &mut script);
        Ok(output.write_all(&script)?)
    }
}
