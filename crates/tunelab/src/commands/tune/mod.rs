//! `tunelab tune`.

mod front;
mod summary;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use summary::Summary;
use tunelab_eval::{BudgetRule, Environment, Experiment, Outcome, Problem};
use tunelab_records::journal::Pick;
use tunelab_space::Value;
use tunelab_strategies::Factory;

use super::db::{keep_results, start_warm};
use crate::arguments::{Reading, TargetArguments, named_value};
use crate::error::CommandError;
use crate::output::write_json;
use crate::runner::RunArguments;
use crate::runner::conclusion::conclude;

const DEFAULT_EVALUATIONS: usize = 220;

/// Finds the best configuration of one problem, or resumes the search
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab tune saxpy.toml
  tunelab tune gemm.toml --set M=4096 --seconds 60 --json
  tunelab tune gemm.toml --strategy exhaustive --device all")]
pub(super) struct Tune {
    /// A problem file, a T1 file or a recording
    problem: PathBuf,
    /// One of `tunelab strategies`, or an installed `kernel_tuner:NAME`, `optuna:NAME` or `smac:NAME`
    #[arg(long, value_name = "S", default_value = "auto")]
    strategy: String,
    /// Sets an option of the strategy
    #[arg(long, value_name = "NAME=VALUE", value_parser = named_value)]
    option: Vec<(String, Value)>,
    /// The most configurations to evaluate [default: 220 unless there is another budget; all for `exhaustive`]
    #[arg(long, value_name = "N")]
    evaluations: Option<usize>,
    /// The time after which no evaluation starts
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// The share of the valid configurations to evaluate, above 0 and at most 1
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    fraction: Option<f64>,
    /// A value of the objective that is good enough
    #[arg(long = "target", value_name = "VALUE", allow_negative_numbers = true)]
    good_enough: Option<f64>,
    /// The seed of the search
    #[arg(long, value_name = "K", default_value_t = 0)]
    seed: u64,
    /// The most evaluations pending at once [default: one for each compiler and device]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    in_flight: Option<u16>,
    /// A recording of the same kernel from elsewhere, for the strategy to learn from
    #[arg(long, value_name = "FILE")]
    prior: Vec<PathBuf>,
    /// A tuning database: its defaults and winners are measured first, its measurements serve as priors, and
    /// it gets the results
    #[arg(long, value_name = "DB")]
    db: Option<PathBuf>,
    /// Chooses from a front: the best in this objective, or the least in this expression of them
    #[arg(long, value_name = "EXPRESSION")]
    pick: Option<String>,
    /// Prints the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    runner: RunArguments,
    #[command(flatten)]
    target: TargetArguments,
    #[command(flatten)]
    reading: Reading,
}

impl Tune {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut environment);
        self.runner.apply(&mut environment);
        let factory = &environment.strategy(&self.strategy)?;
        let options = self
            .option
            .iter()
            .map(|(name, value)| (name.clone(), json!(value)))
            .collect();
        let problem = self.problem(&environment, factory)?;
        let pick = self
            .pick
            .as_ref()
            .map(|text| Pick::new(&problem.plan().objective, text));
        let pick = pick.transpose().map_err(CommandError::bad_input)?;
        let experiment = Experiment::tuning(problem.clone(), factory, &options, self.seed)?;
        let folder = self.runner.folder(&self.problem);
        let outcome = self.runner.run(&experiment, &folder, None, &environment)?;
        // Each of these steps is taken even if one before it has failed.
        let printed = self.print(&problem, pick.as_ref(), &outcome, &folder, output);
        let kept = self.keep(&outcome);
        conclude(&outcome, &folder)?;
        kept?;
        printed
    }

    fn problem(
        &self,
        environment: &Environment,
        strategy: &Factory,
    ) -> Result<Problem, CommandError> {
        let mut problem = self.read_problem(environment)?;
        self.target.check_effect([&problem])?;
        if self.prior.is_empty() {
            self.reading.check_effect(problem.plan().replayed)?;
        }
        // With a budget of its own, a replay shows what a search would find.
        if !self.is_limited() {
            problem = problem.with_confirmed_first();
        }
        for path in &self.prior {
            problem = problem.with_prior_file(path, &self.reading.options()?)?;
        }
        let budget = self.budget_rule(strategy).resolve(&problem)?;
        let in_flight = self.in_flight.map_or(problem.plan().in_flight, usize::from);
        problem = problem.with_budget(budget).with_in_flight(in_flight);
        if let Some(path) = &self.db {
            problem = start_warm(problem, path)?;
        }
        Ok(problem)
    }

    fn read_problem(&self, environment: &Environment) -> Result<Problem, CommandError> {
        let path = &self.problem;
        let problem = Problem::read(path, &self.reading.options()?, environment);
        if problem.is_err() && Experiment::read(path, environment).is_ok() {
            return Err(CommandError::BadInput(format!(
                "{} is an experiment; use `tunelab run`",
                path.display()
            )));
        }
        Ok(problem?)
    }

    fn is_limited(&self) -> bool {
        self.evaluations.is_some() || self.seconds.is_some() || self.fraction.is_some()
    }

    fn budget_rule(&self, strategy: &Factory) -> BudgetRule {
        let mut rule = BudgetRule::default();
        rule.evaluations = self.evaluations;
        rule.seconds = self.seconds;
        rule.fraction = self.fraction;
        rule.target = self.good_enough;
        if !self.is_limited() && !strategy.is_exhaustive() {
            rule.evaluations = Some(DEFAULT_EVALUATIONS);
        }
        rule
    }

    fn print(
        &self,
        tuned: &Problem,
        pick: Option<&Pick>,
        outcome: &Outcome,
        folder: &Path,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        for problem in outcome.results.problems() {
            let front = problem
                .plan
                .objective
                .has_front()
                .then(|| outcome.results.front(problem));
            let picked = match (pick, &front) {
                (Some(pick), Some(front)) => pick.among(front).map_err(CommandError::bad_input)?,
                _ => None,
            };
            let summary = Summary {
                tuned,
                outcome,
                problem,
                front,
                picked,
            };
            if self.json {
                write_json(output, &summary.as_json(folder))?;
            } else {
                writeln!(output, "{}", summary.as_text())?;
            }
        }
        Ok(output.flush()?)
    }

    /// Adds a finished tuning's results to the database, if one was named.
    fn keep(&self, outcome: &Outcome) -> Result<(), CommandError> {
        if let Some(path) = &self.db
            && !outcome.stopped
        {
            keep_results(&outcome.results, path)?;
        }
        Ok(())
    }
}
