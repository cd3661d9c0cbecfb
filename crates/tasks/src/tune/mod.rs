//! Finds the best configuration of one problem.

mod summary;
mod warm_start;

use std::path::PathBuf;

pub use summary::{Best, Measured, Member, Summary, Winner};
use tunelab_eval::{BudgetRule, Experiment, Problem, RunOptions, Verifier};
use tunelab_formats::ReadOptions;
use tunelab_records::journal::Pick;
use tunelab_strategies::{Factory, OptionValues};
use warm_start::start_warm;

use crate::caller::Caller;
use crate::effects::{check_reading, check_settings};
use crate::error::Error;
use crate::run::{Finished, default_folder, run_in};

const DEFAULT_EVALUATIONS: usize = 220;

/// What to tune, and how.
pub struct TuneRequest {
    /// A problem file, a T1 file or a recording.
    pub problem: PathBuf,
    /// The objective, and how recordings are read.
    pub reading: ReadOptions,
    /// The strategy.
    pub strategy: Factory,
    /// Its options.
    pub options: OptionValues,
    /// Without a limit, 220 evaluations, or all for an exhaustive strategy.
    pub budget: BudgetRule,
    /// The seed of the search.
    pub seed: u64,
    /// The most evaluations pending at once. By default, one for each compiler and device.
    pub in_flight: Option<usize>,
    /// Recordings for the strategy to learn from.
    pub priors: Vec<PathBuf>,
    /// A database that says where to begin, and gets the results.
    pub database: Option<PathBuf>,
    /// What to take from a front: an objective, or an expression of them.
    pub pick: Option<String>,
    /// With many sizes, the share that the portfolio may lose against any winner.
    pub loss: Option<f64>,
    /// A check of outputs in place of the problem's own.
    pub verifier: Option<Verifier>,
    /// By default the problem's [`default_folder`].
    pub out: Option<PathBuf>,
    /// What to do with the results that the folder has.
    pub run: RunOptions,
}

/// A tuning that has ended or was stopped.
#[must_use = "only `conclude` says whether it has succeeded"]
pub struct Tuning {
    /// Its folder and results.
    pub finished: Finished,
    problem: Problem,
    pick: Option<Pick>,
}

/// Runs or resumes a tuning.
pub fn tune(request: TuneRequest, caller: &Caller) -> Result<Tuning, Error> {
    let problem = request.problem(caller)?;
    let pick = request
        .pick
        .map(|text| Pick::new(&problem.plan().objective, &text));
    let pick = pick.transpose().map_err(Error::of_request)?;
    let experiment = Experiment::tuning(
        problem.clone(),
        &request.strategy,
        &request.options,
        request.seed,
    )?;
    let folder = request
        .out
        .unwrap_or_else(|| default_folder(&request.problem));
    Ok(Tuning {
        finished: run_in(&experiment, folder, request.database, request.run, caller)?,
        problem,
        pick,
    })
}

impl Tuning {
    /// The winner or the front, and how it was found.
    pub fn summary(&self) -> Result<Summary, Error> {
        Summary::new(&self.problem, &self.finished, self.pick.as_ref())
    }

    /// See [`Finished::conclude`].
    pub fn conclude(&self, caller: &Caller) -> Result<(), Error> {
        self.finished.conclude(caller)
    }
}

impl TuneRequest {
    fn problem(&self, caller: &Caller) -> Result<Problem, Error> {
        let mut problem = self.read_problem(caller)?;
        if let Some(verifier) = self.verifier.clone() {
            problem = problem.with_verifier(verifier)?;
        }
        if let Some(loss) = self.loss {
            problem = problem.with_loss(loss)?;
        }
        check_settings(&caller.environment, [&problem])?;
        if self.priors.is_empty() {
            check_reading(&self.reading, problem.plan().replayed)?;
        }
        let mut rule = self.budget.clone();
        // With a budget of its own, a replay shows what a search would find.
        if rule.evaluations.is_none() && rule.seconds.is_none() && rule.fraction.is_none() {
            problem = problem.with_confirmed_first();
            rule.evaluations = (!self.strategy.is_exhaustive()).then_some(DEFAULT_EVALUATIONS);
        }
        for path in &self.priors {
            problem = problem.with_prior_file(path, &self.reading)?;
        }
        let budget = rule.resolve(&problem)?;
        let in_flight = self.in_flight.unwrap_or(problem.plan().in_flight);
        problem = problem.with_budget(budget).with_in_flight(in_flight);
        match &self.database {
            Some(path) => start_warm(problem, path, caller),
            None => Ok(problem),
        }
    }

    fn read_problem(&self, caller: &Caller) -> Result<Problem, Error> {
        let path = &self.problem;
        let problem = Problem::read(path, &self.reading, &caller.environment);
        if problem.is_err() && Experiment::read(path, &caller.environment).is_ok() {
            return Err(Error::Request(format!(
                "{} is an experiment; use `tunelab run`",
                path.display()
            )));
        }
        Ok(problem?)
    }
}
