//! `tunelab db portfolio`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tunelab_report::quantity;
use tunelab_space::describe;
use tunelab_tasks::{TimedSize, time_portfolio};

use super::file::Location;
use crate::arguments::TargetArguments;
use crate::error::CommandError;
use crate::output::{notify, write_json};
use crate::terminal::Terminal;

/// Times a kernel's winners at every size of an experiment, so that the database can pick one for any size
///
/// The winners are those that the database holds for the device. A size need not have been tuned.
#[derive(Args)]
#[command(after_help = "Example:
  tunelab run sizes.toml
  tunelab db add results/sizes --db tuned.jsonl
  tunelab db portfolio sizes.toml --db tuned.jsonl")]
pub(super) struct Portfolio {
    /// An experiment file. Its problems are used; its strategies and budgets are not
    experiment: PathBuf,
    #[command(flatten)]
    location: Location,
    /// Prints every timing as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetArguments,
}

impl Portfolio {
    pub(super) fn execute(
        self,
        mut terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut terminal.caller.environment)?;
        let mut sizes = Vec::new();
        let mut printed = Ok(());
        let take = |size: TimedSize| {
            let line = describe_best(&size);
            if self.json {
                notify(line);
            } else if printed.is_ok() {
                printed = writeln!(output, "{line}").and_then(|()| output.flush());
            }
            sizes.push(size);
        };
        time_portfolio(&self.experiment, &self.location.db, &terminal.caller, take)?;
        if self.json {
            write_json(output, &sizes)?;
        }
        Ok(printed?)
    }
}

fn describe_best(size: &TimedSize) -> String {
    let objective = &size.objective;
    let best = match size.best() {
        Some((values, result)) => {
            format!("{} at {}", quantity(result, objective), describe(values))
        }
        None => "none works".to_owned(),
    };
    format!(
        "{}: best of {}: {best} ({objective})",
        size.problem,
        size.timings.len()
    )
}
