//! Sets a tuner up.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tunelab_records::journal::{Journal, Plan, ProblemPlan, Record, RunKey};
use tunelab_records::{Budget, Objective, Size};
use tunelab_space::{Assignment, Configuration, Space, Value};
use tunelab_strategies::{Factory, Offers, OptionValues, Prior, Registry, Setup, run_seed};

use crate::compatibility::{Conflict, check_resumable};
use crate::error::TunerError;
use crate::ledger::Ledger;
use crate::plans::{new_plan, problem_plan, strategy_plan};
use crate::run::{Asking, MAX_IN_FLIGHT, RunSetup};
use crate::tuner::{Tuner, start_tuner};

/// The settings of a [`Tuner`]. Without a budget, it goes on until the space is used up.
#[derive(Clone)]
#[must_use]
pub struct TunerBuilder {
    space: Space,
    problem: ProblemPlan,
    registry: Registry,
    strategy: String,
    options: OptionValues,
    seed: u64,
    in_flight: Option<usize>,
    priors: Vec<Arc<Prior>>,
    first: Vec<Configuration>,
    folder: Option<PathBuf>,
}

impl Tuner {
    /// Begins to set up a tuner that minimises time with the strategy `auto`.
    pub fn builder(space: Space) -> TunerBuilder {
        TunerBuilder {
            problem: problem_plan("tuning", &space),
            space,
            registry: Registry::builtin(),
            strategy: "auto".to_owned(),
            options: OptionValues::new(),
            seed: 0,
            in_flight: None,
            priors: Vec::new(),
            first: Vec::new(),
            folder: None,
        }
    }
}

impl TunerBuilder {
    /// Sets what reports call the problem. The run's seed derives from it too.
    pub fn name(mut self, name: &str) -> Self {
        self.problem.name = name.to_owned();
        self
    }

    /// Chooses the strategy by its name in the registry.
    pub fn strategy(mut self, name: &str) -> Self {
        self.strategy = name.to_owned();
        self
    }

    /// Sets the strategies to choose from, in place of the built-in ones.
    pub fn registry(mut self, registry: Registry) -> Self {
        self.registry = registry;
        self
    }

