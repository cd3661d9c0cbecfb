//! What the Python package of the same release needs. It can change with any release.

use std::io::{self, BufWriter, Write};

use clap::Parser;
use tunelab_eval::Environment;

use crate::commands::Cli;
use crate::embedding::EMBEDDING;
pub use crate::embedding::{Embedding, Listener, Notice};
pub use crate::error::CommandError;

/// Runs a command as the executable would, and gives its exit status. It exits if the arguments are wrong.
pub fn main(embedding: Embedding, environment: Environment) -> u8 {
    let cli = Cli::parse_from(words(&embedding));
    let output = &mut BufWriter::new(io::stdout());
    execute_within(embedding, cli, environment, output).map_or_else(CommandError::report, |()| 0)
}

/// Runs a command, and gives what it prints.
pub fn execute(embedding: Embedding, environment: Environment) -> Result<String, CommandError> {
    let cli = Cli::try_parse_from(words(&embedding)).map_err(|error| {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        CommandError::bad_input(cause.trim_start_matches("error: "))
    })?;
    let mut output = Vec::new();
    execute_within(embedding, cli, environment, &mut output)?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

fn words(embedding: &Embedding) -> impl Iterator<Item = &str> {
    let arguments = embedding.arguments.iter().map(String::as_str);
    std::iter::once("tunelab").chain(arguments)
}

fn execute_within(
    embedding: Embedding,
    cli: Cli,
    environment: Environment,
    output: &mut dyn Write,
) -> Result<(), CommandError> {
    EMBEDDING.set(Some(embedding));
    let outcome = cli.execute(environment, output);
    EMBEDDING.set(None);
    outcome
}
