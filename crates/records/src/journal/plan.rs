//! What a journal's runs were asked to do.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tunelab_space::{Assignment, Parameter};

use super::arm::{Arm, OptionSearch};
use super::figures::FigureSettings;
use crate::budget::Budget;
use crate::defaults::is_default;
use crate::demand::{Machine, Size};
use crate::objective::Objective;
use crate::provenance::Provenance;

/// An experiment as it was last started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// The experiment's name.
    pub name: String,
    /// Whether this is the tuning of one problem, not a comparison.
    pub is_tuning: bool,
    /// The seed from which each run's derives.
    pub seed: u64,
    /// The runs of each strategy on each problem.
    pub repeats: usize,
    /// The part of the runs that this folder is for.
    #[serde(skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// The version of tunelab.
    pub version: String,
    /// The name of the experiment's file, without its folder.
    #[serde(skip_serializing_if = "is_default")]
    pub file: String,
    /// The hash of the experiment's file, if it has one.
    #[serde(skip_serializing_if = "is_default")]
    pub source_hash: String,
    /// For a shard, the hash of the executable that ran it.
    #[serde(skip_serializing_if = "is_default")]
    pub build: String,
    /// The host's processor, on which bit-for-bit repetition depends.
    pub processor: String,
    /// In a merged folder, each thing that differed between the shards without forbidding their merge.
    #[serde(skip_serializing_if = "is_default")]
    pub mixtures: Vec<String>,
    /// What a reader must know about where the runs come from, as sentences.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    /// The label of the strategy under study, if there is one.
    #[serde(skip_serializing_if = "is_default")]
    pub focus: String,
    /// How the report is to look.
    #[serde(skip_serializing_if = "is_default")]
    pub figures: FigureSettings,
    /// The problems.
    pub problems: Vec<ProblemPlan>,
    /// The strategies.
    pub strategies: Vec<StrategyPlan>,
}

/// One problem, with all that must stay the same for its results to be comparable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProblemPlan {
    /// The problem's name, which is unique in its experiment.
    pub name: String,
    /// Words to select problems by.
    pub tags: Vec<String>,
    /// The kernel that it is one case of, if that is not its provenance's: see [`family`](Self::family).
    #[serde(skip_serializing_if = "is_default")]
    pub family: String,
    /// Whether results come from a recording.
    pub replayed: bool,
    /// Whether replay draws from the recorded samples.
    pub noisy: bool,
    /// The deviation of the logarithm of each replayed launch, if noise is added.
    #[serde(skip_serializing_if = "is_default")]
    pub noise: Option<f64>,
    /// What a replay's clock imitates. Without it, each evaluation in flight has a machine to itself.
    #[serde(skip_serializing_if = "is_default")]
    pub machine: Option<Machine>,
    /// The other sizes that a strategy can ask for.
    #[serde(skip_serializing_if = "is_default")]
    pub sizes: Vec<Size>,
    /// If the sizes have weights, the same problem at each of them.
    #[serde(skip_serializing_if = "is_default")]
    pub parts: Vec<ProblemPlan>,
    /// What its portfolio may lose, if not the default: see [`loss`](Self::loss).
    #[serde(skip_serializing_if = "is_default")]
    pub portfolio_loss: Option<f64>,
    /// Whether a strategy's own running time is added to the simulated clock.
    pub charges_strategy_time: bool,
    /// Whether outputs are checked against a reference.
    pub verified: bool,
    /// Whether, for lack of a reference, variants are compared with each other.
    #[serde(skip_serializing_if = "is_default")]
    pub compares_variants: bool,
    /// The buffers that are left out of that comparison.
    #[serde(skip_serializing_if = "is_default")]
    pub exempt: Vec<String>,
    /// The hash of each file that a command was found to read when its first results were measured.
    #[serde(skip_serializing_if = "is_default")]
    pub inputs: IndexMap<String, String>,
    /// Whether a configuration always gives the same results, so that none is measured twice.
    #[serde(skip_serializing_if = "is_default")]
    pub deterministic: bool,
    /// What casts doubt on the results, such as a parameter that nothing reads.
    #[serde(skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    /// The space's parameters.
    pub parameters: Vec<Parameter>,
    /// A description of each rule of the space.
    pub rules: Vec<String>,
    /// The number of valid configurations in decimal digits, if it is known.
    pub count: Option<String>,
    /// The configuration that gains are measured against.
    pub default: Option<Assignment>,
    /// What is optimised.
    pub objective: Objective,
    /// The budget of each run.
    pub budget: Budget,
    /// The budget that the runs were made with, where they are scored at a smaller one.
    #[serde(skip_serializing_if = "is_default")]
    pub shortened_from: Option<Budget>,
    /// The most evaluations pending at once.
    pub in_flight: usize,
    /// The kernel, its constants and the device.
    pub provenance: Provenance,
    /// The hash or the value of each file and setting that results depend on, by a name that users know.
    pub fingerprints: IndexMap<String, String>,
}

