//! The commands, one to a file.

mod bundle;
mod completions;
mod db;
mod devices;
mod export;
mod merge;
mod new;
mod report;
mod reproduce;
mod run;
mod schema;
mod space;
mod strategies;
mod submit;
mod suite;
mod trial;
mod tune;

use std::io::Write;

use clap::{CommandFactory, Parser, Subcommand};
use tunelab_eval::Environment;

use crate::error::CommandError;
use crate::invocation::Invocation;
use crate::terminal::Terminal;

/// Finds a kernel's fastest configuration, and compares the search strategies that do so.
#[derive(Parser)]
#[command(name = "tunelab", version, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 on success, 2 for a bad file or argument, 1 for any other failure."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::RunExperiment),
    Tune(tune::Tune),
    Try(trial::Try),
    Space(space::DescribeSpace),
    Report(report::WriteReport),
    Export(export::ExportResults),
    Merge(merge::MergeShards),
    Submit(submit::Submit),
    Suite(suite::Suite),
    Bundle(bundle::Bundle),
    Reproduce(reproduce::Reproduce),
    Db(db::Db),
    Devices(devices::Devices),
    Strategies(strategies::Strategies),
    New(new::New),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

impl Cli {
    pub(crate) fn execute(
        self,
        invocation: &Invocation,
        environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let terminal = Terminal::new(environment, invocation.command());
        let outcome = match self.command {
            Command::Run(command) => command.execute(terminal, output),
            Command::Tune(command) => command.execute(terminal, output),
            Command::Try(command) => command.execute(terminal, output),
            Command::Space(command) => command.execute(terminal, output),
            Command::Report(command) => command.execute(&terminal.caller, output),
            Command::Export(command) => command.execute(output),
            Command::Merge(command) => command.execute(output),
            Command::Submit(command) => command.execute(invocation, terminal, output),
            Command::Suite(command) => command.execute(&terminal.caller, output),
            Command::Bundle(command) => command.execute(&terminal.caller),
            Command::Reproduce(command) => command.execute(terminal, output),
            Command::Db(command) => command.execute(terminal, output),
            Command::Devices(command) => command.execute(&terminal.caller.environment, output),
            Command::Strategies(command) => command.execute(&terminal.caller.environment, output),
            Command::New(command) => command.execute(&terminal.caller.environment, output),
            Command::Schema(command) => command.execute(output),
            Command::Completions(command) => command.execute(Self::command(), output),
        };
        let flushed = output.flush();
        outcome?;
        Ok(flushed?)
    }
}
