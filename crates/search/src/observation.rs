//! What a strategy is told.

use tunelab_records::{Measurement, Metrics, Objective, Status};
use tunelab_space::Configuration;

/// The result of one evaluation, as a strategy sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// What was evaluated.
    pub configuration: Configuration,
    /// How the evaluation ended.
    pub status: Status,
    /// The objective as a finite number to minimise, or `None` for a failure. It can have any sign.
    ///
    /// Of several objectives it is the first, or their scalarisation unless the strategy is
    /// [for several](crate::Factory::for_several_objectives). A result that misses a requirement has none.
    pub loss: Option<f64>,
    /// The loss of each objective. It is empty where there is no `loss`.
    pub losses: Vec<f64>,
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
        let losses = objective.losses(measurement);
        let losses = losses.filter(|all| all.iter().all(|loss| loss.is_finite()));
        let losses = losses.unwrap_or_default();
        Self {
            configuration,
            status: measurement.status,
            loss: losses.first().copied(),
            losses,
            cost_s: measurement.cost.total(),
            metrics,
            is_repeat: false,
        }
    }

    /// The same result, told again.
    pub(crate) fn repeated(&self) -> Self {
        Self {
            is_repeat: true,
            ..self.clone()
        }
    }
}
