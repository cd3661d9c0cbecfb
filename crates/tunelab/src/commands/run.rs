//! `tunelab run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use tunelab_eval::Outcome;
use tunelab_records::journal::{ProblemResults, Results, Shard};
use tunelab_report::{Report, Selection, quantity};
use tunelab_tasks::{SetAside, SizesOutcome, Spending};

use crate::arguments::TargetArguments;
use crate::error::CommandError;
use crate::output::{HeadedLines, describe_problem, write_json};
use crate::runner::RunArguments;
use crate::sizes::sizes_as_text;
use crate::summaries::{add_set_aside, add_spending};
use crate::terminal::Terminal;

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
    /// A tuning database that gets the results of the live problems
    #[arg(long, value_name = "DB")]
    db: Option<PathBuf>,
    /// Prints the ranking as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) runner: RunArguments,
    #[command(flatten)]
    pub(super) target: TargetArguments,
}

impl RunExperiment {
    pub(super) fn execute(
        self,
        mut terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut terminal.caller.environment)?;
        self.runner.apply(&mut terminal.caller.environment);
        let mut options = self.runner.options();
        options.shard = self.shard;
        let finished = terminal.watch(|caller| {
            tunelab_tasks::run(&self.experiment, self.runner.out, self.db, options, caller)
        })??;
        let outcome = &finished.outcome;
        let printed = if self.json {
            write_json(output, &as_json(outcome, &finished.folder)?)
        } else {
            summarise(&outcome.results, outcome.stopped, output)
        };
        let printed = printed.and_then(|()| output.flush());
        // The report is written even if the summary could not be.
        finished.conclude(&terminal.caller)?;
        Ok(printed?)
    }
}

/// A run that was stopped has no ranking.
fn as_json(outcome: &Outcome, folder: &Path) -> Result<serde_json::Value, CommandError> {
    let mut content = json!({});
    if !outcome.stopped {
        content = Report::new(&outcome.results, Selection::default())?.ranking_json();
    }
    content["stopped"] = json!(outcome.stopped);
    content["folder"] = json!(folder.to_string_lossy());
    Ok(content)
}

fn summarise(results: &Results, stopped: bool, output: &mut dyn Write) -> io::Result<()> {
    for problem in results.problems() {
        if stopped || !problem.plan.replayed {
            writeln!(output, "{}\n", summary_of(results, problem))?;
            if let Some(sizes) = SizesOutcome::new(results, problem) {
                writeln!(
                    output,
                    "{}\n",
                    sizes_as_text(&sizes, &problem.plan.objective)
                )?;
            }
        }
    }
    // The statistics of a large experiment could outlast the time that a stop is given.
    if !stopped {
        writeln!(output, "{}", tunelab_report::ranking(results).trim_end())?;
    }
    Ok(())
}

fn summary_of(results: &Results, problem: &ProblemResults) -> HeadedLines {
    let mut lines = HeadedLines::default();
    lines.add("problem", describe_problem(&problem.plan, problem.check()));
    if problem.plan.objective.has_front() {
        let members = results.front(problem).len();
        lines.add(
            "front",
            format!(
                "{members} of the configurations ({})",
                problem.plan.objective
            ),
        );
    } else if let Some((values, best)) = results.winner(problem) {
        let objective = &problem.plan.objective;
        let values = tunelab_space::describe(&problem.assignment(values));
        let best = quantity(best, objective);
        lines.add("best", format!("{best} at {values} ({objective})"));
    }
    if !problem.plan.replayed {
        lines.add_unless_empty("", results.caution(problem).unwrap_or_default());
        add_set_aside(
            &mut lines,
            &SetAside::all(results, problem),
            &problem.plan.objective,
        );
        add_spending(&mut lines, &Spending::new(results, problem), false);
    }
    lines
}