impl ProblemPlan {
    /// Problems of one family, such as a kernel on several devices, are no independent evidence about other kernels.
    pub fn family(&self) -> &str {
        let names = [&self.family, &self.provenance.kernel];
        names
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or(&self.name)
    }

    /// The share of a winner's quality that the portfolio of a problem with many sizes may give up at any of them.
    pub fn loss(&self) -> f64 {
        self.portfolio_loss.unwrap_or(0.05)
    }

    /// Whether it has many sizes with a winner each, and none of its own.
    pub fn has_many_sizes(&self) -> bool {
        Size::are_many(&self.sizes)
    }

    /// A hash of all that a replayed run's score depends on, apart from the recording and the strategy.
    pub fn setting(&self) -> String {
        let priors = self
            .fingerprints
            .iter()
            .filter(|(name, _)| name.starts_with("prior"));
        let setting = serde_json::json!([
            self.objective,
            self.budget,
            self.in_flight,
            self.noisy,
            self.noise,
            self.machine,
            self.charges_strategy_time,
            self.sizes,
            self.count,
            priors.collect::<Vec<_>>()
        ]);
        crate::hash_bytes(setting.to_string())
    }

    /// Whether a replay shows strategies something other than the recorded results.
    pub fn has_noise(&self) -> bool {
        self.noisy || self.noise.is_some_and(|deviation| deviation > 0.0)
    }
}

/// One labelled strategy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StrategyPlan {
    /// The label, which is unique in its experiment.
    pub label: String,
    /// The name under which the strategy is registered.
    pub name: String,
    /// Every option, defaults included.
    pub options: serde_json::Map<String, serde_json::Value>,
    /// The revision that the strategy's author gave it.
    pub revision: u32,
    /// A hash of the strategy's code.
    pub build: String,
    /// What reports call it, if not by its label.
    #[serde(skip_serializing_if = "is_default")]
    pub display: String,
    /// What its seeds derive from, if not from its label.
    #[serde(skip_serializing_if = "is_default")]
    pub seed_group: String,
    /// The hashes of the recordings that it learns from, if not from each problem's own priors.
    #[serde(skip_serializing_if = "is_default")]
    pub priors: Option<Vec<String>>,
    /// Its runs on each problem, if they are fewer than the plan's.
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: Option<usize>,
    /// Whether, on a problem with several objectives, it is told their scalarisation as its loss.
    #[serde(skip_serializing_if = "is_default")]
    pub is_scalarised: bool,
    /// Its place in a sweep or an ablation.
    #[serde(skip_serializing_if = "is_default")]
    pub arm: Option<Arm>,
    /// How its options were chosen, if by a search.
    #[serde(skip_serializing_if = "is_default")]
    pub search: Option<OptionSearch>,
}

impl StrategyPlan {
    /// Its options on a problem. They depend on that if they were chosen with each family left out.
    pub fn options_on(&self, problem: &ProblemPlan) -> serde_json::Map<String, serde_json::Value> {
        let fold = self
            .search
            .as_ref()
            .and_then(|search| search.folds.get(problem.family()));
        let mut options = self.options.clone();
        options.extend(
            fold.and_then(OptionSearch::chosen)
                .into_iter()
                .flat_map(|chosen| chosen.options.clone()),
        );
        options
    }

    /// What reports call it.
    pub fn shown(&self) -> &str {
        if self.display.is_empty() {
            &self.label
        } else {
            &self.display
        }
    }

    /// What its seeds derive from. Strategies with equal keys have equal seeds.
    pub fn seed_key(&self) -> &str {
        if self.seed_group.is_empty() {
            &self.label
        } else {
            &self.seed_group
        }
    }
}

/// One of several equal parts of an experiment's runs, written `I/N` with `I` counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Shard `index` of `count`, if there is such a one.
    pub fn new(index: usize, count: usize) -> Option<Self> {
        (index < count).then_some(Self { index, count })
    }

    /// Which part this is, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// How many parts there are.
    pub fn count(self) -> usize {
        self.count
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.parse()
            && let Ok(count) = count.parse()
            && let Some(shard) = Self::new(index, count)
        {
            return Ok(shard);
        }
        Err(format!("`{text}` is not I/N with I from 0 to N - 1"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl Plan {
    /// The runs that this folder is for, as numbers of problem, strategy and repeat.
    ///
    /// Shards take turns, and a run stays in its shard when repeats are added.
    pub fn runs(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let all = itertools::iproduct!(
            0..self.problems.len(),
            0..self.strategies.len(),
            0..self.repeats
        );
        all.filter(|&(problem, strategy, repeat)| {
            if self.strategies[strategy]
                .repeats
                .is_some_and(|own| repeat >= own)
            {
                return false;
            }
            let turn = (repeat * self.problems.len() + problem) * self.strategies.len() + strategy;
            // Rotating each round keeps a slow strategy from always landing in the same shard.
            self.shard
                .is_none_or(|shard| (turn + turn / shard.count) % shard.count == shard.index)
        })
    }
}
