//! What `auto` does with several objectives: it proposes the configuration of greatest expected
//! hypervolume improvement (Emmerich, Giannakoglou and Naujoks, 2006).

mod goal;
mod merit;
mod region;

use goal::Goal;
use itertools::{Itertools, izip};
use merit::Merit;
use rand::seq::SliceRandom;
use tunelab_search::{Context, Observation, Proposal, Strategy, StrategyError};
use tunelab_space::Configuration;

use crate::blocks::{Axes, GaussianProcess, acquisition, candidates, pareto};

/// The results that are needed before the models choose.
const STARTS: usize = 3;
/// The weights are fitted again once the results have grown by this share.
const GROWTH_BETWEEN_FITS: f64 = 0.15;
/// These bound the time of a proposal.
const MOST_MODELLED: usize = 128;
const MOST_CENTRES: usize = 8;
const DRAWS: usize = 256;
const CLIMBS: usize = 3;

pub(super) struct FrontSearch {
    axes: Axes,
    goals: Vec<Goal>,
    /// Predicts -1 where a configuration counts, and 1 where it fails or misses a requirement.
    viability: GaussianProcess,
    successes: Vec<Observation>,
    failures: Vec<Configuration>,
    next_fit: usize,
}

impl FrontSearch {
    /// `process` makes each of its models.
    pub(super) fn new(axes: Axes, goals: usize, process: impl Fn() -> GaussianProcess) -> Self {
        Self {
            axes,
            goals: (0..goals).map(|_| Goal::new(process())).collect(),
            viability: process(),
            successes: Vec::new(),
            failures: Vec::new(),
            next_fit: 0,
        }
    }

    /// The successes that are modelled, from the front down, and how many are on the front.
    fn modelled(&self) -> (Vec<Observation>, usize) {
        let losses = self.successes.iter().map(|each| &each.losses).collect_vec();
        let mut layers = pareto::layers(&losses).peekable();
        let on_front = layers.peek().map_or(0, Vec::len);
        let numbers = layers.flatten().take(MOST_MODELLED.max(on_front));
        let modelled = numbers.map(|number| self.successes[number].clone());
        (modelled.collect(), on_front)
    }

    /// Brings the models up to date, and gives the losses that pending evaluations are believed to have.
    fn learn(&mut self, modelled: &[Observation], pending: &[Configuration]) -> Vec<Vec<f64>> {
        let told = self.successes.len() + self.failures.len();
        let refits = told >= self.next_fit;
        if refits {
            self.next_fit = told + 1 + (told as f64 * GROWTH_BETWEEN_FITS) as usize;
        }
        let pending = &pending[pending.len().saturating_sub(MOST_MODELLED)..];
        let mut believed = vec![Vec::new(); pending.len()];
        for (number, goal) in self.goals.iter_mut().enumerate() {
            let known = modelled
                .iter()
                .map(|each| (&each.configuration, each.losses[number]));
            let mut losses = known.collect_vec();
            goal.learn(&losses, refits);
            for (configuration, prediction, own) in
                izip!(pending, goal.predict(pending), &mut believed)
            {
                own.push(goal.loss(prediction, 0.0));
                losses.push((configuration, own[number]));
            }
            if !pending.is_empty() {
                goal.learn(&losses, false);
            }
        }
        if !self.failures.is_empty() {
            self.learn_viability(modelled, refits);
        }
        believed
    }

    fn learn_viability(&mut self, modelled: &[Observation], refits: bool) {
        let good = modelled
            .iter()
            .map(|each| (each.configuration.clone(), -1.0));
        let bad = self.failures.iter().rev().take(MOST_MODELLED);
        let scored = good
            .chain(bad.map(|each| (each.clone(), 1.0)))
            .collect_vec();
        if refits {
            self.viability.fit(&scored);
        } else {
            self.viability.condition(&scored);
        }
    }

    fn propose(&mut self, context: &mut Context) -> Option<Configuration> {
        let (mut modelled, on_front) = self.modelled();
        let known_front = modelled[..on_front]
            .iter()
            .map(|each| each.losses.clone())
            .collect_vec();
        modelled[..on_front].shuffle(context.generator());
        modelled.truncate(MOST_MODELLED);
        let believed = self.learn(&modelled, context.pending());
        let merit = Merit::new(&known_front, &modelled, &believed, context.generator());

        let mut unjudged = candidates::drawn(DRAWS, context);
        for centre in modelled.iter().take(MOST_CENTRES) {
            unjudged.extend(candidates::around(
                &self.axes,
                &centre.configuration,
                context,
            ));
        }
        let judge = |batch: &[Configuration]| {
            let mut gains = merit.of(&self.goals, batch);
            if !self.failures.is_empty() {
                let both = izip!(&mut gains, self.viability.predict_all(batch));
                for (gain, viability) in both.filter(|(gain, _)| **gain > 0.0) {
                    *gain *= acquisition::probability_of_improvement(viability, 0.0);
                }
            }
            gains
        };
        candidates::climb_by_batches(&self.axes, unjudged, CLIMBS, context, judge)
    }
}

impl Strategy for FrontSearch {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        if self.successes.len() < STARTS {
            return Ok(context.sample_new().into());
        }
        Ok(self.propose(context).into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if observation.is_repeat {
            return Ok(());
        }
        if observation.losses.is_empty() {
            self.failures.push(observation.configuration.clone());
        } else {
            self.successes.push(observation.clone());
        }
        Ok(())
    }
}
