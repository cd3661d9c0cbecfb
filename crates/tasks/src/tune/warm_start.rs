//! Begins a tuning with what a database knows.

use std::path::Path;

use itertools::Itertools;
use tunelab_database::{Database, WarmStart};
use tunelab_eval::Problem;

use tunelab_records::{Status, file_stem};
use tunelab_space::{Assignment, Configuration};
use tunelab_strategies::Prior;

use crate::caller::Caller;
use crate::database::open_for;
use crate::error::Error;
use crate::notice::Notice;

/// The most winners that are measured first. They also get no more than half of a budget of evaluations.
const MOST_WINNERS: usize = 32;

/// The problem with the database's defaults and winners to be measured first, and its measurements as priors.
pub(super) fn start_warm(problem: Problem, path: &Path, caller: &Caller) -> Result<Problem, Error> {
    let plan = problem.plan();
    let database = match plan.replayed {
        true => Database::read(path)?,
        false => open_for(&problem, path)?,
    };
    let start = database.warm_start(&plan.provenance);
    let first = first_to_measure(&problem, &start);
    caller.notify(Notice::WarmStart {
        database: path.to_owned(),
        kernel: plan.provenance.kernel.clone(),
        first: first.len(),
        priors: start.priors.len(),
    });
    let log = format!(
        "it was caught wrong before, as {} records; `db remove` forgets that",
        path.display()
    );
    let mut problem = problem.with_first(first).map_single_sizes(|part| {
        let wrong = database.failures(&part.plan().provenance, Status::Incorrect);
        let wrong = within_space(&part, &wrong).collect_vec();
        part.with_caught_wrong(wrong, &log)
    });
    for measured in start.priors {
        let prior = Prior::new(measured.space, measured.losses)
            .measured_at(&measured.origin)
            .named(file_stem(path));
        problem.check_prior(&path.display().to_string(), &prior)?;
        problem = problem.with_prior(prior.into());
    }
    Ok(problem)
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
