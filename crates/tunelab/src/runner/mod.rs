//! Runs an experiment in its folder, for `run` and `tune`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use itertools::Itertools;
use serde::Serialize;
use tunelab_eval::{Environment, Experiment, Outcome, RunOptions};
use tunelab_records::journal::{ProblemResults, Results, Row, Shard};
use tunelab_records::{Cost, Status, file_stem};
use tunelab_report::internal::number;

use crate::error::Failure;
use crate::interrupt::stop_on_signal;
use crate::output::{describe_tally, notify, tally};
use crate::progress::Progress;

/// The most causes of failed runs that are listed.
const LISTED_FAILURES: usize = 10;

#[derive(Args)]
pub(crate) struct Runner {
    /// The result folder. If it has results, the run goes on from them [default: results/ and the file's stem]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many replayed runs, or compilers, work at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Discards the runs of the strategy with this label and makes them again
    #[arg(long, value_name = "LABEL")]
    redo: Vec<String>,
    /// Keeps the runs of the strategy with this label although its build has changed
    #[arg(long, value_name = "LABEL")]
    reuse: Vec<String>,
    /// Measures the configurations that failed with this status again, and keeps the rest
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = status)]
    retry: Vec<Status>,
    /// Renames the folder's journal and starts anew
    #[arg(long)]
    restart: bool,
}

fn status(word: &str) -> Result<Status, String> {
    let found = Status::ALL
        .iter()
        .find(|status| status.to_string().eq_ignore_ascii_case(word.trim()));
    found.copied().ok_or_else(|| {
        "the statuses to retry are compile, runtime, timeout, crash and limit".to_owned()
    })
}

impl Runner {
    pub(crate) fn apply(&self, environment: &mut Environment) {
        environment.jobs = self.jobs.map_or(environment.jobs, usize::from);
    }

    pub(crate) fn folder(&self, file: &Path) -> PathBuf {
        self.out
            .clone()
            .unwrap_or_else(|| Path::new("results").join(file_stem(file)))
    }

    pub(crate) fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.restart = self.restart;
        options.redo = self.redo.clone();
        options.reuse = self.reuse.clone();
        options.retry = self.retry.clone();
        options
    }

    pub(crate) fn run(
        &self,
        experiment: &Experiment,
        folder: &Path,
        shard: Option<Shard>,
        environment: &Environment,
    ) -> Result<Outcome, Failure> {
        let progress = Arc::new(Progress::new(experiment));
        let watched = progress.clone();
        stop_on_signal(environment.stop.clone(), move || {
            notify(format!("\nstopped; {}", watched.latest()))
        })?;
        let mut options = self.options();
        options.shard = shard;
        let words = std::env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into_owned())
            .collect_vec();
        options.command = format!(
            "tunelab {}",
            shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
        );
        let outcome = experiment.run(folder, environment, &options, &|event| progress.show(event));
        progress.clear();
        Ok(outcome?)
    }
}

/// Writes the report, and fails if the run was stopped, a strategy failed or a problem has no working variant.
pub(crate) fn conclude(outcome: &Outcome, folder: &Path) -> Result<(), Failure> {
    if outcome.stopped {
        return Err(Failure::Other(format!(
            "stopped; the same command goes on from what {} holds",
            folder.display()
        )));
    }
    notify(format!(
        "report: {}",
        tunelab_report::write_html(&outcome.results, folder)?.display()
    ));
    let distinct = outcome
        .failed_runs
        .iter()
        .unique_by(|(run, cause)| (&run.strategy, cause));
    for (run, cause) in distinct.take(LISTED_FAILURES) {
        notify(format!(
            "strategy `{}` failed on `{}`, repeat {}: {cause}",
            run.strategy, run.problem, run.repeat
        ));
    }
    if !outcome.failed_runs.is_empty() {
        return Err(Failure::Other(format!(
            "a strategy failed in {} of the runs; the folder keeps such runs until `--redo LABEL` makes them again",
            outcome.failed_runs.len()
        )));
    }
    for problem in outcome
        .results
        .problems()
        .filter(|problem| outcome.results.winner(problem).is_none())
    {
        let Some(first) = evaluated(&outcome.results, problem).next() else {
            continue;
        };
        let statuses = describe_tally(&tally(
            evaluated(&outcome.results, problem).map(|row| &row.measurement),
        ));
        let (name, log) = (&problem.plan.name, &first.measurement.log);
        return Err(Failure::Other(format!(
            "no variant of `{name}` worked ({statuses}). The first failure:\n{log}"
        )));
    }
    Ok(())
}

/// Every evaluation of every run on a problem.
pub(crate) fn evaluated<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> impl Iterator<Item = &'a Row> {
    results
        .runs(problem)
        .flat_map(|(_, _, run)| &run.steps)
        .map(|step| &problem.rows[step.row()])
}

/// What all runs on a problem evaluated, and the seconds that they spent.
#[derive(Serialize)]
pub(crate) struct Spending {
    evaluations: usize,
    #[serde(serialize_with = "as_map")]
    statuses: Vec<(Status, usize)>,
    #[serde(serialize_with = "as_map")]
    seconds: [(&'static str, f64); 7],
}

fn as_map<S: serde::Serializer>(
    pairs: &[(impl Serialize, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Spending {
    pub(crate) fn new(results: &Results, problem: &ProblemResults) -> Self {
        let mut cost = Cost::default();
        evaluated(results, problem).for_each(|row| cost += row.measurement.cost);
        let runs = || results.runs(problem).map(|(_, _, run)| run);
        let endings = || runs().filter_map(|run| run.ending.as_ref());
        // A sum of no floats is -0.0.
        let total =
            |parts: &mut dyn Iterator<Item = f64>| parts.fold(0.0, |total, part| total + part);
        Self {
            evaluations: evaluated(results, problem).count(),
            statuses: tally(evaluated(results, problem).map(|row| &row.measurement)),
            seconds: [
                (
                    "elapsed",
                    total(&mut runs().filter_map(|run| Some(run.steps.last()?.elapsed_s()))),
                ),
                ("compile", cost.compile),
                ("load", cost.load),
                ("verify", cost.verify),
                ("measure", cost.measure),
                (
                    "strategy",
                    total(&mut endings().map(|ending| ending.strategy_s)),
                ),
                (
                    "waiting",
                    total(&mut endings().map(|ending| ending.waiting_s)),
                ),
            ],
        }
    }

    /// Each heading with its text.
    pub(crate) fn lines(&self) -> [[String; 2]; 2] {
        let [(_, elapsed), parts @ ..] = self.seconds;
        let pace = if elapsed > 0.0 {
            self.evaluations as f64 / elapsed
        } else {
            0.0
        };
        let (statuses, pace) = (describe_tally(&self.statuses), number(pace));
        let statuses = if statuses.is_empty() {
            statuses
        } else {
            format!(" ({statuses})")
        };
        [
            [
                "evaluations".into(),
                format!(
                    "{} in {elapsed:.1} s, {pace} a second{statuses}",
                    self.evaluations
                ),
            ],
            [
                "seconds".into(),
                parts
                    .iter()
                    .map(|(activity, seconds)| format!("{activity} {seconds:.1}"))
                    .join(", "),
            ],
        ]
    }
}
