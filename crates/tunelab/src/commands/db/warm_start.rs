//! `tunelab tune --db`.

use std::path::Path;

use itertools::Itertools;
use tunelab_database::{Batch, Database, WarmStart};
use tunelab_eval::Problem;
use tunelab_records::Status;
use tunelab_records::journal::{ProblemPlan, Results};
use tunelab_space::{Assignment, Configuration};
use tunelab_strategies::Prior;

use super::file::store;
use crate::error::CommandError;
use crate::output::notify;

/// The most winners that are measured first. They also get no more than half of a budget of evaluations.
const MOST_WINNERS: usize = 32;

/// The problem with the database's defaults and winners to be measured first, and its measurements as priors.
pub(crate) fn start_warm(problem: Problem, path: &Path) -> Result<Problem, CommandError> {
    let plan = problem.plan();
    let database = open_for(plan, path)?;
    let start = database.warm_start(&plan.provenance);
    let first = first_to_measure(&problem, &start);
    notify(format!(
        "{}: {} configurations of `{}` to measure first, {} sets of measurements to learn from",
        path.display(),
        first.len(),
        plan.provenance.kernel,
        start.priors.len()
    ));
    let wrong = database.failures(&plan.provenance, Status::Incorrect);
    let wrong = within_space(&problem, &wrong).collect_vec();
    let log = format!(
        "it was caught wrong before, as {} records; `db remove` forgets that",
        path.display()
    );
    let mut problem = problem.with_first(first).with_caught_wrong(wrong, &log);
    for measured in start.priors {
        let prior = Prior::new(measured.space, measured.losses);
        problem.check_prior(&path.display().to_string(), &prior)?;
        problem = problem.with_prior(prior.into());
    }
    Ok(problem)
}

/// A live tuning can begin a database, and is refused now if that could not take its results.
fn open_for(plan: &ProblemPlan, path: &Path) -> Result<Database, CommandError> {
    if plan.replayed {
        return Ok(Database::read(path)?);
    }
    let database = if path.exists() {
        Database::read(path)?
    } else {
        Database::default()
    };
    let batch = Batch::new(&plan.provenance, &plan.objective, &plan.parameters);
    if let Err(error) = database.check(&batch) {
        let remedy = "tune without --db, and add the results with `tunelab db add`";
        return Err(CommandError::BadInput(format!(
            "{} cannot take the results, so {remedy}: {error}",
            path.display()
        )));
    }
    Ok(database)
}

fn first_to_measure(problem: &Problem, start: &WarmStart) -> Vec<Configuration> {
    let most_winners = match problem.plan().budget.evaluations {
        Some(budget) => MOST_WINNERS.min(budget / 2),
        None => MOST_WINNERS,
    };
    let defaults = within_space(problem, &start.defaults).collect_vec();
    let winners = within_space(problem, &start.winners)
        .filter(|winner| !defaults.contains(winner))
        .take(most_winners);
    defaults.iter().cloned().chain(winners).collect()
}

/// Another device's winner can lie outside this space, or pass this device's limits.
fn within_space(
    problem: &Problem,
    candidates: &[Assignment],
) -> impl Iterator<Item = Configuration> {
    candidates
        .iter()
        .filter_map(|values| problem.space().resolve(values).ok())
}

/// Adds a live tuning's results. A replay measures nothing new.
pub(crate) fn keep_results(results: &Results, path: &Path) -> Result<(), CommandError> {
    if results.problems().all(|problem| !problem.plan.replayed) {
        store(Batch::from_results(results), path)?;
        notify(format!("results added to {}", path.display()));
    }
    Ok(())
}
