//! Proposes the candidate whose expected gain, summed over a problem's sizes, is greatest.

use itertools::{Itertools, izip};
use tunelab_search::{Context, Observation, Proposal, Size, Strategy, StrategyError};
use tunelab_space::Configuration;

use super::model::Model;
use super::pool::{Evidence, Pool};
use super::posterior::{Posterior, single};
use super::process::GaussianProcess;
use crate::blocks::acquisition::expected_improvement;
use crate::blocks::axes::Axes;
use crate::blocks::candidates::{self, CLIMBS, Judged};
use crate::blocks::history::normal_scores;
use crate::blocks::prediction::Prediction;

/// The kernel is fitted again once the results have grown by a quarter, or by this.
const MOST_BETWEEN_FITS: usize = 64;
/// The results that the kernel is fitted to, and those that the posterior starts from.
const MOST_FITTED: usize = 128;
const MOST_MODELLED: usize = 320;
const DRAWS: usize = 1024;
/// The sizes' best configurations whose neighbours are candidates after a fit.
const MOST_LEADERS: usize = 32;

/// The search of `auto` on a problem with many sizes.
///
/// One Gaussian process has an output for each size: the normal scores of the results there. The outputs share their kernel, and
/// so learn together which parameters matter. A pending evaluation is believed to turn out as predicted.
pub struct SizeOptimiser {
    model: Model,
    axes: Axes,
    shares: Vec<f64>,
    told: Vec<Configuration>,
    /// For each size, the loss of each of those. That of a failure is infinite.
    losses: Vec<Vec<f64>>,
    /// Configurations that were proposed or told since the last proposal.
    arrivals: Vec<Configuration>,
    next_fit: usize,
    posterior: Posterior,
    pool: Pool,
}

/// What candidates are judged against at one size.
struct Standard {
    whitened: Vec<f32>,
    best: f64,
    /// What a gain of one normal score adds to the run's quality.
    worth: f64,
}

impl SizeOptimiser {
    /// A search of the space of `process` at these sizes, which must have weights.
    pub fn new(process: GaussianProcess, sizes: &[Size]) -> Self {
        Self {
            model: process.model,
            axes: process.axes,
            shares: Size::shares(sizes),
            told: Vec::new(),
            losses: vec![Vec::new(); sizes.len()],
            arrivals: Vec::new(),
            next_fit: 0,
            posterior: Posterior::default(),
            pool: Pool::default(),
        }
    }

    /// Fits the kernel, and starts the posterior and the candidates afresh.
    fn refit(&mut self, scores: &[Vec<f64>], context: &mut Context) {
        let count = self.told.len();
        let best_score = |number: &usize| {
            scores
                .iter()
                .map(|own| own[*number])
                .fold(f64::INFINITY, f64::min)
        };
        let ranked = (0..count)
            .sorted_by(|one, other| best_score(one).total_cmp(&best_score(other)))
            .collect_vec();
        let fitted = thinned(&ranked, MOST_FITTED);
        let points = fitted
            .iter()
            .map(|&number| self.model.point(&self.told[number]))
            .collect_vec();
        let targets = scores
            .iter()
            .map(|own| fitted.iter().map(|&number| own[number]).collect());
        self.posterior = Posterior {
            kernel: self.model.fit_outputs(&points, targets.collect()),
            rows: Vec::new(),
        };
        let modelled = thinned(&ranked, MOST_MODELLED)
            .into_iter()
            .map(|number| &self.told[number]);
        self.arrivals = modelled.chain(context.pending()).cloned().collect();
        self.next_fit = count + (count / 4).clamp(1, MOST_BETWEEN_FITS);

        self.pool.clear();
        let mut offered = candidates::drawn(DRAWS, context);
        for &leader in ranked.iter().take(MOST_LEADERS) {
            offered.extend(candidates::around(&self.axes, &self.told[leader], context));
        }
        self.offer(offered, context);
    }

    /// Adds those that are new to the candidates, and gives the first block that has changed.
    fn offer(&mut self, offered: Vec<Configuration>, context: &Context) -> Option<usize> {
        let mut first = None;
        for candidate in offered {
            if !self.pool.contains(&candidate) && context.is_new(&candidate) {
                let point = self.model.point(&candidate);
                first = first.or(Some(self.pool.add(candidate, &point)));
            }
        }
        first
    }

