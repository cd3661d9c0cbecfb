//! `tunelab tune`.

mod summary;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tunelab_eval::{BudgetRule, Environment, Experiment, Problem};
use tunelab_space::Value;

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
    /// One of `tunelab strategies`, or an installed `kernel_tuner:NAME` or `optuna:tpe`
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
        let experiment =
            Experiment::tuning(self.problem(&environment)?, factory, &options, self.seed)?;
        let folder = self.runner.folder(&self.problem);
        let outcome = self.runner.run(&experiment, &folder, None, &environment)?;
        let printed = outcome.results.problems().try_for_each(|problem| {
            if self.json {
                write_json(output, &summary::as_json(&outcome, problem, &folder))
            } else {
                summary::write_text(&outcome, problem, output)
            }
        });
        let printed = printed.and_then(|()| output.flush());
        let kept = self
            .db
            .iter()
            .filter(|_| !outcome.stopped)
            .try_for_each(|path| keep_results(&outcome.results, path));
        conclude(&outcome, &folder)
            .and(kept)
            .and(printed.map_err(CommandError::from))
    }

    fn problem(&self, environment: &Environment) -> Result<Problem, CommandError> {
        let mut problem = Problem::read(&self.problem, &self.reading.options(), environment)
            .map_err(|error| match Experiment::read(&self.problem, environment) {
                Ok(_) => CommandError::BadInput(format!(
                    "{} is an experiment; use `tunelab run`",
                    self.problem.display()
                )),
                Err(_) => error.into(),
            })?;
        for path in &self.prior {
            problem = problem.with_prior_file(path, &self.reading.options())?;
        }
        let is_limited =
            self.seconds.is_some() || self.fraction.is_some() || self.strategy == "exhaustive";
        let mut rule = BudgetRule::default();
        rule.evaluations = self
            .evaluations
            .or((!is_limited).then_some(DEFAULT_EVALUATIONS));
        (rule.seconds, rule.fraction, rule.target) =
            (self.seconds, self.fraction, self.good_enough);
        let budget = rule.resolve(&problem)?;
        let in_flight = self.in_flight.map_or(problem.plan().in_flight, usize::from);
        let problem = problem.with_budget(budget).with_in_flight(in_flight);
        self.db
            .iter()
            .try_fold(problem, |problem, path| start_warm(problem, path))
    }
}