    /// Sets an option of the strategy.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options
            .insert(name.to_owned(), serde_json::json!(value.into()));
        self
    }

    /// Sets several options, which can also be lists and tables.
    pub fn options(mut self, options: OptionValues) -> Self {
        self.options.extend(options);
        self
    }

    /// Sets the whole budget at once.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.problem.budget = budget;
        self
    }

    /// Sets what is optimised: `time`, a metric or an expression of these, or several at once.
    pub fn objective(mut self, objective: Objective) -> Self {
        self.problem.objective = objective;
        self
    }

    /// Sets the most distinct configurations, failures included.
    pub fn evaluations(mut self, evaluations: usize) -> Self {
        self.problem.budget.evaluations = Some(evaluations);
        self
    }

    /// Sets the most timed launches. A result counts as many as it has samples, or else as its trial asked for, or one.
    pub fn launches(mut self, launches: usize) -> Self {
        self.problem.budget.launches = Some(launches);
        self
    }

    /// Offers the strategy sizes that cost less to measure and are not scored, the cheapest first.
    ///
    /// A trial's [`demand`](crate::Trial::demand) then has the place of its size among these.
    pub fn cheaper(mut self, sizes: impl IntoIterator<Item = Assignment>) -> Self {
        self.problem
            .sizes
            .extend(sizes.into_iter().map(Size::cheaper));
        self
    }

    /// Ends the tuning with the first result that is told after so many seconds.
    pub fn seconds(mut self, seconds: f64) -> Self {
        self.problem.budget.seconds = Some(seconds);
        self
    }

    /// Sets a value of the objective that is good enough.
    pub fn target(mut self, target: f64) -> Self {
        self.problem.budget.target = Some(target);
        self
    }

    /// Sets the seed, which is 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Keeps so many trials pending, from 1 to 1,024. The same results in the same order then give the same trials.
    ///
    /// Without it, the strategy is asked whenever a caller asks, for at most 1,024 trials at once.
    pub fn in_flight(mut self, in_flight: usize) -> Self {
        self.in_flight = Some(in_flight);
        self
    }

    /// Offers the strategy measurements from elsewhere.
    pub fn prior(mut self, prior: impl Into<Arc<Prior>>) -> Self {
        self.priors.push(prior.into());
        self
    }

    /// Hands out these configurations of the space before those of the strategy.
    pub fn first(mut self, first: impl IntoIterator<Item = Configuration>) -> Self {
        self.first.extend(first);
        self
    }

    /// Keeps the results in a result folder, and goes on from those that it holds.
    ///
    /// The folder is refused if the space, objective, seed, options or a fingerprint have changed. The budget may.
    pub fn journal(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Names something that results depend on, so that the journal is not resumed once `value` has changed.
    pub fn fingerprint(mut self, name: &str, value: &str) -> Self {
        self.problem
            .fingerprints
            .insert(name.to_owned(), value.to_owned());
        self
    }

    /// Checks the settings, and starts or resumes the tuning.
    pub fn build(mut self) -> Result<Tuner, TunerError> {
        self.check().map_err(TunerError::Invalid)?;
        let factory = self
            .registry
            .get(&self.strategy)
            .map_err(|error| TunerError::Invalid(error.to_string()))?
            .clone();
        let options = factory
            .resolve(&self.options)
            .map_err(|error| TunerError::Invalid(format!("{}: {error}", self.strategy)))?;
        self.problem.in_flight = self.in_flight.unwrap_or(1);
        let ledger = match &self.folder {
            Some(folder) => Some(self.open(folder, &factory)?),
            None => None,
        };

        let seed = run_seed(self.seed, &self.problem.name, &self.strategy, 0);
        let mut setup = Setup::for_problem(self.space, &self.problem, seed);
        setup.offers = Offers::new(true, true, 1);
        // A caller that counts no launches expects each trial to be a new configuration.
        setup.settles_noise = setup.budget.launches.is_none();
        setup.in_flight = self.in_flight.unwrap_or(MAX_IN_FLIGHT);
        setup.priors = self.priors;
        setup.first = self.first;
        let asking = if self.in_flight.is_some() {
            Asking::Ahead
        } else {
            Asking::OnDemand
        };
        start_tuner(
            RunSetup {
                factory,
                options,
                setup,
                asking,
                is_cancelled: Arc::new(|| false),
            },
            ledger,
        )
    }

    fn check(&self) -> Result<(), String> {
        let budget = self.problem.budget;
        budget.check_for(&self.problem.objective)?;
        budget.check_ranges().map_err(|(_, cause)| cause)?;
        if self
            .in_flight
            .is_some_and(|count| !(1..=MAX_IN_FLIGHT).contains(&count))
        {
            return Err(format!("`in_flight` must be from 1 to {MAX_IN_FLIGHT}"));
        }
        if self
            .first
            .iter()
            .any(|first| !self.space.contains(first.positions()))
        {
            return Err("a configuration given as `first` is not in the space".to_owned());
        }
        Ok(())
    }

    /// Opens the journal, and adds the plan of this tuning to it.
    fn open(&self, folder: &Path, factory: &Factory) -> Result<Ledger, TunerError> {
        let mut journal = Journal::open(folder)?;
        let old = journal.results();
        let plan = self.plan(old.plan(), factory)?;
        // A caller's own strategy is built anew with its program. What was measured holds all the same.
        let remedy = |conflict: &Conflict| {
            (!matches!(conflict, Conflict::Build(_))).then(|| "choose another folder".to_owned())
        };
        check_resumable(
            folder,
            old,
            &plan,
            |label| (label == self.strategy).then_some(factory),
            remedy,
        )?;
        if *old.plan() != plan {
            journal.append(Record::Plan(plan.into()))?;
        }
        Ok(Ledger {
            journal: Arc::new(Mutex::new(journal)),
            key: RunKey::new(&self.problem.name, &self.strategy, 0),
            devices: self.problem.in_flight,
        })
    }

    /// The runs of other strategies stay in the plan.
    fn plan(&self, old: &Plan, factory: &Factory) -> Result<Plan, TunerError> {
        let mut plan = new_plan(&self.problem.name, self.seed, 1);
        plan.is_tuning = true;
        plan.problems.push(self.problem.clone());
        let mut strategy = strategy_plan(&self.strategy, factory, &self.options)?;
        strategy.is_scalarised =
            self.problem.objective.has_front() && !factory.takes_several_objectives();
        plan.strategies.push(strategy);
        let others = old
            .strategies
            .iter()
            .filter(|other| other.label != self.strategy);
        plan.strategies.extend(others.cloned());
        Ok(plan)
    }
}