    fn standards(&mut self, scores: &[Vec<f64>]) -> Vec<Standard> {
        for configuration in self.arrivals.drain(..) {
            if self
                .posterior
                .rows
                .iter()
                .all(|row| row.configuration != configuration)
            {
                let point = self.model.point(&configuration);
                self.posterior.push(configuration, point);
            }
        }
        let rows = &self.posterior.rows;
        let number_of = self
            .told
            .iter()
            .zip(0..)
            .collect::<rustc_hash::FxHashMap<_, usize>>();
        let numbers = rows
            .iter()
            .map(|row| number_of.get(&row.configuration).copied())
            .collect_vec();
        let trends = rows
            .iter()
            .map(|row| self.model.prior_mean(&row.point))
            .collect_vec();
        let standard = |(scores, losses, share): (&Vec<f64>, &Vec<f64>, &f64)| {
            let residuals =
                izip!(&numbers, &trends).map(|(number, trend)| Some(scores[(*number)?] - trend));
            let whitened = self.posterior.whiten_known(&residuals.collect_vec());
            let pending = izip!(&numbers, rows, &trends).filter(|(number, ..)| number.is_none());
            let believed = pending.map(|(_, row, trend)| row.value(&whitened) + trend);
            Standard {
                best: believed
                    .chain(scores.iter().copied())
                    .reduce(f64::min)
                    .unwrap_or(0.0),
                whitened: single(&whitened),
                worth: share * quality_per_score(scores, losses),
            }
        };
        izip!(scores, &self.losses, &self.shares)
            .map(standard)
            .collect()
    }

    fn best_in(&mut self, block: usize, standards: &[Standard]) -> Option<Judged> {
        let trends = Evidence {
            scores: Vec::new(),
            slopes: self.model.slopes(),
        };
        let forecasts = self.pool.predict(block, &self.posterior, &trends);
        let (configurations, predictions): (Vec<_>, Vec<_>) = forecasts
            .map(|each| (each.configuration.clone(), each.prediction))
            .unzip();
        let mut merits = vec![0.0; predictions.len()];
        for standard in standards {
            let means = self.pool.explained_by(block, &standard.whitened);
            for (merit, trend, mean) in izip!(&mut merits, &predictions, means) {
                let prediction = Prediction::new(trend.mean + mean, trend.deviation);
                *merit += standard.worth * expected_improvement(prediction, standard.best);
            }
        }
        let judged = izip!(configurations, merits).map(|(configuration, merit)| Judged {
            configuration,
            merit,
        });
        judged.max_by(|one, other| one.merit.total_cmp(&other.merit))
    }

    /// The best candidate, after climbing from it to better neighbours.
    fn choose(&mut self, standards: &[Standard], context: &mut Context) -> Option<Configuration> {
        let mut leader: Option<Judged> = None;
        let mut first_unjudged = 0;
        for _ in 0..=CLIMBS {
            let challengers = (first_unjudged..self.pool.blocks())
                .filter_map(|block| self.best_in(block, standards));
            let best = challengers
                .chain(leader)
                .max_by(|one, other| one.merit.total_cmp(&other.merit))?;
            let neighbours = candidates::around(&self.axes, &best.configuration, context);
            leader = Some(best);
            match self.offer(neighbours, context) {
                Some(changed) => first_unjudged = changed,
                None => break,
            }
        }
        leader.map(|leader| leader.configuration)
    }

    fn note(&mut self, configuration: &Configuration) {
        self.pool.withdraw(configuration);
        self.arrivals.push(configuration.clone());
    }
}

/// At most `most` of the `ranked`: the better half of that, and others evenly spread.
fn thinned(ranked: &[usize], most: usize) -> Vec<usize> {
    let (best, rest) = ranked.split_at(ranked.len().min(most / 2));
    let stride = rest.len().div_ceil(most / 2).max(1);
    best.iter()
        .chain(rest.iter().step_by(stride))
        .copied()
        .collect()
}

/// How much quality a normal score stands for among the best quarter of a size's results.
///
/// So a size at which good variants hardly differ draws few proposals, and so does one at which nothing ever works.
fn quality_per_score(scores: &[f64], losses: &[f64]) -> f64 {
    let order = (0..scores.len())
        .sorted_by(|&one, &other| scores[one].total_cmp(&scores[other]))
        .collect_vec();
    let unknown = 1.0 / (1 + scores.len()) as f64;
    let Some(&best) = order.first() else {
        return unknown;
    };
    let mut behind = order.iter().skip((order.len() / 4).max(2));
    let Some(&other) = behind.find(|&&other| scores[other] > scores[best]) else {
        return unknown;
    };
    let [near, far] = [losses[best].abs(), losses[other].abs()];
    (1.0 - near.min(far) / near.max(far)).max(1e-6) / (scores[other] - scores[best])
}

impl Strategy for SizeOptimiser {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        let scores = self
            .losses
            .iter()
            .map(|own| normal_scores(own))
            .collect_vec();
        if self.told.len() >= self.next_fit {
            self.refit(&scores, context);
        }
        let standards = self.standards(&scores);
        let Some(proposed) = self
            .choose(&standards, context)
            .or_else(|| context.sample_new())
        else {
            return Ok(Proposal::Done);
        };
        self.note(&proposed);
        Ok(proposed.into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if observation.is_first_result() {
            self.note(&observation.configuration);
            self.told.push(observation.configuration.clone());
            for (size, own) in self.losses.iter_mut().enumerate() {
                own.push(
                    observation
                        .size_losses
                        .get(size)
                        .copied()
                        .flatten()
                        .unwrap_or(f64::INFINITY),
                );
            }
        }
        Ok(())
    }
}
