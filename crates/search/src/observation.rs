//! What a strategy is told.

use tunelab_records::{Demand, Measurement, Metrics, Objective, Status};
use tunelab_space::Configuration;

/// The answer to one request, as a strategy sees it.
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
    /// On a problem with many sizes, the loss at each of [`Setup::sizes`](crate::Setup::sizes), unless one was named.
    ///
    /// `loss` is then their weighted geometric mean, each relative to the run's first result at its size. A failure counts as
    /// twice the worst so far.
    pub size_losses: Vec<Option<f64>>,
    /// The seconds that the evaluation took.
    pub cost_s: f64,
    /// Every named result, `time` included.
    pub metrics: Metrics,
    /// Whether this result has been told before, and is repeated because it was proposed again.
    pub is_repeat: bool,
    /// The time of each launch of this request in milliseconds, where those are known.
    pub samples: Vec<f64>,
    /// The timed launches of this request. Of many sizes, it is the most at any.
    pub launches: usize,
    /// The place of its size in [`Setup::sizes`](crate::Setup::sizes), unless that is the problem's own.
    pub size: Option<usize>,
    /// Whether the configuration was only compiled. It then has no `loss`, and the compiler's facts are in `metrics`.
    pub compile_only: bool,
    /// The mean `loss` over all launches of this configuration at this size so far.
    pub mean_loss: Option<f64>,
    /// How many those are.
    pub total_launches: usize,
    /// The run's seconds when it came.
    pub elapsed_s: f64,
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
        let at_one_size = measurement.at_sizes.iter().map(Measurement::launches).max();
        let launches = at_one_size.unwrap_or(measurement.launches());
        Self {
            configuration,
            status: measurement.status,
            loss: losses.first().copied(),
            mean_loss: losses.first().copied(),
            losses,
            samples: measurement.samples.clone(),
            launches,
            total_launches: launches,
            size_losses: measurement
                .at_sizes
                .iter()
                .map(|own| objective.loss(own))
                .collect(),
            size: None,
            elapsed_s: 0.0,
            compile_only: false,
            cost_s: measurement.cost.total(),
            metrics,
            is_repeat: false,
        }
    }

    /// Whether it is the first result of its configuration at the problem's own size.
    pub fn is_first_result(&self) -> bool {
        self.is_news() && self.launches == self.total_launches
    }

    /// Whether it adds launches to an earlier result at the problem's own size.
    pub fn is_more_launches(&self) -> bool {
        self.is_news() && self.launches < self.total_launches
    }

    fn is_news(&self) -> bool {
        !self.is_repeat && self.size.is_none() && !self.compile_only
    }

    /// As the answer to `demand`.
    pub(crate) fn answering(mut self, demand: Demand) -> Self {
        (self.size, self.compile_only) = (demand.size, demand.compile_only);
        if demand.compile_only {
            (
                self.loss,
                self.mean_loss,
                self.launches,
                self.total_launches,
            ) = (None, None, 0, 0);
            self.losses.clear();
            self.samples.clear();
        }
        self
    }

    /// Pools a later answer with this one, and gives that one the totals.
    pub(crate) fn absorb(&mut self, more: &mut Self) {
        let total = self.launches + more.launches;
        let share = more.launches as f64 / total.max(1) as f64;
        let mean = |own: f64, added: f64| own + share * (added - own);
        self.loss = self
            .loss
            .zip(more.loss)
            .map(|(own, added)| mean(own, added));
        self.losses = self
            .losses
            .iter()
            .zip(&more.losses)
            .map(|(&own, &added)| mean(own, added))
            .collect();
        for (own, added) in self.size_losses.iter_mut().zip(&more.size_losses) {
            *own = own.zip(*added).map(|(own, added)| mean(own, added));
        }
        for (name, added) in more.metrics.iter() {
            self.metrics
                .set(name, mean(self.metrics.get(name).unwrap_or(added), added));
        }
        if self.status == Status::Ok {
            self.status = more.status;
        }
        self.samples.extend(&more.samples);
        self.cost_s += more.cost_s;
        (self.launches, self.total_launches, self.mean_loss) = (total, total, self.loss);
        (more.total_launches, more.mean_loss) = (total, self.loss);
    }

    /// The same result, told again.
    pub(crate) fn repeated(&self) -> Self {
        Self {
            is_repeat: true,
            ..self.clone()
        }
    }
}
