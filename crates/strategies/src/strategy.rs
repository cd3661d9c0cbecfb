//! What a strategy does, and what it is told.

use tunelab_records::{Measurement, Metrics, Objective, Status};
use tunelab_space::Configuration;

use crate::Context;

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
}

/// A strategy's answer to [`Strategy::ask`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Proposal {
    /// Evaluate this. If it has been proposed before, its result is told again at no cost.
    Evaluate(Configuration),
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

/// Nothing to evaluate means [`Proposal::Done`].
impl From<Option<Configuration>> for Proposal {
    fn from(configuration: Option<Configuration>) -> Self {
        configuration.map_or(Self::Done, Self::Evaluate)
    }
}

/// The result of one evaluation, as a strategy sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// What was evaluated.
    pub configuration: Configuration,
    /// How the evaluation ended.
    pub status: Status,
    /// The objective as a finite number to minimise, or `None` for a failure. It can have any sign.
    pub loss: Option<f64>,
    /// The seconds that the evaluation took.
    pub cost_s: f64,
    /// Every named result, `time` included.
    pub metrics: Metrics,
    /// Whether this result has been told before, and is repeated because it was proposed again.
    pub is_repeat: bool,
}

impl Observation {
    /// What a strategy sees of a measurement.
    pub fn new(
        configuration: Configuration,
        measurement: &Measurement,
        objective: &Objective,
    ) -> Self {
        let mut metrics = measurement.metrics.clone();
        if let Some(time) = measurement.get("time") {
            metrics.set("time", time);
        }
        Self {
            configuration,
            status: measurement.status,
            loss: objective.loss(measurement).filter(|loss| loss.is_finite()),
            cost_s: measurement.cost.total(),
            metrics,
            is_repeat: false,
        }
    }
}
