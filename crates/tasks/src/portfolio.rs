//! Times a kernel's winners at many sizes, so that a database can pick one for any size.

use std::path::Path;
use std::time::{Duration, Instant};

use itertools::{Itertools, izip};
use serde::Serialize;
use tunelab_database::{Batch, Database};
use tunelab_eval::{Experiment, Problem};
use tunelab_records::{Objective, Status};
use tunelab_space::{Assignment, Space, SpaceError, describe};

use crate::caller::Caller;
use crate::database::{not_held, store};
use crate::effects::check_settings;
use crate::error::Error;
use crate::notice::Notice;

/// Each save rewrites the file, so not every size gets one. This is how much an interruption can take.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);

/// The winners' results at one size.
#[derive(Debug, Serialize)]
pub struct TimedSize {
    /// The name of the problem that has this size.
    pub problem: String,
    /// Its kernel's name in the database.
    pub kernel: String,
    /// The extents.
    pub size: Vec<u64>,
    /// What the results are.
    pub objective: Objective,
    /// One for each winner.
    pub timings: Vec<TimedWinner>,
}

/// One winner's result at one size.
#[derive(Debug, Serialize)]
pub struct TimedWinner {
    /// Its values, in the problem's order.
    pub configuration: Assignment,
    /// `limit` if a rule excludes it here.
    pub status: Status,
    /// Its value of the objective, if it works.
    pub objective: Option<f64>,
}

impl TimedSize {
    /// The winner that does best here, with its result.
    pub fn best(&self) -> Option<(&Assignment, f64)> {
        let timings = self.timings.iter();
        let working = timings.filter_map(|timed| Some((&timed.configuration, timed.objective?)));
        let loss = |value| self.objective.orient(value);
        working.min_by(|&(_, one), &(_, other)| loss(one).total_cmp(&loss(other)))
    }
}

impl TimedWinner {
    fn new(configuration: Assignment, result: Result<f64, Status>) -> Self {
        Self {
            configuration,
            status: result.err().unwrap_or(Status::Ok),
            objective: result.ok(),
        }
    }
}

/// Times the winners that a database holds on each problem of an experiment, and adds the results to it.
///
/// `take` gets each size as soon as it is done.
pub fn time_portfolio(
    experiment: &Path,
    path: &Path,
    caller: &Caller,
    mut take: impl FnMut(TimedSize),
) -> Result<(), Error> {
    let database = Database::read(path)?;
    let experiment = Experiment::read(experiment, &caller.environment)?;
    let problems = experiment.problems();
    check_settings(&caller.environment, problems)?;
    caller.notify_of_tables(problems);
    // Every problem is checked before any is timed.
    let prepared: Vec<_> = problems
        .iter()
        .map(|problem| prepare(problem, &database, path))
        .try_collect()?;

    let mut unsaved = Vec::new();
    let mut saved = Instant::now();
    for (done, problem, (winners, mut batch)) in izip!(1.., problems, prepared) {
        let plan = problem.plan();
        let timings = time(problem, &winners, caller)?;
        for timed in &timings {
            batch.push(
                timed.configuration.values(),
                timed.objective.ok_or(timed.status),
            );
        }
        if !plan.replayed {
            batch.confirm();
        }
        unsaved.push(batch);
        if done == problems.len() || saved.elapsed() > SAVE_INTERVAL {
            store(unsaved.drain(..), path)?;
            saved = Instant::now();
        }
        take(TimedSize {
            problem: plan.name.clone(),
            kernel: plan.provenance.kernel.clone(),
            size: plan.provenance.size.clone(),
            objective: plan.objective.clone(),
            timings,
        });
    }
    Ok(())
}

/// The winners to time on a problem, and the batch that takes their results.
fn prepare(
    problem: &Problem,
    database: &Database,
    path: &Path,
) -> Result<(Vec<Assignment>, Batch), Error> {
    let plan = problem.plan();
    if plan.provenance.size.is_empty() {
        return Err(Error::Request(format!(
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
        return Err(not_held(&cause, database, path));
    }
    let batch = Batch::new(&plan.provenance, &plan.objective, &plan.parameters);
    database.check(&batch)?;
    Ok((winners, batch))
}

fn time(
    problem: &Problem,
    winners: &[Assignment],
    caller: &Caller,
) -> Result<Vec<TimedWinner>, Error> {
    let space = problem.space();
    let mut allowed = Vec::new();
    let mut excluded = Vec::new();
    for winner in winners {
        match space.resolve(winner) {
            Ok(configuration) => allowed.push(space.assignment(&configuration)),
            Err(SpaceError::Excluded(..)) => excluded.push(TimedWinner::new(
                in_order_of(space, winner),
                Err(Status::Limit),
            )),
            Err(error) => caller.notify(Notice::Warning(format!(
                "{} is left out: {error}",
                describe(winner)
            ))),
        }
    }
    let results = problem.compare(&allowed)?;
    let timed = izip!(allowed, results).map(|(values, result)| TimedWinner::new(values, result));
    Ok(timed.chain(excluded).collect())
}

fn in_order_of(space: &Space, values: &Assignment) -> Assignment {
    let names = space.parameters().iter().map(|parameter| parameter.name());
    names
        .filter_map(|name| Some((name.to_owned(), values.get(name)?.clone())))
        .collect()
}
