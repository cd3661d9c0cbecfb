//! `tunelab db portfolio`.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use itertools::{Itertools, Position};
use serde_json::json;
use tunelab_database::Batch;
use tunelab_eval::{Environment, Experiment, Problem};
use tunelab_records::Status;
use tunelab_space::{Assignment, SpaceError, describe};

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

type Timed = (Assignment, Result<f64, Status>);

impl Portfolio {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut environment);
        let (database, path) = (self.location.read()?, &self.location.db);
        let experiment = Experiment::read(&self.experiment, &environment)?;
        let mut work = Vec::new();
        for problem in experiment.problems() {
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
                return Err(not_held(&cause, &database, path));
            }
            let batch = Batch::new(&plan.provenance, &plan.objective, &plan.parameters);
            database.check(&batch)?;
            work.push((problem, winners, batch));
        }
        let (mut timings, mut unsaved, mut saved) = (Vec::new(), Vec::new(), Instant::now());
        for (position, (problem, winners, mut batch)) in work.into_iter().with_position() {
            let (plan, timed) = (problem.plan(), time(problem, &winners)?);
            timed
                .iter()
                .for_each(|(values, result)| batch.push(values.values(), *result));
            unsaved.push(batch);
            if matches!(position, Position::Last | Position::Only)
                || saved.elapsed() > SAVE_INTERVAL
            {
                store(unsaved.drain(..), path)?;
                saved = Instant::now();
            }
            let working = timed
                .iter()
                .filter_map(|(values, result)| Some((values, result.ok()?)));
            let best = working.min_by(|a, b| {
                plan.objective
                    .orient(a.1)
                    .total_cmp(&plan.objective.orient(b.1))
            });
            let best = best.map(|(values, best)| {
                format!(
                    "{} at {}",
                    quantity(best, &plan.objective),
                    describe(values)
                )
            });
            let line = format!(
                "{}: best of {}: {} ({})",
                plan.name,
                timed.len(),
                best.as_deref().unwrap_or("none works"),
                plan.objective
            );
            if self.json {
                notify(line)
            } else {
                writeln!(output, "{line}").and_then(|()| output.flush())?
            }
            let rows = timed.iter().map(|(values, result)| {
                json!({ "configuration": values, "status": result.err().unwrap_or_default(), "objective": result.ok() })
            });
            timings.push(json!({
                "problem": plan.name,
                "kernel": plan.provenance.kernel,
                "size": plan.provenance.size,
                "objective": plan.objective,
                "timings": rows.collect_vec(),
            }));
        }
        Ok(if self.json {
            write_json(output, &timings)
        } else {
            Ok(())
        }?)
    }
}

/// Each winner's values, in the problem's order, with its result. One that a rule excludes here has failed.
fn time(problem: &Problem, winners: &[Assignment]) -> Result<Vec<Timed>, CommandError> {
    let space = problem.space();
    let (mut allowed, mut excluded) = (Vec::new(), Vec::new());
    for winner in winners {
        match space.resolve(winner) {
            Ok(configuration) => allowed.push(space.assignment(&configuration)),
            Err(SpaceError::Excluded(..)) => {
                let values = space
                    .parameters()
                    .iter()
                    .filter_map(|known| winner.get_key_value(known.name()));
                excluded.push((
                    values
                        .map(|(name, value)| (name.clone(), value.clone()))
                        .collect(),
                    Err(Status::Limit),
                ));
            }
            Err(error) => notify(format!(
                "warning: {} is left out: {error}",
                describe(winner)
            )),
        }
    }
    let results = problem.compare(&allowed)?;
    Ok(allowed.into_iter().zip(results).chain(excluded).collect())
}
