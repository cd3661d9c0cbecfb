//! Problems × strategies × repeats.

use tunelab_records::journal::{FigureSettings, StrategyPlan};
use tunelab_space::Space;
use tunelab_strategies::{Factory, OptionValues};
use tunelab_tuner::strategy_plan;

use crate::error::Error;
use crate::problem::Problem;

pub(crate) const MAX_REPEATS: usize = 1_000_000;

/// What follows the label of a tuned strategy where it runs with its defaults.
pub(crate) const DEFAULTS_SUFFIX: &str = "[default]";

/// Some runs of each of some strategies on each of some problems.
#[derive(Clone)]
pub struct Experiment {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) source_hash: String,
    pub(crate) seed: u64,
    pub(crate) repeats: usize,
    pub(crate) is_tuning: bool,
    /// Whether a live problem's best configurations are measured afresh. A search for options has no use for that.
    pub(crate) confirms_winners: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) strategies: Vec<Contender>,
    /// What must be searched before the strategies' options are known.
    pub(crate) option_tunings: Vec<OptionTuning>,
    pub(crate) focus: String,
    pub(crate) figures: FigureSettings,
}

/// A strategy under its label, with its options.
#[derive(Clone)]
pub(crate) struct Contender {
    pub(crate) plan: StrategyPlan,
    pub(crate) factory: Factory,
    /// Which of each problem's lists of priors it learns from, if it has its own.
    pub(crate) prior_list: Option<usize>,
}

/// A search for the options of the strategy with a label.
#[derive(Clone)]
pub(crate) struct OptionTuning {
    pub(crate) label: String,
    /// The labels of the arms of its ablation.
    pub(crate) arms: Vec<String>,
    pub(crate) searcher: Factory,
    pub(crate) space: Space,
    pub(crate) candidates: usize,
    pub(crate) repeats: usize,
    /// Whether each family gets the options that the others choose.
    pub(crate) has_folds: bool,
    /// The training problems. Without folds, they are not among the experiment's own.
    pub(crate) problems: Vec<Problem>,
}

impl Experiment {
    /// A comparison that has no problems or strategies yet.
    pub fn new(name: &str, seed: u64, repeats: usize) -> Self {
        Self {
            name: name.to_owned(),
            file: String::new(),
            source_hash: String::new(),
            seed,
            repeats,
            is_tuning: false,
            confirms_winners: true,
            problems: Vec::new(),
            strategies: Vec::new(),
            option_tunings: Vec::new(),
            focus: String::new(),
            figures: FigureSettings::default(),
        }
    }

    /// One run on one problem, after which the best configurations are measured afresh.
    pub fn tuning(
        problem: Problem,
        strategy: &Factory,
        options: &OptionValues,
        seed: u64,
    ) -> Result<Self, Error> {
        let mut experiment = Self::new(&problem.plan.name, seed, 1);
        experiment.is_tuning = true;
        experiment.add_problem(problem)?;
        experiment.add_strategy(strategy.name(), strategy, options)?;
        Ok(experiment)
    }

    /// Adds a problem, whose name must be new.
    pub fn add_problem(&mut self, mut problem: Problem) -> Result<&mut Self, Error> {
        problem.settle_sizes()?;
        let name = &problem.plan.name;
        if name.is_empty() || self.problems.iter().any(|known| known.plan.name == *name) {
            return Err(Error::Invalid(format!(
                "each problem needs a `name` of its own, and `{name}` is not one"
            )));
        }
        self.problems.push(problem);
        Ok(self)
    }

    /// Adds a strategy under a label, which must be new.
    pub fn add_strategy(
        &mut self,
        label: &str,
        factory: &Factory,
        options: &OptionValues,
    ) -> Result<&mut Self, Error> {
        if label.is_empty() || self.contender(label).is_some() {
            return Err(Error::Invalid(format!(
                "each strategy needs a `label` of its own, and `{label}` is not one"
            )));
        }
        let plan = strategy_plan(label, factory, options)?;
        self.strategies.push(Contender {
            plan,
            factory: factory.clone(),
            prior_list: None,
        });
        Ok(self)
    }

    /// The problems, in order.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub(crate) fn labels(&self) -> Vec<&str> {
        self.strategies
            .iter()
            .map(|known| &*known.plan.label)
            .collect()
    }

    pub(crate) fn contender(&self, label: &str) -> Option<&Contender> {
        self.strategies
            .iter()
            .find(|known| known.plan.label == label)
    }
}
