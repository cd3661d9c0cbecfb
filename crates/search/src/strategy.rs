//! What a strategy does.

use tunelab_space::Configuration;

use crate::context::Context;
use crate::observation::Observation;
use crate::request::Request;

/// Why a strategy cannot go on. It ends that run, and no other.
pub type StrategyError = Box<dyn std::error::Error + Send + Sync>;

/// One run's search method.
///
/// For a run to be repeatable and resumable, all randomness must come from [`Context::generator`].
pub trait Strategy {
    /// Proposes what to evaluate next. It may be called again before the result is told.
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError>;

    /// Takes in a result. Results come in any order, and can be of configurations never asked for.
    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError>;

    /// The configuration that it would now hand to a user, by whose true value the run is scored.
    ///
    /// It is called after each result. `None` stands for the one with the best mean so far.
    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        Ok(None)
    }
}

/// Lets a factory choose among strategies.
impl Strategy for Box<dyn Strategy> {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        (**self).ask(context)
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        (**self).tell(observation)
    }

    fn recommend(&mut self) -> Result<Option<Configuration>, StrategyError> {
        (**self).recommend()
    }
}

/// A strategy's answer to [`Strategy::ask`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Proposal {
    /// Evaluate this. If it has been proposed before, its result is told again at no cost.
    Evaluate(Configuration),
    /// Launch this again, measure it at another size, or only compile it.
    Request(Request),
    /// Ask again once a pending evaluation has been told.
    Wait,
    /// End the run.
    Done,
}

impl From<Configuration> for Proposal {
    fn from(configuration: Configuration) -> Self {
        Self::Evaluate(configuration)
    }
}

impl From<Request> for Proposal {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

/// Nothing to evaluate means [`Proposal::Done`].
impl From<Option<Configuration>> for Proposal {
    fn from(configuration: Option<Configuration>) -> Self {
        configuration.map_or(Self::Done, Self::Evaluate)
    }
}
