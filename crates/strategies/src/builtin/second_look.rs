//! Makes a search measure again where noise leaves its best in doubt.

use tunelab_search::{
    Configuration, Context, Observation, Proposal, Request, Setup, Strategy, StrategyError,
};

use crate::blocks::Race;

const CONFIDENCE: f64 = 1.5;

/// Wraps a search, which is told the added launches too.
pub(super) struct SecondLook<S> {
    search: S,
    race: Race,
    /// The share of all that is spent which may go to measuring again.
    share: f64,
    /// Otherwise seconds are what is scarce.
    counts_launches: bool,
    /// Whether the budget counts what measuring again takes.
    is_paid: bool,
    first_spent: f64,
    again_spent: f64,
}

impl<S> SecondLook<S> {
    pub(super) fn new(search: S, share: f64, setup: &Setup) -> Self {
        let budget = setup.budget;
        Self {
            search,
            race: Race::new(CONFIDENCE),
            share,
            counts_launches: budget.launches.is_some() || budget.seconds.is_none(),
            is_paid: budget.launches.is_some() || budget.seconds.is_some(),
            first_spent: 0.0,
            again_spent: 0.0,
        }
    }

    /// Half of the share is spent on the way, so that the search is not misled, and the rest at the end.
    fn due(&self, context: &Context) -> Option<Request> {
        let is_final = !context.has_evaluations_left()
            || (self.is_paid && context.progress() >= 1.0 - self.share / 2.0);
        let allowed = if is_final { 1.0 } else { self.share / 2.0 };
        (self.again_spent < allowed * self.first_spent).then(|| self.race.most_in_doubt(context))?
    }
}

impl<S: Strategy> Strategy for SecondLook<S> {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        match self.due(context) {
            Some(request) => Ok(request.into()),
            None if context.has_evaluations_left() => self.search.ask(context),
            None if context.pending().is_empty() => Ok(Proposal::Done),
            None => Ok(Proposal::Wait),
        }
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        let spent = if self.counts_launches {
            observation.launches as f64
        } else {
            observation.cost_s
        };
        if observation.is_more_launches() {
            self.again_spent += spent;
        } else if observation.is_first_result() {
            self.first_spent += spent;
        }
        self.race.record(observation);
        self.search.tell(observation)
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        let is_noisy = self.race.noise().is_some_and(|noise| noise > 0.0);
        Ok(self.race.leader().filter(|_| is_noisy).cloned())
    }
}
