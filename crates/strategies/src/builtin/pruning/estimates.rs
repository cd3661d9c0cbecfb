//! Orders variants by a lower, a probable and an upper result.
//!
//! Results are normal scores of their ranks. Each stands for a time: the one of that rank.

use itertools::Itertools;
use rand::RngExt;
use tunelab_search::{Context, Observation, Proposal};

use super::groups::Groups;
use super::rule::{Rule, done_unless_pending};
use crate::blocks::History;

/// Random variants measured before any is dropped.
const STARTS: usize = 8;
/// A larger space is sampled. More variants cost time, and bring nothing beside the best one's
/// neighbours.
const MOST_VARIANTS: usize = 2048;
/// An unmeasured group counts as so many average results.
const PRIOR_RESULTS: f64 = 1.0;
/// How much a group's best result counts beside its mean.
const LEAST_SHARE: f64 = 0.4;
/// The standard error that stays however often a variant's groups are measured.
const OWN_ERROR: f64 = 0.2;
/// How much of what its groups suggest a variant is expected to show.
const GAIN: f64 = 0.7;

pub(super) struct Estimates {
    width: f64,
    stop_early: bool,
    history: History,
    /// The variant of each trial.
    measured: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Group {
    count: f64,
    pending: f64,
    sum: f64,
    least: f64,
}

/// What a group adds to the probable result of each of its variants, and to its variance.
#[derive(Clone, Copy, Default)]
struct Share {
    probable: f32,
    variance: f32,
}

impl Group {
    fn add(&mut self, score: f64) {
        self.least = if self.count == 0.0 {
            score
        } else {
            self.least.min(score)
        };
        self.count += 1.0;
        self.sum += score;
    }

    /// A variant lies in one group of each of the `families`.
    fn share(&self, families: usize) -> Share {
        let weight = self.count + PRIOR_RESULTS;
        let total = LEAST_SHARE * self.least * self.count + (1.0 - LEAST_SHARE) * self.sum;
        let probable = GAIN * (total / weight);
        let variance = PRIOR_RESULTS / (weight + self.pending);
        Share {
            probable: (probable / families as f64) as f32,
            variance: (variance / families as f64) as f32,
        }
    }
}

/// What a variant's result is taken to be.
struct Estimate {
    lower: f64,
    probable: f64,
    upper: f64,
}

impl Estimate {
    /// The chance of beating `best` if results are spread like a triangle. For a dropped variant,
    /// minus the gap.
    fn promise(&self, best: f64) -> f64 {
        let room = best - self.lower;
        if room <= 0.0 {
            return room;
        }
        room * room / ((self.upper - self.lower) * (self.probable - self.lower))
    }
}

impl Estimates {
    pub(super) fn new(width: f64, stop_early: bool) -> Self {
        Self {
            width,
            stop_early,
            history: History::default(),
            measured: Vec::new(),
        }
    }

    /// Marks the new results' variants as tried, and adds the neighbours of a new best.
    fn read_results(&mut self, groups: &mut Groups, context: &Context) {
        while let Some(trial) = self.history.next_unread() {
            self.measured.push(groups.take(&trial.configuration));
            if self.history.rank(trial.loss) == 0 {
                // A sample of a large space would hardly hold these.
                for neighbour in context.space().neighbours(&trial.configuration) {
                    if context.is_new(&neighbour) {
                        groups.offer(&neighbour);
                    }
                }
            }
        }
    }

    /// The share of each group.
    fn shares(&self, scores: &[f64], pending: &[usize], groups: &Groups) -> Vec<Share> {
        let mut statistics = vec![Group::default(); groups.members().len()];
        for (&variant, &score) in self.measured.iter().zip(scores) {
            for number in groups.of(variant) {
                statistics[number].add(score);
            }
        }
        for &variant in pending {
            for number in groups.of(variant) {
                statistics[number].pending += 1.0;
            }
        }
        statistics
            .iter()
            .map(|group| group.share(groups.families()))
            .collect()
    }

    fn estimate(&self, shares: impl Iterator<Item = Share>) -> Estimate {
        let mut total = Share::default();
        for share in shares {
            total.probable += share.probable;
            total.variance += share.variance;
        }
        let probable = f64::from(total.probable);
        let variance = f64::from(total.variance);
        let reach = self.width * (variance + OWN_ERROR * OWN_ERROR).sqrt();
        Estimate {
            lower: probable - reach,
            probable,
            upper: probable + reach,
        }
    }
}

impl Rule for Estimates {
    fn record(&mut self, observation: &Observation) {
        self.history.record(observation);
    }

    fn choose(&mut self, groups: &mut Groups, context: &mut Context) -> Proposal {
        if context.evaluations() < STARTS || self.history.best().is_none() {
            return context.sample_new().into();
        }
        groups.refill(MOST_VARIANTS, context);
        self.read_results(groups, context);
        let pending = context
            .pending()
            .iter()
            .map(|variant| groups.take(variant))
            .collect_vec();
        let scores = self.history.scores();
        let best = scores.iter().copied().fold(f64::INFINITY, f64::min);
        let shares = self.shares(&scores, &pending, groups);
        let promise = |variant| {
            self.estimate(groups.of(variant).map(|number| shares[number]))
                .promise(best)
        };
        let leaders = groups
            .untried()
            .map(|variant| (variant, promise(variant)))
            .max_set_by(|(_, a), (_, b)| a.total_cmp(b));
        let Some(&(_, most_promise)) = leaders.first() else {
            return context.sample_new().into();
        };
        let all_are_dropped = most_promise <= 0.0;
        if all_are_dropped && self.stop_early {
            return done_unless_pending(context);
        }
        let (variant, _) = leaders[context.generator().random_range(0..leaders.len())];
        groups.issue(variant).into()
    }
}
