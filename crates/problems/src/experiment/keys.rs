//! The keys of an experiment file. `Budget` is the type of a `budget` table, which needs a problem to mean anything.

use std::path::PathBuf;

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use tunelab_formats::{DecimalMark, TimeUnit};
use tunelab_records::Objective;
use tunelab_search::OptionValues;
use tunelab_space::{Assignment, Value};

use super::figures::FiguresSpec;
use super::sizes::SizesSpec;
use super::tune::TuneSpec;
use crate::place::Several;
use crate::schema;

/// An experiment: some runs of each strategy on each problem.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExperimentSpec<Budget> {
    /// By default the file's stem.
    pub name: Option<String>,
    /// What each run's seed derives from.
    #[serde(default)]
    pub seed: u64,
    /// The runs of each strategy on each problem.
    pub repeats: Option<usize>,
    /// The most evaluations pending at once.
    pub in_flight: Option<usize>,
    /// When a run ends.
    pub budget: Option<Budget>,
    /// What every problem optimises.
    #[schemars(with = "Option<schema::Objective>")]
    pub objective: Option<Objective>,
    /// Expressions of results that a winner must meet.
    #[serde(default)]
    pub require: Several<String>,
    /// An index, a type or part of a name; several with commas; or `all`.
    pub device: Option<String>,
    /// Whether a replayed evaluation draws one of the recorded samples.
    #[serde(default)]
    pub noisy: bool,
    /// The deviation of the logarithm of each replayed launch, such as 0.1.
    pub noise: Option<f64>,
    /// The computer that a replay's clock imitates.
    pub machine: Option<MachineSpec>,
    /// Whether a strategy's own time joins the simulated clock.
    #[serde(default)]
    pub charge_strategy_time: bool,
    /// The label of the strategy under study, which the report sets against each other one.
    pub focus: Option<String>,
    /// How the report's figures and tables look.
    #[serde(default)]
    pub figures: FiguresSpec,
    /// What is searched.
    #[serde(default = "Vec::<ProblemEntry<Budget>>::new")]
    pub problem: Vec<ProblemEntry<Budget>>,
    /// What searches.
    #[serde(default)]
    pub strategy: Vec<StrategyEntry>,
}

/// A `machine` table.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MachineSpec {
    /// How many variants compile at once. The default is 1.
    pub compilers: Option<usize>,
    /// How many are measured at once. The default is 1.
    pub devices: Option<usize>,
    /// The mean seconds until a compiler is ready. The default is what the recording says, or 0.
    pub startup_s: Option<f64>,
}

