//! The bookkeeping of one run, free of I/O.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tunelab_records::journal::End;
use tunelab_records::{Budget, Measurement, Objective};
use tunelab_space::Configuration;

use crate::context::Context;
use crate::factory::Factory;
use crate::observation::Observation;
use crate::options::OptionValues;
use crate::scalarisation::Scalarisation;
use crate::setup::Setup;
use crate::strategy::{Proposal, Strategy, StrategyError};

/// Proposals in a row that bring nothing new, after which a strategy has stalled.
const STALL_LIMIT: usize = 10_000;
/// The same, after which a strategy is made to wait for what is pending.
const WAIT_LIMIT: usize = 100;

/// Holds a strategy to its budget, answers its duplicates, and contains its failures.
///
/// Call [`propose`](Self::propose) until it gives nothing, [`tell`](Self::tell) a result, and
/// repeat until there is an [`end`](Self::end). The same results in the same order always lead to
/// the same proposals.
pub struct Search {
    /// `None` once the strategy has failed.
    strategy: Option<Box<dyn Strategy>>,
    context: Context,
    budget: Budget,
    objective: Objective,
    scalarisation: Option<Scalarisation>,
    in_flight: usize,
    /// What is still to be evaluated before the strategy is asked.
    first: std::vec::IntoIter<Configuration>,
    /// Pending configurations that were proposed again, and so are told again.
    repeats: Vec<Configuration>,
    /// Why nothing more is proposed.
    closed: Option<End>,
}

impl Search {
    /// Starts a run. If the strategy cannot be made, the run has ended as failed.
    pub fn new(factory: &Factory, options: &OptionValues, setup: &Setup) -> Self {
        let created = contain(|| factory.create(setup, options));
        let needs_one_loss = setup.objective.has_front() && !factory.takes_several_objectives();
        Self {
            scalarisation: needs_one_loss.then(Scalarisation::default),
            closed: created.as_ref().err().cloned(),
            strategy: created.ok(),
            context: Context::new(setup),
            budget: setup.budget,
            objective: setup.objective.clone(),
            in_flight: setup.in_flight.max(1),
            first: setup.first.clone().into_iter(),
            repeats: Vec::new(),
        }
    }

    /// A new configuration to evaluate, or `None` if the run has ended or must wait for a result.
    pub fn propose(&mut self) -> Option<Configuration> {
        for fruitless in 0.. {
            if self.closed.is_none() {
                self.closed = self.limit_reached();
            }
            if self.closed.is_some() || self.context.pending.len() >= self.in_flight {
                break;
            }
            let is_waiting = !self.context.pending.is_empty();
            let limit = if is_waiting { WAIT_LIMIT } else { STALL_LIMIT };
            let proposal = if fruitless >= limit {
                Ok(Proposal::Wait)
            } else if let Some(first) = self.first.find(|first| self.context.is_new(first)) {
                Ok(first.into())
            } else {
                let strategy = self.strategy.as_mut()?;
                contain(|| strategy.ask(&mut self.context))
            };
            match proposal {
                Ok(Proposal::Evaluate(proposed)) => {
                    if self.admit(&proposed) {
                        return Some(proposed);
                    }
                }
                Ok(Proposal::Wait) if is_waiting => break,
                Ok(Proposal::Wait) => self.closed = Some(End::Stalled),
                Ok(Proposal::Done) => self.closed = Some(End::Done),
                Err(end) => self.fail(end),
            }
        }
        None
    }

    /// Makes a valid and new configuration pending, and tells whether it was one.
    ///
    /// A known one is answered with its result, now or once there is one. An invalid one fails the
    /// run.
    fn admit(&mut self, proposed: &Configuration) -> bool {
        let positions = proposed.positions();
        if !self.context.space().contains(positions) {
            let cause =
                format!("it proposed the positions {positions:?}, which are not in the space");
            self.fail(End::Failed(cause));
            return false;
        }
        if self.context.is_new(proposed) {
            self.context.pending.push(proposed.clone());
            return true;
        }
        match self.context.observation(proposed) {
            Some(known) => self.pass_on(&known.repeated()),
            None => self.repeats.push(proposed.clone()),
        }
        false
    }

    /// Notes that someone else is evaluating a configuration, so that it is not proposed.
    pub fn expect(&mut self, configuration: &Configuration) {
        if self.context.is_new(configuration) {
            self.context.pending.push(configuration.clone());
        }
    }

    /// Tells the result of a configuration, proposed or not, that finished after `elapsed_s`
    /// seconds of the run.
    pub fn tell(
        &mut self,
        configuration: &Configuration,
        measurement: &Measurement,
        elapsed_s: f64,
    ) {
        self.context
            .pending
            .retain(|pending| pending != configuration);
        self.context.elapsed_s = elapsed_s;
        let mut observation = Observation::new(configuration.clone(), measurement, &self.objective);
        if self.strategy.is_some() && self.meets_target(&observation) {
            self.closed = Some(End::Target);
        }
        if let Some(scalarisation) = &mut self.scalarisation {
            observation.loss = scalarisation.of(&observation.losses);
        }
        self.pass_on(&observation);
        let repeats = self
            .repeats
            .extract_if(.., |repeat| repeat == configuration)
            .count();
        for _ in 0..repeats {
            self.pass_on(&observation.repeated());
        }
        self.context.told.insert(configuration.clone(), observation);
    }

    /// The state of the run.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Whether nothing more will be proposed, although results can still be pending.
    pub fn is_closed(&self) -> bool {
        self.closed.is_some()
    }

    /// What went wrong in the strategy, even while results are pending.
    pub fn failure(&self) -> Option<&str> {
        match &self.closed {
            Some(End::Failed(cause)) => Some(cause),
            _ => None,
        }
    }

    /// Why the run has ended, once nothing more is proposed and nothing is pending.
    pub fn end(&self) -> Option<&End> {
        if !self.context.pending.is_empty() {
            return None;
        }
        self.closed.as_ref()
    }

    fn meets_target(&self, observation: &Observation) -> bool {
        match (observation.loss, self.budget.target) {
            (Some(loss), Some(target)) => loss <= self.objective.orient(target),
            _ => false,
        }
    }

    fn limit_reached(&self) -> Option<End> {
        let evaluations = self.context.evaluations();
        let has_evaluated = |most: usize| evaluations >= most;
        let has_lasted = |seconds: f64| self.context.elapsed_s >= seconds;
        if self.context.space().size().is_some_and(has_evaluated) {
            return Some(End::Exhausted);
        }
        let is_spent = self.budget.evaluations.is_some_and(has_evaluated)
            || self.budget.seconds.is_some_and(has_lasted);
        is_spent.then_some(End::Budget)
    }

    fn pass_on(&mut self, observation: &Observation) {
        let Some(strategy) = &mut self.strategy else {
            return;
        };
        if let Err(end) = contain(|| strategy.tell(observation)) {
            self.fail(end);
        }
    }

    fn fail(&mut self, end: End) {
        self.strategy = None;
        self.closed = Some(end);
    }
}

/// Turns a strategy's error or panic into the end of its run. The strategy is not used afterwards.
fn contain<T>(call: impl FnOnce() -> Result<T, StrategyError>) -> Result<T, End> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(outcome) => outcome.map_err(|error| End::Failed(error.to_string())),
        Err(panic) => {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied())
                .unwrap_or("no message");
            Err(End::Failed(format!("it panicked: {message}")))
        }
    }
}
