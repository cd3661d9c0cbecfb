//! The bookkeeping of one run, free of I/O.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tunelab_records::journal::End;
use tunelab_records::{Budget, Measurement, Objective};
use tunelab_space::Configuration;

use crate::{
    Context, Factory, Observation, OptionValues, Proposal, Setup, Strategy, StrategyError,
};

/// Proposals in a row that bring nothing new, after which a strategy has stalled.
const STALL_LIMIT: usize = 10_000;
/// The same, after which a strategy is made to wait for what is pending.
const WAIT_LIMIT: usize = 100;

/// Holds a strategy to its budget, answers its duplicates, and contains its failures.
///
/// Call [`propose`](Self::propose) until it gives nothing, [`tell`](Self::tell) a result, and repeat until
/// there is an [`end`](Self::end). The same results in the same order always lead to the same proposals.
pub struct Search {
    /// `None` once the strategy has failed.
    strategy: Option<Box<dyn Strategy>>,
    context: Context,
    budget: Budget,
    objective: Objective,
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
        Self {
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
            let is_waiting = !self.context.pending.is_empty();
            self.closed = self.closed.take().or_else(|| self.limit_reached());
            if self.closed.is_some() || self.context.pending.len() >= self.in_flight {
                break;
            }
            let strategy = self.strategy.as_mut()?;
            let proposal = match fruitless {
                WAIT_LIMIT.. if is_waiting => Ok(Proposal::Wait),
                STALL_LIMIT.. => Ok(Proposal::Wait),
                _ => match self.first.find(|first| self.context.is_new(first)) {
                    Some(first) => Ok(first.into()),
                    None => contain(|| strategy.ask(&mut self.context)),
                },
            };
            match proposal {
                Ok(Proposal::Evaluate(proposed))
                    if !self.context.space().contains(proposed.positions()) =>
                {
                    let positions = proposed.positions();
                    self.fail(End::Failed(format!(
                        "it proposed the positions {positions:?}, which are not in the space"
                    )));
                }
                Ok(Proposal::Evaluate(proposed)) if self.context.is_new(&proposed) => {
                    self.context.pending.push(proposed.clone());
                    return Some(proposed);
                }
                Ok(Proposal::Evaluate(proposed)) => match self.context.observation(&proposed) {
                    Some(known) => self.pass_on(&Observation {
                        is_repeat: true,
                        ..known.clone()
                    }),
                    None => self.repeats.push(proposed),
                },
                Ok(Proposal::Wait) if is_waiting => break,
                Ok(Proposal::Wait) => self.closed = Some(End::Stalled),
                Ok(Proposal::Done) => self.closed = Some(End::Done),
                Err(end) => self.fail(end),
            }
        }
        None
    }

    /// Tells the result of a configuration, proposed or not, that finished after `elapsed_s` seconds of the run.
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
        let observation = Observation::new(configuration.clone(), measurement, &self.objective);
        let target = self
            .budget
            .target
            .map(|target| self.objective.orient(target));
        if observation
            .loss
            .zip(target)
            .is_some_and(|(loss, target)| loss <= target)
            && self.strategy.is_some()
        {
            self.closed = Some(End::Target);
        }
        self.pass_on(&observation);
        for _ in 0..self
            .repeats
            .extract_if(.., |repeat| repeat == configuration)
            .count()
        {
            self.pass_on(&Observation {
                is_repeat: true,
                ..observation.clone()
            });
        }
        self.context.told.insert(configuration.clone(), observation);
    }

    /// The state of the run.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Why the run has ended, once nothing more is proposed and nothing is pending.
    pub fn end(&self) -> Option<&End> {
        self.closed
            .as_ref()
            .filter(|_| self.context.pending.is_empty())
    }

    fn limit_reached(&self) -> Option<End> {
        let evaluations = self.context.evaluations();
        if self
            .context
            .space()
            .size()
            .is_some_and(|size| evaluations >= size)
        {
            return Some(End::Exhausted);
        }
        let spent = self
            .budget
            .evaluations
            .is_some_and(|most| evaluations >= most)
            || self
                .budget
                .seconds
                .is_some_and(|most| self.context.elapsed_s >= most);
        spent.then_some(End::Budget)
    }

    fn pass_on(&mut self, observation: &Observation) {
        if let Some(Err(end)) = self
            .strategy
            .as_mut()
            .map(|strategy| contain(|| strategy.tell(observation)))
        {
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
                .or(panic.downcast_ref::<&str>().copied());
            Err(End::Failed(format!(
                "it panicked: {}",
                message.unwrap_or("no message")
            )))
        }
    }
}
