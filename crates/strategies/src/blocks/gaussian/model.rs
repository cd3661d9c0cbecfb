//! What is believed about a space's results: a Gaussian process on the normal scores of their
//! ranks.

use itertools::{Itertools, izip};
use tunelab_space::Configuration;

use super::features::{DEVIATION, Feature};
use super::fit::fit;
use super::kernel::{Kernel, Point};
use super::likelihood::Belief;
use super::trends::Trend;

// The means and deviations of normal priors on the logarithms of the kernel's weights.

const AMPLITUDE_MEAN: f64 = 0.3;
const AMPLITUDE_DEVIATION: f64 = 0.7;
const NOISE_MEAN: f64 = -3.5;
const NOISE_DEVIATION: f64 = 1.5;
/// Normal scores span about so much, and a feature should span 1.
const SCORE_SPAN: f32 = 6.0;

pub(super) struct Model {
    features: Vec<Feature>,
    trends: Vec<Trend>,
    beliefs: Vec<Belief>,
    /// The logarithms of the kernel's weights.
    logarithms: Vec<f64>,
    /// Whether the trends have their slopes for probing.
    pub(super) is_probing: bool,
}

impl Model {
    pub(super) fn new(features: Vec<Feature>, trends: Vec<Trend>) -> Self {
        let of_trends = trends
            .iter()
            .filter_map(|trend| trend.log_weight)
            .chain(trends.iter().map(|trend| trend.log_variance));
        let mut beliefs = features
            .iter()
            .map(|feature| (feature.log_weight, feature.deviation))
            .chain(of_trends.map(|mean| (mean, DEVIATION)))
            .map(|(mean, deviation)| Belief { mean, deviation })
            .collect_vec();
        beliefs.push(Belief {
            mean: AMPLITUDE_MEAN,
            deviation: AMPLITUDE_DEVIATION,
        });
        beliefs.push(Belief {
            mean: NOISE_MEAN,
            deviation: NOISE_DEVIATION,
        });
        Self {
            features,
            trends,
            logarithms: beliefs.iter().map(|belief| belief.mean).collect(),
            beliefs,
            is_probing: false,
        }
    }

    pub(super) fn point(&self, configuration: &Configuration) -> Point {
        let mut point = Point::default();
        self.place(configuration, &mut point);
        point
    }

    /// Like [`point`](Self::point), in memory that is used again.
    pub(super) fn place(&self, configuration: &Configuration, point: &mut Point) {
        let Point { features, trends } = point;
        trends.clear();
        trends.extend(self.trends.iter().map(|trend| (trend.of)(configuration)));
        features.clear();
        features.extend(
            self.features
                .iter()
                .map(|feature| feature.sum.of(configuration)),
        );
        for (trend, value) in izip!(&self.trends, &*trends) {
            if trend.log_weight.is_some() {
                features.push(value / SCORE_SPAN);
            }
        }
    }

    pub(super) fn slopes(&self) -> Vec<f64> {
        self.trends
            .iter()
            .map(|trend| trend.slope(self.is_probing))
            .collect()
    }

    /// The score expected before any result.
    pub(super) fn prior_mean(&self, point: &Point) -> f64 {
        izip!(&self.trends, &point.trends)
            .map(|(trend, &value)| trend.slope(self.is_probing) * f64::from(value))
            .sum()
    }

    /// Fits the kernel to some configurations' scores.
    pub(super) fn fit<'a>(
        &mut self,
        scored: impl Iterator<Item = (&'a Configuration, f64)>,
    ) -> Kernel {
        let (points, scores): (Vec<_>, Vec<_>) =
            scored.map(|(at, score)| (self.point(at), score)).unzip();
        self.fit_outputs(&points, vec![scores])
    }

    /// The same for outputs that share the kernel, each of which has a score at each point.
    pub(super) fn fit_outputs(&mut self, points: &[Point], mut targets: Vec<Vec<f64>>) -> Kernel {
        for (score, point) in targets
            .iter_mut()
            .flat_map(|own| own.iter_mut().zip(points))
        {
            *score -= self.prior_mean(point);
        }
        if points.len() > 2 {
            fit(&mut self.logarithms, &self.beliefs, points, &targets);
        }
        // The trends' weights, the amplitude and the noise come after the features' weights.
        let features = self.logarithms.len() - self.trends.len() - 2;
        Kernel::from_logarithms(&self.logarithms, features)
    }
}
