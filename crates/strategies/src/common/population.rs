//! A fixed number of members that take turns to try a configuration, so that none waits for a generation.

use super::{Patience, Trial};
use crate::{Configuration, Context, Observation, Proposal};

/// One member, with whatever `State` its method keeps.
pub(crate) struct Member<State> {
    /// The best that it has tried.
    pub(crate) best: Trial,
    pub(crate) state: State,
}

pub(crate) struct Population<State> {
    /// Members join as random configurations succeed.
    pub(crate) members: Vec<Member<State>>,
    size: usize,
    patience: Patience,
    stop_early: bool,
    /// Proposals made for this population.
    turns: usize,
    /// Each pending configuration with the member that tries it.
    trying: Vec<(Configuration, usize)>,
}

impl<State: Default> Population<State> {
    pub(crate) fn new(size: usize, patience: usize, stop_early: bool) -> Self {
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
    pub(crate) fn leader(&self) -> usize {
        let numbers = 0..self.members.len();
        numbers
            .min_by(|&a, &b| {
                self.members[a]
                    .best
                    .loss
                    .total_cmp(&self.members[b].best.loss)
            })
            .unwrap_or(0)
    }

    /// Proposes a random founder, or what `step` finds for the member whose turn it is.
    pub(crate) fn propose(
        &mut self,
        context: &mut Context,
        step: impl FnOnce(&mut Self, usize, &mut Context) -> Option<Configuration>,
    ) -> Proposal {
        if self.patience.is_spent() {
            if self.stop_early {
                return Proposal::Done;
            }
            self.patience.renew();
            (self.members, self.trying, self.turns) = (Vec::new(), Vec::new(), 0);
        }
        let member = self.turns % self.size;
        self.turns += 1;
        if member >= self.members.len() || self.turns <= self.size {
            return context.sample_new().into();
        }
        let proposed = step(self, member, context);
        self.trying
            .extend(proposed.clone().map(|proposed| (proposed, member)));
        proposed.into()
    }

    /// A result that no member tried makes a new member or, if there is no room, competes with the worst.
    pub(crate) fn record(&mut self, observation: &Observation) {
        let trial = Trial::from(observation);
        self.patience.note(trial.loss);
        let tried = self
            .trying
            .extract_if(.., |(pending, _)| *pending == trial.configuration)
            .next();
        let member = match tried {
            Some((_, member)) => self.members.get_mut(member),
            None if self.members.len() < self.size && trial.loss.is_finite() => {
                return self.members.push(Member {
                    best: trial,
                    state: State::default(),
                });
            }
            None => self
                .members
                .iter_mut()
                .max_by(|a, b| a.best.loss.total_cmp(&b.best.loss)),
        };
        if let Some(member) = member.filter(|member| trial.loss <= member.best.loss) {
            member.best = trial;
        }
    }
}
