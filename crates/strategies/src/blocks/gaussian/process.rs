//! The Gaussian process as a model of its own: fitted to scores, and asked for predictions.

use std::sync::Arc;

use itertools::{Itertools, izip};
use tunelab_search::Prior;
use tunelab_space::{Configuration, Space};

use super::features::{being_zero, features};
use super::many;
use super::model::Model;
use super::pool::{Evidence, predict_once};
use super::posterior::{Posterior, single};
use super::transfer::Opinion;
use super::trends::Trend;
use crate::blocks::axes::Axes;
use crate::blocks::prediction::Prediction;

/// What a [`GaussianProcess`] knows before it has results. The default is that of `bayesian`.
#[non_exhaustive]
pub struct Assumptions {
    /// Whether powers of two resemble each other more than they resemble other numbers.
    pub powers_of_two: bool,
    /// Whether 0 in a list of sizes may mean "off", and so differ from the smallest size.
    pub zero_is_apart: bool,
    /// Whether, in a space of over 16 free parameters, few are expected to matter, and mostly each by itself.
    pub few_matter: bool,
    /// Numbers that scores may be linear in.
    pub trends: Vec<Trend>,
    /// Measurements from elsewhere. Each one's ranks become a trend, unless they are noise.
    pub priors: Vec<Arc<Prior>>,
}

impl Default for Assumptions {
    fn default() -> Self {
        Self {
            powers_of_two: true,
            zero_is_apart: false,
            few_matter: false,
            trends: Vec::new(),
            priors: Vec::new(),
        }
    }
}

/// A Gaussian process with a Matérn covariance, and a learned weight for each feature of each
/// parameter.
///
/// It expects scores of about unit variance, such as [`normal_scores`](crate::blocks::normal_scores).
pub struct GaussianProcess {
    pub(super) axes: Axes,
    pub(super) model: Model,
    /// What the priors found best.
    pub(super) favourites: Vec<Configuration>,
    pub(super) has_many_parameters: bool,
    posterior: Posterior,
    /// The scores of the posterior's rows, less their trends, and whitened.
    whitened: Vec<f64>,
}

impl GaussianProcess {
    /// A process over `space` that has no results yet.
    pub fn new(space: &Space, assumptions: Assumptions) -> Self {
        let axes = Axes::new(space);
        let opinions = assumptions
            .priors
            .iter()
            .filter_map(|prior| Opinion::new(prior, space, &axes))
            .collect_vec();
        let favourites = opinions
            .iter()
            .flat_map(|opinion| opinion.favourites.clone())
            .collect();

        let mut trends = vec![Trend::constant()];
        trends.extend(assumptions.trends);
        let count = opinions.len();
        for opinion in opinions {
            trends.push(Trend::opinion(opinion, count));
        }
        let mut features = features(&axes, assumptions.powers_of_two);
        if assumptions.zero_is_apart {
            features.extend(axes.iter().filter_map(being_zero));
        }
        let excess = many::excess(space, &axes).filter(|_| assumptions.few_matter);
        if let Some(excess) = excess {
            trends.extend(
                axes.iter()
                    .filter_map(|axis| Trend::along(axis, axes.len())),
            );
            features
                .iter_mut()
                .for_each(|feature| feature.share_weight(excess));
        }
        let mut process = Self {
            model: Model::new(features, trends),
            has_many_parameters: excess.is_some(),
            axes,
            favourites,
            posterior: Posterior::default(),
            whitened: Vec::new(),
        };
        process.fit(&[]);
        process
    }

    /// Whether it has found a use for any of its priors.
    pub fn has_priors(&self) -> bool {
        !self.favourites.is_empty()
    }

    /// Replaces the results, and improves the weights from where the last fit left them.
    ///
    /// The time grows with the cube of the results. [`History::scored`](crate::blocks::History::scored)
    /// picks a few hundred.
    pub fn fit(&mut self, scored: &[(Configuration, f64)]) {
        let pairs = scored.iter().map(|(at, score)| (at, *score));
        self.posterior.kernel = self.model.fit(pairs);
        self.condition(scored);
    }

    /// Replaces the results, and keeps the weights. That is far cheaper than a [`fit`](Self::fit).
    pub fn condition(&mut self, scored: &[(Configuration, f64)]) {
        self.posterior.rows.clear();
        let mut residuals = Vec::new();
        for (configuration, score) in scored {
            let point = self.model.point(configuration);
            residuals.push(score - self.model.prior_mean(&point));
            self.posterior.push(configuration.clone(), point);
        }
        self.whitened = self.posterior.whiten(residuals);
    }

    /// The belief about a configuration's score, without the noise of measuring it.
    pub fn predict(&self, configuration: &Configuration) -> Prediction {
        let point = self.model.point(configuration);
        let mut mean = self.model.prior_mean(&point);
        let mut variance = self.posterior.kernel.covariance(&point, &point);
        for (entry, whitened) in izip!(self.posterior.entries(&point), &self.whitened) {
            mean += entry * whitened;
            variance -= entry * entry;
        }
        Prediction::new(mean, variance.max(0.0).sqrt())
    }

    /// The same for many configurations, in single precision and several times faster.
    pub fn predict_all(&self, configurations: &[Configuration]) -> Vec<Prediction> {
        let points = configurations
            .iter()
            .map(|each| self.model.point(each))
            .collect_vec();
        let evidence = Evidence {
            scores: single(&self.whitened),
            slopes: self.model.slopes(),
        };
        predict_once(&points, &self.posterior, &evidence)
    }
}
