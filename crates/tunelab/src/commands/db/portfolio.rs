//! `tunelab db portfolio`.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use tunelab_database::{Batch, Database};
use tunelab_eval::{Environment, Experiment, Problem};
use tunelab_records::Status;
use tunelab_records::journal::ProblemPlan;
use tunelab_space::{Assignment, Space, SpaceError, describe};

use super::file::{Location, not_held, store};
use crate::arguments::TargetArguments;
use crate::error::CommandError;
use crate::output::{notify, quantity, write_json};

/// Each save rewrites the file, so not every size gets one. This is how much an interruption can take.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);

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

/// One problem, with the winners to time on it and the batch that takes their results.
struct SizeToTime<'a> {
    problem: &'a Problem,
    winners: Vec<Assignment>,
    batch: Batch,
}

struct TimedWinner {
    values: Assignment,
    result: Result<f64, Status>,
}

impl Portfolio {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut environment);
        let database = self.location.read()?;
        let experiment = Experiment::read(&self.experiment, &environment)?;
        self.target.check_effect(experiment.problems())?;
        // Every problem is checked before any is timed.
        let mut sizes = Vec::new();
        for problem in experiment.problems() {
            sizes.push(self.prepare(problem, &database)?);
        }

        let count = sizes.len();
        let mut timings = Vec::new();
        let mut unsaved = Vec::new();
        let mut saved = Instant::now();
        for (index, mut size) in sizes.into_iter().enumerate() {
            let timed = time(size.problem, &size.winners)?;
            for winner in &timed {
                size.batch.push(winner.values.values(), winner.result);
            }
            if !size.problem.plan().replayed {
                size.batch.confirm();
            }
            unsaved.push(size.batch);
            let is_last = index + 1 == count;
            if is_last || saved.elapsed() > SAVE_INTERVAL {
                store(unsaved.drain(..), &self.location.db)?;
                saved = Instant::now();
            }
            let plan = size.problem.plan();
            let line = describe_best(plan, &timed);
            if self.json {
                notify(line);
            } else {
                writeln!(output, "{line}")?;
                output.flush()?;
            }
            timings.push(as_json(plan, &timed));
        }
        if self.json {
            write_json(output, &timings)?;
        }
        Ok(())
    }

    fn prepare<'a>(
        &self,
        problem: &'a Problem,
        database: &Database,
    ) -> Result<SizeToTime<'a>, CommandError> {
        let plan = problem.plan();
        if plan.provenance.size.is_empty() {
            return Err(CommandError::BadInput(format!(
                "problem `{}` declares no `size`",
                plan.name
            )));
        }
        let winners = database.winners(&plan.provenance);
        if winners.is_empty() {
            let cause = format!(
                "`{}` has no winners on {} yet",
                plan.provenance.kernel, plan.provenance.device
            );
            return Err(not_held(&cause, database, &self.location.db));
        }
        let batch = Batch::new(&plan.provenance, &plan.objective, &plan.parameters);
        database.check(&batch)?;
        Ok(SizeToTime {
            problem,
            winners,
            batch,
        })
    }
}

/// Each winner's values, in the problem's order, with its result. One that a rule excludes here has failed.
fn time(problem: &Problem, winners: &[Assignment]) -> Result<Vec<TimedWinner>, CommandError> {
    let space = problem.space();
    let mut allowed = Vec::new();
    let mut excluded = Vec::new();
    for winner in winners {
        match space.resolve(winner) {
            Ok(configuration) => allowed.push(space.assignment(&configuration)),
            Err(SpaceError::Excluded(..)) => excluded.push(TimedWinner {
                values: in_order_of(space, winner),
                result: Err(Status::Limit),
            }),
            Err(error) => notify(format!(
                "warning: {} is left out: {error}",
                describe(winner)
            )),
        }
    }
    let results = problem.compare(&allowed)?;
    let mut timed = Vec::new();
    for (values, result) in allowed.into_iter().zip(results) {
        timed.push(TimedWinner { values, result });
    }
    timed.extend(excluded);
    Ok(timed)
}

fn in_order_of(space: &Space, values: &Assignment) -> Assignment {
    let mut ordered = Assignment::new();
    for parameter in space.parameters() {
        if let Some(value) = values.get(parameter.name()) {
            ordered.insert(parameter.name().to_owned(), value.clone());
        }
    }
    ordered
}

fn describe_best(plan: &ProblemPlan, timed: &[TimedWinner]) -> String {
    let objective = &plan.objective;
    let working = timed
        .iter()
        .filter_map(|winner| Some((&winner.values, winner.result.ok()?)));
    let best = working
        .min_by(|&(_, one), &(_, other)| objective.orient(one).total_cmp(&objective.orient(other)));
    let best = match best {
        Some((values, result)) => {
            format!("{} at {}", quantity(result, objective), describe(values))
        }
        None => "none works".to_owned(),
    };
    format!(
        "{}: best of {}: {best} ({objective})",
        plan.name,
        timed.len()
    )
}

fn as_json(plan: &ProblemPlan, timed: &[TimedWinner]) -> serde_json::Value {
    let rows = timed.iter().map(|winner| {
        json!({
            "configuration": winner.values,
            "status": winner.result.err().unwrap_or(Status::Ok),
            "objective": winner.result.ok(),
        })
    });
    json!({
        "problem": plan.name,
        "kernel": plan.provenance.kernel,
        "size": plan.provenance.size,
        "objective": plan.objective,
        "timings": rows.collect_vec(),
    })
}
