//! A fixed number of members that take turns to try a configuration, so that none waits for a
//! generation.

use tunelab_search::{Context, Observation, Proposal};
use tunelab_space::Configuration;

use super::patience::Patience;
use crate::blocks::Visit;

/// One member, with whatever `State` its method keeps.
pub(super) struct Member<State> {
    /// The best that it has tried.
    pub(super) best: Visit,
    pub(super) state: State,
}

pub(super) struct Population<State> {
    /// Members join as random configurations succeed.
    pub(super) members: Vec<Member<State>>,
    size: usize,
    patience: Patience,
    stop_early: bool,
    /// Proposals made for this population.
    turns: usize,
    trying: Vec<Attempt>,
}

/// A pending configuration, and the number of the member that tries it.
struct Attempt {
    configuration: Configuration,
    member: usize,
}

impl<State: Default> Population<State> {
    pub(super) fn new(size: usize, patience: usize, stop_early: bool) -> Self {
        Self {
            members: Vec::new(),
            size,
            patience: Patience::new(patience),
            stop_early,
            turns: 0,
            trying: Vec::new(),
        }
    }

    /// The number of the best member.
    pub(super) fn leader(&self) -> usize {
        let loss = |number: usize| self.members[number].best.loss;
        (0..self.members.len())
            .min_by(|&a, &b| loss(a).total_cmp(&loss(b)))
            .unwrap_or(0)
    }

    /// Proposes a random founder, or what `step` finds for the member whose turn it is.
    pub(super) fn propose(
        &mut self,
        context: &mut Context,
        step: impl FnOnce(&mut Self, usize, &mut Context) -> Option<Configuration>,
    ) -> Proposal {
        if self.patience.is_spent() {
            if self.stop_early {
                return Proposal::Done;
            }
            self.patience.renew();
            self.members.clear();
            self.trying.clear();
            self.turns = 0;
        }
        let member = self.turns % self.size;
        self.turns += 1;
        if member >= self.members.len() || self.turns <= self.size {
            return context.sample_new().into();
        }
        let Some(configuration) = step(self, member, context) else {
            return Proposal::Done;
        };
        self.trying.push(Attempt {
            configuration: configuration.clone(),
            member,
        });
        configuration.into()
    }

    /// A result that no member tried makes a new member or, if there is no room, competes with the
    /// worst.
    pub(super) fn record(&mut self, observation: &Observation) {
        let trial = Visit::from(observation);
        self.patience.note(trial.loss);
        let attempt = self
            .trying
            .extract_if(.., |attempt| attempt.configuration == trial.configuration)
            .next();
        let has_room = self.members.len() < self.size;
        if attempt.is_none() && has_room && trial.loss.is_finite() {
            self.members.push(Member {
                best: trial,
                state: State::default(),
            });
            return;
        }
        let rival = match attempt {
            Some(attempt) => self.members.get_mut(attempt.member),
            None => self
                .members
                .iter_mut()
                .max_by(|a, b| a.best.loss.total_cmp(&b.best.loss)),
        };
        if let Some(member) = rival
            && trial.loss <= member.best.loss
        {
            member.best = trial;
        }
    }
}
