//! One program with strategies from two crates.

use std::process::ExitCode;

use tunelab::strategies::RegistryError;

fn main() -> Result<ExitCode, RegistryError> {
    let mut registry = tunelab::Registry::builtin();
    registry.add(hill_climb::factory())?;
    registry.add(spread::factory())?;
    Ok(tunelab::main(registry))
}
