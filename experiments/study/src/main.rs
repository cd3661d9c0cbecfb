//! The whole tunelab command line, with the strategy under study beside the built-in ones.

mod climber;

use std::process::ExitCode;

use tunelab::strategies::RegistryError;

fn main() -> Result<ExitCode, RegistryError> {
    let mut registry = tunelab::Registry::builtin();
    registry.add(climber::factory())?;
    Ok(tunelab::main(registry))
}
