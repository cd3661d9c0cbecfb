//! Finds a GPU kernel's fastest configuration, and compares the search strategies that do so.
//!
//! [`main`] is the whole `tunelab` command line. A program that calls it with a registry of its own gets every
//! command with its strategies added:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let registry = tunelab::Registry::builtin();
//!     // registry.add(my_strategy::factory())
//!     tunelab::main(registry)
//! }
//! ```
//!
//! To tune from Rust code, build a [`space::Space`], and ask a [`Tuner`] for trials. To have them measured for you,
//! or to compare strategies, make an [`eval::Problem`] and run an [`eval::Experiment`].

mod arguments;
mod commands;
mod destination;
mod error;
mod interrupt;
mod invocation;
mod output;
mod runner;
mod sizes;
mod summaries;
mod terminal;

use std::io::{self, BufWriter};
use std::process::ExitCode;

use clap::Parser;
pub use invocation::Invocation;
pub use tunelab_database as database;
pub use tunelab_device::{WorkerCommand, serve_if_worker};
pub use tunelab_eval::{self as eval, Environment};
pub use tunelab_formats as formats;
pub use tunelab_records as records;
pub use tunelab_report as report;
pub use tunelab_space as space;
pub use tunelab_strategies::{self as strategies, Registry};
pub use tunelab_tasks as tasks;
pub use tunelab_tuner::{self as tuner, Tuner};

/// Runs the command that the process's arguments name. Call it first in `main`, and return its result.
///
/// It takes a [`Registry`], or an [`Environment`] that also has source generators.
pub fn main(environment: impl Into<Environment>) -> ExitCode {
    serve_if_worker();
    let invocation = Invocation {
        program: Vec::new(),
        arguments: std::env::args_os().skip(1).collect(),
    };
    execute(&invocation, environment.into()).into()
}

/// Runs a command within another program, and gives its exit status. It exits if the arguments are wrong.
pub fn execute(invocation: &Invocation, environment: Environment) -> u8 {
    let words = std::iter::once("tunelab".into()).chain(invocation.arguments.clone());
    let output = &mut BufWriter::new(io::stdout());
    let outcome = commands::Cli::parse_from(words).execute(invocation, environment, output);
    outcome.map_or_else(error::CommandError::report, |()| 0)
}
