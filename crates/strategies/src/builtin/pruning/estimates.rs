//! Orders variants by a lower, a probable and an upper result.
//!
//! Results are normal scores of their ranks. Each stands for a time: the one of that rank.

use itertools::Itertools;
use rand::RngExt;

use super::{Groups, Rule};
use crate::common::{History, normal_scores};
use crate::{Context, Observation, Proposal};

/// Random variants measured before any is dropped.
const STARTS: usize = 8;
/// A larger space is sampled. More variants cost time, and bring nothing beside the best one's neighbours.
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

/// What a variant's result is taken to be.
struct Estimate {
    lower: f64,
    probable: f64,
    upper: f64,
}

impl Estimate {
    /// The chance of beating `best` if results are spread like a triangle. For a dropped variant, minus the gap.
    fn promise(&self, best: f64) -> f64 {
        let Self {
            lower,
            probable,
            upper,
        } = *self;
        match best - lower {
            room if room <= 0.0 => room,
            room => room * room / ((upper - lower) * (probable - lower)),
        }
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

    /// Each group's share of its variants' probable result and of their variance.
    fn shares(&self, scores: &[f64], pending: &[usize], groups: &Groups) -> Vec<[f32; 2]> {
        let mut statistics = vec![Group::default(); groups.members().len()];
        for (&variant, &score) in self.measured.iter().zip(scores) {
            for number in groups.of(variant) {
                let group = &mut statistics[number];
                group.least = if group.count == 0.0 {
                    score
                } else {
                    group.least.min(score)
                };
                group.count += 1.0;
                group.sum += score;
            }
        }
        pending
            .iter()
            .flat_map(|&variant| groups.of(variant))
            .for_each(|number| statistics[number].pending += 1.0);
        let share = |group: Group| {
            let weight = group.count + PRIOR_RESULTS;
            let probable = (LEAST_SHARE * group.least * group.count
                + (1.0 - LEAST_SHARE) * group.sum)
                / weight;
            [GAIN * probable, PRIOR_RESULTS / (weight + group.pending)]
                .map(|each| (each / groups.families() as f64) as f32)
        };
        statistics.into_iter().map(share).collect()
    }

    fn estimate(&self, shares: impl Iterator<Item = [f32; 2]>) -> Estimate {
        let [probable, variance] = shares
            .fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d])
            .map(f64::from);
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
        while let Some(trial) = self.history.next_unread() {
            self.measured.push(groups.take(&trial.configuration));
            if self.history.rank(trial.loss) == 0 {
                // A sample of a large space would hardly hold these.
                let neighbours = context.space().neighbours(&trial.configuration);
                neighbours
                    .iter()
                    .filter(|each| context.is_new(each))
                    .for_each(|each| groups.offer(each));
            }
        }
        let pending = context
            .pending()
            .iter()
            .map(|variant| groups.take(variant))
            .collect_vec();
        let scores = normal_scores(
            &self
                .history
                .trials()
                .iter()
                .map(|trial| trial.loss)
                .collect_vec(),
        );
        let best = scores.iter().copied().fold(f64::INFINITY, f64::min);
        let shares = self.shares(&scores, &pending, groups);
        let promise = |variant| {
            self.estimate(groups.of(variant).map(|number| shares[number]))
                .promise(best)
        };
        let leaders = groups
            .untried()
            .map(|variant| (variant, promise(variant)))
            .max_set_by(|a, b| a.1.total_cmp(&b.1));
        match leaders.first() {
            None => context.sample_new().into(),
            Some(&(_, promise)) if promise <= 0.0 && self.stop_early => match context.pending() {
                [] => Proposal::Done,
                _ => Proposal::Wait,
            },
            Some(_) => groups
                .issue(leaders[context.generator().random_range(0..leaders.len())].0)
                .into(),
        }
    }
}
