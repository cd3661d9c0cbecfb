//! A run's results, ranked. Ranks make a search blind to the objective's unit, sign and outliers.

use itertools::Itertools;
use rand::seq::SliceRandom;
use statrs::distribution::{ContinuousCDF, Normal};
use tunelab_search::{Generator, Observation};
use tunelab_space::Configuration;

/// One distinct evaluation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Visit {
    /// What was evaluated.
    pub configuration: Configuration,
    /// Infinite for a failure.
    pub loss: f64,
    /// The seconds that it took.
    pub cost_s: f64,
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

/// The visits of a run, in the order told.
#[derive(Clone, Debug, Default)]
pub struct History {
    visits: Vec<Visit>,
    /// Numbers of visits from the best down, the earlier first among equals.
    ranking: Vec<u32>,
    /// How many visits [`next_unread`](Self::next_unread) has given.
    read: usize,
}

impl History {
    /// Adds a result at the problem's own size, unless it is a repeat. More launches change a visit's loss to their mean.
    pub fn record(&mut self, observation: &Observation) {
        if observation.is_first_result() {
            self.visits.push(observation.into());
            self.place(self.visits.len() - 1);
        } else if observation.is_more_launches()
            && let Some(number) = self
                .visits
                .iter()
                .rposition(|visit| visit.configuration == observation.configuration)
        {
            self.ranking.retain(|&ranked| ranked as usize != number);
            self.visits[number].loss = observation.mean_loss.unwrap_or(f64::INFINITY);
            self.place(number);
        }
    }

    fn place(&mut self, number: usize) {
        let place = self.count_while(|loss| loss <= self.visits[number].loss);
        self.ranking.insert(place, number as u32);
    }

    /// The visits in the order told.
    pub fn visits(&self) -> &[Visit] {
        &self.visits
    }

    /// The [`normal_scores`] of the visits, in the order told.
    pub fn scores(&self) -> Vec<f64> {
        let losses = self.visits.iter().map(|visit| visit.loss).collect_vec();
        normal_scores(&losses)
    }

    /// At most `most` configurations with their scores, for a model to be fitted to.
    ///
    /// Of a longer history, half are the best and the others are drawn at random.
    pub fn scored(&self, most: usize, generator: &mut Generator) -> Vec<(Configuration, f64)> {
        let scores = self.scores();
        self.select(most, generator)
            .into_iter()
            .map(|number| (self.visits[number].configuration.clone(), scores[number]))
            .collect()
    }

    /// The numbers of the visits that [`scored`](Self::scored) gives, in the order told.
    pub(super) fn select(&self, most: usize, generator: &mut Generator) -> Vec<usize> {
        let mut numbers = self.ranking.iter().map(|&at| at as usize).collect_vec();
        if numbers.len() > most {
            numbers[most / 2..].shuffle(generator);
            numbers.truncate(most);
        }
        numbers.sort_unstable();
        numbers
    }

    /// How many results have come since the best one.
    pub fn since_best(&self) -> usize {
        let best = self
            .ranking
            .first()
            .map_or(0, |&number| number as usize + 1);
        self.visits.len() - best
    }

    /// Gives each visit once, so that a strategy can react where it has the generator: when it is
    /// asked.
    pub fn next_unread(&mut self) -> Option<Visit> {
        let visit = self.visits.get(self.read)?.clone();
        self.read += 1;
        Some(visit)
    }

    /// The visits from the best down.
    pub fn ranked(&self) -> impl Iterator<Item = &Visit> {
        self.ranking
            .iter()
            .map(|&number| &self.visits[number as usize])
    }

    /// The best visit, unless all have failed.
    pub fn best(&self) -> Option<&Visit> {
        self.ranked().next().filter(|visit| visit.loss.is_finite())
    }

    /// How many visits are better than `loss`.
    pub fn rank(&self, loss: f64) -> usize {
        self.count_while(|other| other < loss)
    }

    fn count_while(&self, holds: impl Fn(f64) -> bool) -> usize {
        self.ranking
            .partition_point(|&number| holds(self.visits[number as usize].loss))
    }
}

/// Replaces each loss by the standard normal quantile of its rank. Equal losses share their mean
/// rank.
pub fn normal_scores(losses: &[f64]) -> Vec<f64> {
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
