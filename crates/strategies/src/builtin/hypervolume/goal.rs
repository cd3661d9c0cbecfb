//! The model of one objective.

use itertools::Itertools;
use statrs::statistics::Statistics;
use tunelab_space::Configuration;

use crate::blocks::{GaussianProcess, Prediction};

/// A Gaussian process on an objective's own values, since a hypervolume depends on more than ranks.
pub(super) struct Goal {
    process: GaussianProcess,
    /// Where all losses have this sign, their logarithms are modelled.
    sign: Option<f64>,
    mean: f64,
    deviation: f64,
}

impl Goal {
    pub(super) fn new(process: GaussianProcess) -> Self {
        Self {
            process,
            sign: None,
            mean: 0.0,
            deviation: 1.0,
        }
    }

    /// Replaces the results, of which there must be some. The weights change only if `refits`.
    pub(super) fn learn(&mut self, losses: &[(&Configuration, f64)], refits: bool) {
        let has_sign = |sign: &f64| losses.iter().all(|(_, loss)| loss * sign > 0.0);
        self.sign = [1.0, -1.0].into_iter().find(has_sign);
        let warped = losses
            .iter()
            .map(|(_, loss)| self.warp(*loss))
            .collect_vec();
        self.mean = warped.iter().mean();
        let deviation = warped.iter().population_std_dev();
        self.deviation = if deviation > 1e-12 { deviation } else { 1.0 };
        let scores = warped
            .iter()
            .map(|each| (each - self.mean) / self.deviation);
        let configurations = losses
            .iter()
            .map(|&(configuration, _)| configuration.clone());
        let scored = configurations.zip(scores).collect_vec();
        if refits {
            self.process.fit(&scored);
        } else {
            self.process.condition(&scored);
        }
    }

    pub(super) fn predict(&self, configurations: &[Configuration]) -> Vec<Prediction> {
        self.process.predict_all(configurations)
    }

    /// The loss that lies so many deviations above a prediction's mean.
    pub(super) fn loss(&self, prediction: Prediction, deviations: f64) -> f64 {
        let score = prediction.mean + deviations * prediction.deviation;
        let warped = self.mean + self.deviation * score;
        match self.sign {
            Some(sign) => sign * libm::exp(sign * warped),
            None => warped,
        }
    }

    fn warp(&self, loss: f64) -> f64 {
        match self.sign {
            Some(sign) => sign * libm::log(sign * loss),
            None => loss,
        }
    }
}
