//! Makes a search measure again where noise leaves its best in doubt.

use tunelab_search::{
    Configuration, Context, Observation, Proposal, Request, Setup, Strategy, StrategyError,
};

use crate::blocks::{BayesianOptimiser, Race};

const CONFIDENCE: f64 = 2.0;
/// The launches that the model's belief about a result is worth.
const BELIEF: f64 = 8.0;
/// The part of the share that is spent on the way, so that the search is not misled. The rest is spent at the end.
const ON_THE_WAY: f64 = 0.2;
/// The launches of a new configuration where nothing else is scarce. The model averages its neighbours.
const FEW_LAUNCHES: usize = 2;

/// Wraps a search, which is told the added launches too.
pub(super) struct SecondLook {
    search: BayesianOptimiser,
    race: Race,
    /// The share of all that is spent which may go to measuring again.
    share: f64,
    /// Otherwise seconds are what is scarce.
    counts_launches: bool,
    /// Whether the budget counts what measuring again takes.
    is_paid: bool,
    /// Whether it counts nothing but launches.
    is_frugal: bool,
    first_spent: f64,
    again_spent: f64,
}

impl SecondLook {
    pub(super) fn new(search: BayesianOptimiser, share: f64, setup: &Setup) -> Self {
        let budget = setup.budget;
        Self {
            search,
            race: Race::new(CONFIDENCE),
            share,
            counts_launches: budget.launches.is_some() || budget.seconds.is_none(),
            is_paid: budget.launches.is_some() || budget.seconds.is_some(),
            is_frugal: budget.launches.is_some()
                && budget.evaluations.is_none()
                && budget.seconds.is_none(),
            first_spent: 0.0,
            again_spent: 0.0,
        }
    }

    fn is_noisy(&self) -> bool {
        self.race.noise().is_some_and(|noise| noise > 0.0)
    }

    fn due(&self, context: &Context) -> Option<Request> {
        let is_final = !context.has_evaluations_left()
            || (self.is_paid && context.progress() >= 1.0 - self.share * (1.0 - ON_THE_WAY));
        let allowed = if is_final {
            1.0
        } else {
            self.share * ON_THE_WAY
        };
        (self.is_noisy() && self.again_spent < allowed * self.first_spent)
            .then(|| self.race.most_in_doubt(context))?
    }
}

impl Strategy for SecondLook {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        match self.due(context) {
            Some(request) => Ok(request.into()),
            None if context.has_evaluations_left() => Ok(match self.search.ask(context)? {
                Proposal::Evaluate(new) if self.is_frugal && self.is_noisy() => {
                    Request::new(new).launches(FEW_LAUNCHES).into()
                }
                other => other,
            }),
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
        self.search.tell(observation)?;
        if self.is_noisy() {
            for (configuration, loss) in self.search.smoothed() {
                self.race.believe(&configuration, loss, BELIEF);
            }
        }
        Ok(())
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        Ok(self
            .is_noisy()
            .then(|| self.race.leader().cloned())
            .flatten())
    }
}
