//! A run's results, ranked. Ranks make a search blind to the objective's unit, sign and outliers.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};
use tunelab_space::Configuration;

use crate::observation::Observation;

/// One distinct evaluation.
#[derive(Clone, Debug)]
pub(crate) struct Visit {
    pub(crate) configuration: Configuration,
    /// Infinite for a failure.
    pub(crate) loss: f64,
    pub(crate) cost_s: f64,
}

impl From<&Observation> for Visit {
    fn from(observation: &Observation) -> Self {
        Self {
            configuration: observation.configuration.clone(),
            loss: observation.loss.unwrap_or(f64::INFINITY),
            cost_s: observation.cost_s,
        }
    }
}

/// The trials of a run, in the order told.
#[derive(Default)]
pub(crate) struct History {
    trials: Vec<Visit>,
    /// Numbers of trials from the best down, the earlier first among equals.
    ranking: Vec<u32>,
    /// How many trials [`next_unread`](Self::next_unread) has given.
    read: usize,
}

impl History {
    /// Adds a result, unless it is a repeat.
    pub(crate) fn record(&mut self, observation: &Observation) {
        if observation.is_repeat {
            return;
        }
        let trial = Visit::from(observation);
        let place = self.count_while(|loss| loss <= trial.loss);
        self.ranking.insert(place, self.trials.len() as u32);
        self.trials.push(trial);
    }

    pub(crate) fn trials(&self) -> &[Visit] {
        &self.trials
    }

    /// The [`normal_scores`] of the trials, in the order told.
    pub(crate) fn scores(&self) -> Vec<f64> {
        let losses = self.trials.iter().map(|trial| trial.loss).collect_vec();
        normal_scores(&losses)
    }

    /// Gives each trial once, so that a strategy can react where it has the generator: when it is
    /// asked.
    pub(crate) fn next_unread(&mut self) -> Option<Visit> {
        let trial = self.trials.get(self.read)?.clone();
        self.read += 1;
        Some(trial)
    }

    /// The trials from the best down.
    pub(crate) fn ranked(&self) -> impl Iterator<Item = &Visit> {
        self.ranking
            .iter()
            .map(|&number| &self.trials[number as usize])
    }

    /// The best trial, unless all have failed.
    pub(crate) fn best(&self) -> Option<&Visit> {
        self.ranked().next().filter(|trial| trial.loss.is_finite())
    }

    /// How many trials are better than `loss`.
    pub(crate) fn rank(&self, loss: f64) -> usize {
        self.count_while(|other| other < loss)
    }

    fn count_while(&self, holds: impl Fn(f64) -> bool) -> usize {
        self.ranking
            .partition_point(|&number| holds(self.trials[number as usize].loss))
    }
}

/// Replaces each loss by the standard normal quantile of its rank. Equal losses share their mean
/// rank.
pub(crate) fn normal_scores(losses: &[f64]) -> Vec<f64> {
    let order = (0..losses.len())
        .sorted_unstable_by(|&a, &b| losses[a].total_cmp(&losses[b]))
        .collect_vec();
    let mut scores = vec![0.0; losses.len()];
    let mut below = 0;
    for equals in order.chunk_by(|&a, &b| losses[a] == losses[b]) {
        let share = (below as f64 + equals.len() as f64 / 2.0) / losses.len() as f64;
        let score = Normal::standard().inverse_cdf(share);
        for &number in equals {
            scores[number] = score;
        }
        below += equals.len();
    }
    scores
}
