//! `tunelab tune`.

mod summary;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tunelab_eval::{BudgetRule, SizesSpec};
use tunelab_space::{Assignment, Value};
use tunelab_tasks::{TuneRequest, Tuning};

use crate::arguments::{Reading, TargetArguments, named_value, named_values};
use crate::error::CommandError;
use crate::output::write_json;
use crate::runner::RunArguments;
use crate::terminal::Terminal;

/// Finds the best configuration of one problem, or resumes the search
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab tune saxpy.toml
  tunelab tune gemm.toml --set M=4096 --seconds 60 --json
  tunelab tune gemm.toml --strategy exhaustive --device all")]
pub(super) struct Tune {
    /// A problem file, a T1 file or a recording
    problem: PathBuf,
    /// One of `tunelab strategies`, or an installed `kernel_tuner:NAME`, `optuna:NAME`, `smac:NAME` or `opentuner:bandit`
    #[arg(long, value_name = "S", default_value = "auto")]
    strategy: String,
    /// Sets an option of the strategy
    #[arg(long, value_name = "NAME=VALUE", value_parser = named_value)]
    option: Vec<(String, Value)>,
    /// The most configurations to evaluate [default: 220 unless there is another budget; all for `exhaustive`]
    #[arg(long, value_name = "N")]
    evaluations: Option<usize>,
    /// Starts no evaluation after so many seconds
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// The share of the valid configurations to evaluate, above 0 and at most 1
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    fraction: Option<f64>,
    /// Stops the search once the objective reaches this value
    #[arg(long = "target", value_name = "VALUE", allow_negative_numbers = true)]
    good_enough: Option<f64>,
    /// The seed of the search
    #[arg(long, value_name = "K", default_value_t = 0)]
    seed: u64,
    /// The most evaluations pending at once [default: one for each compiler and device]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    in_flight: Option<u16>,
    /// A smaller problem size at which the strategy may also measure, such as `M=256,N=256`; may be repeated, the cheapest first
    #[arg(long, value_name = "NAME=VALUE,…", value_parser = named_values)]
    cheaper: Vec<Assignment>,
    /// Tunes many sizes together. For a recording, name the columns that hold the size, such as `M,N,K`. Otherwise repeat the flag for each size, such as `M=16,N=64,weight=3`
    #[arg(long, value_name = "SIZES", alias = "size", conflicts_with = "cheaper")]
    sizes: Vec<String>,
    /// With --sizes, tunelab picks a few variants that serve all sizes. This is the share of speed that they may lose at any size [default: 0.05]
    #[arg(
        long,
        value_name = "SHARE",
        requires = "sizes",
        allow_negative_numbers = true
    )]
    loss: Option<f64>,
    /// A recording of the same kernel from elsewhere, for the strategy to learn from
    #[arg(long, value_name = "FILE")]
    prior: Vec<PathBuf>,
    /// A tuning database that gets the results. Its winners are measured first, and the strategy learns from its measurements
    #[arg(long, value_name = "DB")]
    db: Option<PathBuf>,
    /// With several objectives, picks one result: the best in this objective, or the lowest in this expression of them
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
        mut terminal: Terminal,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        self.target.apply(&mut terminal.caller.environment)?;
        self.runner.apply(&mut terminal.caller.environment);
        terminal.caller.environment.cheaper = self.cheaper;
        terminal.caller.environment.sizes = sizes_of(&self.sizes)?;
        let budget = BudgetRule {
            evaluations: self.evaluations,
            seconds: self.seconds,
            fraction: self.fraction,
            target: self.good_enough,
            ..Default::default()
        };
        let options = self
            .option
            .into_iter()
            .map(|(name, value)| (name, json!(value)));
        let request = TuneRequest {
            problem: self.problem,
            reading: self.reading.options()?,
            strategy: terminal.caller.environment.strategy(&self.strategy)?,
            options: options.collect(),
            budget,
            seed: self.seed,
            in_flight: self.in_flight.map(usize::from),
            priors: self.prior,
            database: self.db,
            verifier: None,
            pick: self.pick,
            loss: self.loss,
            run: self.runner.options(),
            out: self.runner.out,
        };
        let tuning = terminal.watch(|caller| tunelab_tasks::tune(request, caller))??;
        // The results are kept even if they cannot be printed.
        let printed = print(&tuning, self.json, output);
        tuning.conclude(&terminal.caller)?;
        printed
    }
}

fn sizes_of(given: &[String]) -> Result<Option<SizesSpec>, CommandError> {
    if given.iter().any(|text| text.contains('=')) {
        let listed = given
            .iter()
            .map(|text| named_values(text))
            .collect::<Result<_, _>>();
        let listed = listed.map_err(|cause| CommandError::BadInput(format!("--sizes: {cause}")))?;
        return Ok(Some(SizesSpec::Listed(listed)));
    }
    let columns = given
        .iter()
        .flat_map(|text| text.split(','))
        .map(|name| name.trim().to_owned());
    Ok((!given.is_empty()).then(|| SizesSpec::Columns(columns.collect())))
}

fn print(tuning: &Tuning, as_json: bool, output: &mut dyn Write) -> Result<(), CommandError> {
    let summary = tuning.summary()?;
    if as_json {
        write_json(output, &summary)?;
    } else {
        writeln!(
            output,
            "{}",
            summary::as_text(&summary, &tuning.finished.outcome.results)
        )?;
    }
    Ok(output.flush()?)
}