/// A `[[problem]]` table.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProblemEntry<Budget> {
    /// Its name; with several files, a prefix.
    pub name: Option<String>,
    /// Recordings or glob patterns; each file is a problem.
    #[serde(default)]
    pub replay: Several<String>,
    /// Suites such as `hub`, or some of their spaces, as in `hub/gemm-*`. Each space is a problem.
    #[serde(default)]
    pub suite: Several<String>,
    /// The kernel that it is one case of. By default that is the one that its file names, or else the file.
    pub family: Option<String>,
    /// A problem file or T1 file, to run live.
    pub file: Option<PathBuf>,
    /// Recordings or patterns for strategies to learn from.
    #[serde(default)]
    pub prior: Several<String>,
    /// Words that a report can select by.
    #[serde(default)]
    pub tags: Several<String>,
    /// What is optimised.
    #[schemars(with = "Option<schema::Objective>")]
    pub objective: Option<Objective>,
    /// Expressions of results that a winner must meet.
    #[serde(default)]
    pub require: Several<String>,
    /// In place of the experiment's.
    pub budget: Option<Budget>,
    /// In place of the experiment's.
    pub in_flight: Option<usize>,
    /// In place of the experiment's.
    pub noisy: Option<bool>,
    /// In place of the experiment's.
    pub noise: Option<f64>,
    /// In place of the experiment's.
    pub machine: Option<MachineSpec>,
    /// Sizes that a strategy may consult and that are not scored, the cheapest first. Each replaces items of `set`.
    #[schemars(with = "Vec<IndexMap<String, schema::Value>>")]
    #[serde(default)]
    pub cheaper: Vec<Assignment>,
    /// Sizes that are tuned together, and get a winner each.
    pub sizes: Option<SizesSpec>,
    /// With `sizes`, the share that the portfolio may lose against any winner. The default is 0.05.
    pub loss: Option<f64>,
    /// The columns of a table that are parameters.
    #[serde(default)]
    pub parameters: Vec<String>,
    /// Whether the best of conflicting rows counts.
    #[serde(default)]
    pub keep_best_duplicate: bool,
    /// The decimal mark of a CSV table: `point` or `comma`.
    #[schemars(with = "Option<String>")]
    pub decimal: Option<DecimalMark>,
    /// The unit of times that state no known one: `s`, `ms`, `us` or `ns`.
    #[schemars(with = "Option<String>")]
    pub time_unit: Option<TimeUnit>,
    /// Whom to credit for the data.
    pub credit: Option<String>,
    /// Whether the data were modelled, not measured.
    #[serde(default)]
    pub synthetic: bool,
    /// Whether the data cover only part of their space.
    #[serde(default)]
    pub partial: bool,
    /// In place of the experiment's.
    pub device: Option<String>,
    /// Replaces constants, or a parameter's values. Of a recording, keeps the rows with these values.
    #[schemars(with = "IndexMap<String, Several<schema::Value>>")]
    #[serde(default, deserialize_with = "replacements")]
    pub set: Assignment,
    /// More such replacements, each of which makes one problem.
    #[schemars(with = "Vec<IndexMap<String, Several<schema::Value>>>")]
    #[serde(default, deserialize_with = "several_replacements")]
    pub each: Vec<Assignment>,
    /// Of a recording, keeps the rows for which these expressions are true.
    #[serde(default)]
    pub constraints: Several<String>,
}

type Written = IndexMap<String, Several<Value>>;

fn replacements<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Assignment, D::Error> {
    Written::deserialize(deserializer).map(as_on_command_line)
}

fn several_replacements<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Assignment>, D::Error> {
    let tables = Vec::<Written>::deserialize(deserializer)?;
    Ok(tables.into_iter().map(as_on_command_line).collect())
}

/// A list becomes the expression that `--set` takes for it.
fn as_on_command_line(written: Written) -> Assignment {
    let literal = |value: &Value| match value {
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        _ => serde_json::json!(value).to_string(),
    };
    let value = |given| match given {
        Several::One(value) => value,
        Several::Many(values) => format!("[{}]", values.iter().map(literal).join(", ")).into(),
    };
    written
        .into_iter()
        .map(|(name, given)| (name, value(given)))
        .collect()
}

/// A `[[strategy]]` table.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StrategyEntry {
    /// One of `tunelab strategies`, `kernel_tuner:NAME`, `optuna:NAME`, `smac:NAME`, `opentuner:bandit` or `FILE.py:CLASS`.
    #[serde(rename = "use")]
    pub name: Option<String>,
    /// The words of a strategy's own program.
    pub command: Option<Several<String>>,
    /// Its name in results.
    pub label: Option<String>,
    /// Its name in reports. Changing it changes no result.
    pub display: Option<String>,
    /// Strategies of one group share their seeds, and are compared by paired tests.
    pub seed_group: Option<String>,
    /// Recordings or patterns to learn from, in place of each problem's own.
    pub prior: Option<Several<String>>,
    /// Its options.
    #[serde(default)]
    pub options: OptionValues,
    /// Lists of values for options; each combination is a strategy.
    #[serde(default)]
    pub sweep: IndexMap<String, Vec<serde_json::Value>>,
    /// Lists of values for options; each value is a strategy that differs from this one in nothing else.
    #[serde(default)]
    pub ablate: IndexMap<String, Vec<serde_json::Value>>,
    /// Has its options chosen on the training problems.
    pub tune: Option<TuneSpec>,
}
