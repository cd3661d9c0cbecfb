//! `tunelab tune`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde_json::json;
use tunelab_eval::{BudgetRule, Environment, Experiment, Outcome, Problem};
use tunelab_records::Objective;
use tunelab_records::journal::{Finalist, ProblemPlan, ProblemResults};
use tunelab_report::internal::number;
use tunelab_space::{Value, describe};

use super::db::{keep_results, start_warm};
use crate::arguments::{Reading, Target, named_value};
use crate::error::Failure;
use crate::output::{columns, quantity, write_json};
use crate::runner::{Runner, Spending, conclude};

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
    runner: Runner,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    reading: Reading,
}

impl Tune {
    pub(super) fn execute(
        self,
        mut environment: Environment,
        output: &mut dyn Write,
    ) -> Result<(), Failure> {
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
                write_json(output, &as_json(&outcome, problem, &folder))
            } else {
                as_text(&outcome, problem, output)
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
            .and(printed.map_err(Failure::from))
    }

    fn problem(&self, environment: &Environment) -> Result<Problem, Failure> {
        let mut problem = Problem::read(&self.problem, &self.reading.options(), environment)
            .map_err(|error| match Experiment::read(&self.problem, environment) {
                Ok(_) => Failure::BadInput(format!(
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

/// The problem's name, where it ran, and whether its outputs were checked.
pub(super) fn heading(plan: &ProblemPlan) -> String {
    let device = &plan.provenance.device;
    let device = if device.name.is_empty() {
        String::new()
    } else {
        format!(" on {device}")
    };
    let check = match (plan.replayed, plan.verified) {
        (true, _) => "replayed",
        (_, true) => "outputs verified",
        _ => "UNVERIFIED: there is no reference to check outputs against",
    };
    format!("{}{device}; {check}", plan.name)
}

/// How many times better the winner is than the default. A ratio means nothing unless both are positive.
fn gain(problem: &ProblemResults) -> Option<f64> {
    let (winner, default) = (
        problem.finalists.first()?,
        problem
            .finalists
            .iter()
            .find(|finalist| finalist.is_default)?,
    );
    let is_minimised = matches!(problem.plan.objective, Objective::Minimise(_));
    let ratio = if is_minimised {
        default.mean / winner.mean
    } else {
        winner.mean / default.mean
    };
    (winner.mean > 0.0 && default.mean > 0.0).then_some(ratio)
}

fn ties(problem: &ProblemResults) -> impl Iterator<Item = &Finalist> {
    problem
        .finalists
        .iter()
        .skip(1)
        .filter(|finalist| finalist.tied)
}

fn as_text(outcome: &Outcome, problem: &ProblemResults, output: &mut dyn Write) -> io::Result<()> {
    let objective = &problem.plan.objective;
    let values = |values| describe(&problem.assignment(values));
    let mut lines = vec![["problem".to_owned(), heading(&problem.plan)]];
    let mut add = |heading: &str, text| lines.push([heading.to_owned(), text]);
    add("objective", objective.to_string());
    if let Some(winner) = problem.finalists.first() {
        let (low, high, rounds) = (
            number(winner.interval.0),
            number(winner.interval.1),
            winner.rounds.len(),
        );
        add("best", values(&winner.values));
        add(
            "",
            format!(
                "{} (95% interval {low} to {high}, from {rounds} fresh rounds)",
                quantity(winner.mean, objective)
            ),
        );
    } else if let Some((best, value)) = outcome.results.winner(problem) {
        add(
            if outcome.stopped {
                "best so far"
            } else {
                "best"
            },
            values(best),
        );
        add("", quantity(value, objective));
    }
    ties(problem).for_each(|tie| {
        add(
            "tied with",
            format!(
                "{} ({})",
                values(&tie.values),
                quantity(tie.mean, objective)
            ),
        )
    });
    if let Some(default) = problem
        .finalists
        .iter()
        .find(|finalist| finalist.is_default)
    {
        let gain = gain(problem).map_or(String::new(), |gain| format!("; the gain is {gain:.2}×"));
        add(
            "default",
            format!(
                "{} ({}){gain}",
                values(&default.values),
                quantity(default.mean, objective)
            ),
        );
    }
    if let strategies @ [_, _, ..] = &outcome.results.plan().strategies[..] {
        let labels = strategies.iter().map(|strategy| &strategy.label).join(", ");
        add(
            "strategies",
            format!("{labels}; this folder pools their evaluations"),
        );
    }
    lines.extend(Spending::new(&outcome.results, problem).lines());
    writeln!(output, "{}", columns(lines))
}

fn as_json(outcome: &Outcome, problem: &ProblemResults, folder: &Path) -> serde_json::Value {
    let finalist = |finalist: &Finalist| {
        let configuration = problem.assignment(&finalist.values);
        json!({ "configuration": configuration, "objective": finalist.mean, "interval": finalist.interval })
    };
    let best = outcome.results.winner(problem).map(|(values, objective)| {
        json!({
            "configuration": problem.assignment(values),
            "objective": objective,
            "interval": problem.finalists.first().map(|winner| winner.interval),
            "ties": ties(problem).map(finalist).collect::<Vec<_>>(),
            "gain": gain(problem),
        })
    });
    json!({
        "problem": problem.plan.name,
        "device": problem.plan.provenance.device,
        "objective": problem.plan.objective,
        "verified": problem.plan.verified,
        "warnings": problem.plan.warnings,
        "best": best,
        "default": problem.finalists.iter().find(|finalist| finalist.is_default).map(finalist),
        "spent": Spending::new(&outcome.results, problem),
        "stopped": outcome.stopped,
        "folder": folder.to_string_lossy(),
    })
}
