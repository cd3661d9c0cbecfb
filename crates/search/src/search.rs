//! The bookkeeping of one run, free of I/O.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tunelab_records::journal::End;
use tunelab_records::{Budget, Demand, Measurement, Objective, Size};
use tunelab_space::Configuration;

use crate::context::Context;
use crate::factory::Factory;
use crate::observation::Observation;
use crate::options::OptionValues;
use crate::request::{Offers, Request};
use crate::scalarisation::Scalarisation;
use crate::setup::Setup;
use crate::size_mean::SizeMean;
use crate::strategy::{Proposal, Strategy, StrategyError};

/// Proposals in a row that bring nothing new, after which a strategy has stalled.
const STALL_LIMIT: usize = 10_000;
/// The same, after which a strategy is made to wait for what is pending.
const WAIT_LIMIT: usize = 100;
/// The launches of a plain evaluation for which the budget has less left than the problem's own rule may take.
const LAST_LAUNCHES: usize = 4;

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
    size_mean: SizeMean,
    in_flight: usize,
    /// What is still to be evaluated before the strategy is asked.
    first: std::vec::IntoIter<Configuration>,
    offers: Offers,
    sizes: Vec<Size>,
    /// Pending requests that were made again, and so are told again.
    repeats: Vec<Request>,
    /// Requests that wait for an earlier one of their configuration, or for launches that are reserved.
    held: VecDeque<Request>,
    /// Whether the strategy has made any request that is not plain.
    makes_requests: bool,
    /// The requests since the last for a new configuration.
    since_new: usize,
    recommendation: Option<Configuration>,
    /// Why nothing more is proposed.
    closed: Option<End>,
}

/// What has become of a proposal.
enum Admission {
    Pending(Request),
    /// It has been answered, or will be without another word from the strategy.
    Settled,
    /// Nothing can be done until a result comes.
    Wait,
}

impl Search {
    /// Starts a run. If the strategy cannot be made, the run has ended as failed.
    pub fn new(factory: &Factory, options: &OptionValues, setup: &Setup) -> Self {
        let created = contain(|| factory.create(setup, options));
        let needs_one_loss = setup.objective.has_front() && !factory.takes_several_objectives();
        Self {
            scalarisation: needs_one_loss.then(Scalarisation::default),
            size_mean: SizeMean::new(&setup.sizes),
            closed: created.as_ref().err().cloned(),
            strategy: created.ok(),
            context: Context::new(setup),
            budget: setup.budget,
            objective: setup.objective.clone(),
            in_flight: setup.in_flight.max(1),
            first: setup.first.clone().into_iter(),
            offers: setup.offers,
            sizes: setup.sizes.clone(),
            repeats: Vec::new(),
            held: VecDeque::new(),
            makes_requests: false,
            since_new: 0,
            recommendation: None,
        }
    }

    /// The next thing to measure, or `None` if the run has ended or must wait for a result.
    pub fn propose(&mut self) -> Option<Request> {
        for fruitless in 0.. {
            if self.closed.is_none() {
                self.closed = self.limit_reached();
            }
            if self.closed.is_some() {
                break;
            }
            let is_waiting = !self.context.pending().is_empty();
            let proposal = match self.release() {
                Some(held) => Ok(held.into()),
                None if self.context.pending().len() + self.held.len() >= self.in_flight => break,
                None if fruitless >= if is_waiting { WAIT_LIMIT } else { STALL_LIMIT } => {
                    Ok(Proposal::Wait)
                }
                None => self.ask(),
            };
            let admission = match proposal {
                Ok(Proposal::Evaluate(proposed)) => self.admit(Request::new(proposed)),
                Ok(Proposal::Request(request)) => self.admit(request),
                Ok(Proposal::Wait) => Ok(Admission::Wait),
                Ok(Proposal::Done) => Err(End::Done),
                Err(end) => Err(end),
            };
            match admission {
                Ok(Admission::Pending(request)) => return Some(request),
                Ok(Admission::Settled) => {}
                Ok(Admission::Wait) if is_waiting => break,
                Ok(Admission::Wait) => self.close(End::Stalled),
                Err(end) => self.close(end),
            }
        }
        None
    }

    fn ask(&mut self) -> Result<Proposal, End> {
        let may_begin = self.context.has_evaluations_left();
        if may_begin && let Some(first) = self.first.find(|first| self.context.is_new(first)) {
            return Ok(first.into());
        }
        let strategy = self.strategy.as_mut().ok_or(End::Done)?;
        contain(|| strategy.ask(&mut self.context))
    }

    /// The first held request whose configuration is no longer pending.
    fn release(&mut self) -> Option<Request> {
        let is_free = |held: &Request| self.context.demand_on(&held.configuration).is_none();
        let place = self.held.iter().position(is_free)?;
        self.held.remove(place)
    }

