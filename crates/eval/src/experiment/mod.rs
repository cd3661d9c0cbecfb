//! Problems × strategies × repeats.

mod budget;
mod copies;
mod file;
mod priors;
mod problems;
mod strategies;

use std::path::Path;
use std::sync::OnceLock;

use tunelab_records::hash_file;
use tunelab_records::journal::StrategyPlan;
use tunelab_strategies::{Factory, OptionValues};

use crate::{Environment, Error, Problem};
pub use budget::BudgetRule;

/// Some runs of each of some strategies on each of some problems.
#[derive(Clone)]
pub struct Experiment {
    pub(crate) name: String,
    pub(crate) source_hash: String,
    pub(crate) seed: u64,
    pub(crate) repeats: usize,
    pub(crate) is_tuning: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) strategies: Vec<(StrategyPlan, Factory)>,
}

impl Experiment {
    /// A comparison that has no problems or strategies yet.
    pub fn new(name: &str, seed: u64, repeats: usize) -> Self {
        Self {
            name: name.to_owned(),
            source_hash: String::new(),
            seed,
            repeats,
            is_tuning: false,
            problems: Vec::new(),
            strategies: Vec::new(),
        }
    }

    /// One run on one problem, after which the best configurations are measured afresh.
    pub fn tuning(
        problem: Problem,
        strategy: &Factory,
        options: &OptionValues,
        seed: u64,
    ) -> Result<Self, Error> {
        let mut experiment = Self {
            is_tuning: true,
            ..Self::new(&problem.plan.name, seed, 1)
        };
        experiment
            .add_problem(problem)?
            .add_strategy(strategy.name(), strategy, options)?;
        Ok(experiment)
    }

    /// Reads an experiment file with all that it names. Every mistake in them is found here, before any work.
    pub fn read(path: &Path, environment: &Environment) -> Result<Self, Error> {
        let experiment = file::read(path, environment)?;
        Ok(Self {
            source_hash: hash_file(path)?,
            ..experiment
        })
    }

    /// The JSON schema of experiment files.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(file::ExperimentSpec).to_value()
    }

    /// Adds a problem, whose name must be new.
    pub fn add_problem(&mut self, problem: Problem) -> Result<&mut Self, Error> {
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
        if label.is_empty()
            || self
                .strategies
                .iter()
                .any(|(known, _)| known.label == label)
        {
            return Err(Error::Invalid(format!(
                "each strategy needs a `label` of its own, and `{label}` is not one"
            )));
        }
        let mut plan = StrategyPlan::default();
        plan.label = label.to_owned();
        plan.name = factory.name().to_owned();
        plan.options = factory
            .resolve(options)
            .map_err(|error| Error::Invalid(format!("{}: {error}", factory.name())))?;
        plan.revision = factory.revision();
        plan.build = factory
            .build()
            .map_or_else(executable_hash, |build| Ok(build.to_owned()))?;
        self.strategies.push((plan, factory.clone()));
        Ok(self)
    }

    /// The problems, in order.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

pub(crate) fn executable_hash() -> Result<String, Error> {
    static HASH: OnceLock<String> = OnceLock::new();
    if let Some(hash) = HASH.get() {
        return Ok(hash.clone());
    }
    let hash = hash_file(&std::env::current_exe()?)?;
    Ok(HASH.get_or_init(|| format!("{hash:.16}")).clone())
}
