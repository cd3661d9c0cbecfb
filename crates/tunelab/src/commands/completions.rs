//! `tunelab completions`.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::error::Failure;

/// Prints a script that completes tunelab's commands in a shell
#[derive(Args)]
#[command(after_help = "Example:
  tunelab completions bash > ~/.local/share/bash-completion/completions/tunelab")]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(self, output: &mut dyn Write) -> Result<(), Failure> {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut super::Cli::command(),
            "tunelab",
            &mut script,
        );
        Ok(output.write_all(&script)?)
    }
}