    /// Makes a request pending, or answers it with what is known, now or later. An invalid one fails the run.
    fn admit(&mut self, mut request: Request) -> Result<Admission, End> {
        let positions = request.configuration.positions();
        if !self.context.space().contains(positions) {
            return Err(End::Failed(format!(
                "it proposed the positions {positions:?}, which are not in the space"
            )));
        }
        self.makes_requests |= !request.demand.is_plain();
        self.offers
            .check(&self.sizes, request.demand)
            .map_err(End::Failed)?;
        if let Some(known) = self.context.known_answer(&request) {
            self.pass_on(&known);
            return Ok(Admission::Settled);
        }
        if let Some(pending) = self.context.demand_on(&request.configuration) {
            match pending == request.demand && pending.launches.is_none() {
                true => self.repeats.push(request),
                false => self.held.push_back(request),
            }
            return Ok(Admission::Settled);
        }
        let is_new = self.context.is_new(&request.configuration);
        if is_new && !self.context.has_evaluations_left() {
            return Ok(Admission::Wait);
        }
        if let Some(most) = self.budget.launches
            && let left = most.saturating_sub(self.context.launches())
            && self.offers.most_launches(request.demand) > left
        {
            if !self.context.pending().is_empty() {
                self.held.push_front(request);
                return Ok(Admission::Wait);
            }
            request.demand.launches =
                Some(left.min(request.demand.launches.unwrap_or(LAST_LAUNCHES)));
        }
        self.since_new = if is_new { 0 } else { self.since_new + 1 };
        self.context.begin(&request);
        Ok(Admission::Pending(request))
    }

    /// Notes that someone else is evaluating a configuration, so that it is not proposed.
    pub fn expect(&mut self, configuration: &Configuration) {
        if self.context.is_new(configuration) {
            self.context.begin(&Request::new(configuration.clone()));
        }
    }

    /// The requests that have been proposed and not told, oldest first.
    pub fn pending(&self) -> impl Iterator<Item = Request> {
        self.context.pending().iter().map(|configuration| Request {
            configuration: configuration.clone(),
            demand: self.context.demand_on(configuration).unwrap_or_default(),
        })
    }

    /// Tells the result of a plain evaluation, proposed or not, that finished after `elapsed_s` seconds of the run.
    pub fn tell(
        &mut self,
        configuration: &Configuration,
        measurement: &Measurement,
        elapsed_s: f64,
    ) {
        self.answer(&Request::new(configuration.clone()), measurement, elapsed_s);
    }

    /// The same for any request.
    pub fn answer(&mut self, request: &Request, measurement: &Measurement, elapsed_s: f64) {
        self.context.elapsed_s = elapsed_s;
        let mut observation = self.observe(request, measurement);
        self.context.finish(&mut observation, request.demand);
        if self.strategy.is_some() && self.meets_target(&observation, request.demand) {
            self.closed = Some(End::Target);
        }
        self.pass_on(&observation);
        let repeats = self
            .repeats
            .extract_if(.., |repeat| repeat == request)
            .count();
        for _ in 0..repeats {
            self.pass_on(&observation.repeated());
        }
        if let Err(end) = self.note_recommendation() {
            self.fail(end);
        }
    }

    fn observe(&mut self, request: &Request, measurement: &Measurement) -> Observation {
        let whole = Observation::new(request.configuration.clone(), measurement, &self.objective);
        let mut observation = whole.answering(request.demand);
        observation.elapsed_s = self.context.elapsed_s;
        if !observation.size_losses.is_empty() {
            observation.loss = self.size_mean.of(&observation.size_losses);
            observation.mean_loss = observation.loss;
            observation.losses = Vec::from_iter(observation.loss);
        }
        if let Some(scalarisation) = &mut self.scalarisation {
            observation.loss = scalarisation.of(&observation.losses);
            observation.mean_loss = observation.loss;
        }
        observation
    }

    fn note_recommendation(&mut self) -> Result<(), End> {
        let Some(strategy) = &mut self.strategy else {
            return Ok(());
        };
        match contain(|| strategy.recommend())? {
            Some(named) if !self.context.space().contains(named.positions()) => {
                Err(End::Failed(format!(
                    "it recommended the positions {:?}, which are not in the space",
                    named.positions()
                )))
            }
            named => {
                self.recommendation = named;
                Ok(())
            }
        }
    }

    /// What the strategy recommended after the last result, if it said.
    pub fn recommendation(&self) -> Option<&Configuration> {
        self.recommendation.as_ref()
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
        if !self.context.pending().is_empty() {
            return None;
        }
        self.closed.as_ref()
    }

    fn meets_target(&self, observation: &Observation, demand: Demand) -> bool {
        let reached = observation.mean_loss.zip(self.budget.target);
        demand.is_scored()
            && reached.is_some_and(|(loss, target)| loss <= self.objective.orient(target))
    }

    /// Why there can be no new configuration, if so.
    fn evaluations_spent(&self) -> Option<End> {
        let is_exhausted = self
            .context
            .space()
            .size()
            .is_some_and(|size| self.context.evaluations() >= size);
        let end = if is_exhausted {
            End::Exhausted
        } else {
            End::Budget
        };
        (!self.context.has_evaluations_left()).then_some(end)
    }

    fn limit_reached(&self) -> Option<End> {
        let Budget {
            launches, seconds, ..
        } = self.budget;
        let is_spent = launches.is_some_and(|most| self.context.told_launches() >= most)
            || seconds.is_some_and(|seconds| self.context.elapsed_s >= seconds);
        // Such a strategy may still want to measure what it knows.
        let may_go_on = !is_spent && (self.makes_requests || launches.is_some());
        let is_endless = launches.is_none() && seconds.is_none() && self.since_new >= STALL_LIMIT;
        let by_evaluations = self.evaluations_spent().filter(|_| !may_go_on);
        by_evaluations
            .or(is_spent.then_some(End::Budget))
            .or(is_endless.then_some(End::Stalled))
    }

    /// A strategy that is asked after its last evaluation need not have an answer.
    fn close(&mut self, end: End) {
        match (self.evaluations_spent(), end) {
            (spent, End::Failed(cause)) if self.makes_requests || spent.is_none() => {
                self.fail(End::Failed(cause))
            }
            (spent, end) => self.closed = spent.or(Some(end)),
        }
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
