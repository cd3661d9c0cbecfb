//! How far a tuning has come.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexMap;
use tunelab_records::journal::{End, ProblemResults, Rank, Results};
use tunelab_records::{Measurement, Objective, pareto};
use tunelab_space::{Assignment, Configuration};
use tunelab_strategies::Setup;

/// How far a tuning has come, with what its journal held at the start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Standing {
    /// The distinct configurations that have been told, failures included.
    pub evaluations: usize,
    /// The share of the budget that is spent, from 0 to 1.
    pub progress: f64,
    /// The winner, unless all have failed: with a journal, that of the whole folder. Of several objectives, it is the best in the first.
    pub best: Option<Best>,
    /// With several objectives, the results that no other dominates, from the best in the first on.
    pub front: Arc<Vec<Best>>,
    /// Why the tuning has ended. One that was cancelled, or still has pending trials, has not.
    pub end: Option<End>,
}

/// The best result of a tuning. Unless its measurement is `confirmed`, it is the best of many noisy ones, which flatters itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Best {
    /// The value of each parameter.
    pub configuration: Assignment,
    /// The value of the objective.
    pub objective: f64,
    /// All that was told of it.
    pub measurement: Measurement,
}

impl Standing {
    /// Takes the winner and the front from a journal.
    pub(crate) fn adopt(&mut self, results: &Results, problem: &ProblemResults) {
        self.best = None;
        self.front = Arc::default();
        for entry in results.entries(problem) {
            let configuration = || problem.assignment(entry.values);
            self.note(&problem.plan.objective, &entry.measurement, configuration);
        }
    }

    /// The same for a tuning without a journal.
    pub(crate) fn adopt_own(
        &mut self,
        setup: &Setup,
        results: &IndexMap<Configuration, Measurement>,
        recommended: Option<&Configuration>,
    ) {
        self.best = None;
        self.front = Arc::default();
        for (configuration, measurement) in results {
            let values = || setup.space.assignment(configuration);
            if recommended == Some(configuration) && !setup.objective.has_front() {
                self.note(
                    &setup.objective,
                    &Measurement {
                        recommended: true,
                        ..measurement.clone()
                    },
                    values,
                );
            } else {
                self.note(&setup.objective, measurement, values);
            }
        }
    }

    /// Whether a configuration is the winner or on the front.
    pub(crate) fn shows(&self, configuration: &Assignment) -> bool {
        let mut shown = self.best.iter().chain(&*self.front);
        shown.any(|best| best.configuration == *configuration)
    }
    /// Takes in a result. `configuration` is called only if it is among the best.
    pub(crate) fn note(
        &mut self,
        objective: &Objective,
        measurement: &Measurement,
        configuration: impl Fn() -> Assignment,
    ) {
        let Some((value, rank)) = objective
            .value(measurement)
            .zip(Rank::of(objective, measurement))
        else {
            return;
        };
        let result = || Best {
            configuration: configuration(),
            objective: value,
            measurement: measurement.clone(),
        };
        let is_beaten = |best: &Best| {
            let configurations = || [configuration(), best.configuration.clone()];
            Rank::of(objective, &best.measurement)
                .is_none_or(|held| rank.compare(held, configurations).is_lt())
        };
        if self.best.as_ref().is_none_or(is_beaten) {
            self.best = Some(result());
        }
        if !objective.has_front() {
            return;
        }
        match self
            .front
            .first()
            .map(|member| measurement.confirmed.cmp(&member.measurement.confirmed))
        {
            Some(Ordering::Less) => return,
            Some(Ordering::Greater) => self.front = Arc::default(),
            _ => {}
        }
        let own = objective.losses(measurement).unwrap_or_default();
        let known = |member: &Best| objective.losses(&member.measurement).unwrap_or_default();
        if !self
            .front
            .iter()
            .any(|member| pareto::dominates(&known(member), &own))
        {
            let front = Arc::make_mut(&mut self.front);
            front.retain(|member| !pareto::dominates(&own, &known(member)));
            let place = front.partition_point(|member| known(member) <= own);
            front.insert(place, result());
        }
    }
}
