//! `tunelab run`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tunelab_eval::{Environment, Experiment, ProblemFile};
use tunelab_records::journal::{Results, Shard};

use crate::arguments::TargetArguments;
use crate::error::CommandError;
use crate::output::{columns, describe_problem, quantity};
use crate::runner::RunArguments;
use crate::runner::conclusion::conclude;
use crate::runner::spending::Spending;

/// Runs or resumes an experiment, ranks its strategies and writes report.html
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab run quickstart.toml
  tunelab run study.toml --shard 0/4 --out results/part-0
  tunelab run study.toml --redo annealing")]
pub(super) struct RunExperiment {
    /// An experiment file
    pub(super) experiment: PathBuf,
    /// Does only part I of N equal parts of the runs, with I counted from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    pub(super) runner: RunArguments,
    #[command(flatten)]
    pub(super) target: TargetArguments,
}

impl RunExperiment {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut environment);
        self.runner.apply(&mut environment);
        let experiment = Experiment::read(&self.experiment, &environment).map_err(|error| {
            match ProblemFile::read(&self.experiment) {
                Ok(_) => CommandError::BadInput(format!(
                    "{} is a problem; use `tunelab tune`",
                    self.experiment.display()
                )),
                Err(_) => error.into(),
            }
        })?;
        let folder = self.runner.folder(&self.experiment);
        let outcome = self
            .runner
            .run(&experiment, &folder, self.shard, &environment)?;
        let printed =
            summarise(&outcome.results, outcome.stopped, output).and_then(|()| output.flush());
        conclude(&outcome, &folder).and(printed.map_err(CommandError::from))
    }
}

fn summarise(results: &Results, stopped: bool, output: &mut dyn Write) -> io::Result<()> {
    for problem in results
        .problems()
        .filter(|problem| stopped || !problem.plan.replayed)
    {
        let best = results.winner(problem).map(|(values, best)| {
            let objective = &problem.plan.objective;
            let values = tunelab_space::describe(&problem.assignment(values));
            [
                "best".to_owned(),
                format!("{} at {values} ({objective})", quantity(best, objective)),
            ]
        });
        let spending = (!problem.plan.replayed).then(|| Spending::new(results, problem).lines());
        let heading = ["problem".to_owned(), describe_problem(&problem.plan)];
        writeln!(
            output,
            "{}\n",
            columns(
                [heading]
                    .into_iter()
                    .chain(best)
                    .chain(spending.into_iter().flatten())
            )
        )?;
    }
    // The statistics of a large experiment could outlast the time that a stop is given.
    if stopped {
        Ok(())
    } else {
        writeln!(output, "{}", tunelab_report::ranking(results).trim_end())
    }
}
