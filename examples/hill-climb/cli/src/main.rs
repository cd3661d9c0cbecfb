//! The whole tunelab command line, with this crate's strategy beside the built-in ones.

use std::process::ExitCode;

use tunelab::strategies::RegistryError;

fn main() -> Result<ExitCode, RegistryError> {
    let mut registry = tunelab::Registry::builtin();
    registry.add(hill_climb::factory())?;
    Ok(tunelab::main(registry))
}
