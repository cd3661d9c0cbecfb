//! Hands the results of a problem with many sizes on to its parts, of which the journal has no runs.

use super::problem_results::ProblemResults;
use super::record::{Reply, Row, RunKey};
use super::run::Run;
use super::trials::Trial;
use crate::demand::Demand;
use crate::measurement::{Measurement, Status};

impl Demand {
    /// What is asked of one of a problem's many sizes, if that is to be measured.
    fn of_part(self, size: usize) -> Option<Self> {
        let is_measured = !self.compile_only && self.size.is_none_or(|named| named == size);
        is_measured.then_some(Self { size: None, ..self })
    }
}

impl Row {
    pub(super) fn at_size(&self, size: usize) -> Self {
        let own = self.measurement.at_sizes.get(size).cloned();
        let lacking = || Measurement::failed(Status::Runtime, "it has no result at this size");
        Self::new(self.values.clone(), own.unwrap_or_else(lacking))
    }
}

impl ProblemResults {
    /// Its parts, or else itself.
    pub fn single_sizes(&self) -> &[Self] {
        match self.parts.is_empty() {
            true => std::slice::from_ref(self),
            false => &self.parts,
        }
    }

    /// The true value of the objective at each size at which a trial's configuration was measured and works.
    pub fn values_at_sizes(&self, trial: &Trial<'_>) -> impl Iterator<Item = (usize, f64)> {
        self.parts.iter().enumerate().filter_map(|(size, part)| {
            trial.demand.of_part(size)?;
            let row = trial
                .recorded
                .or_else(|| part.most_launched(trial.values))?;
            let has_worked = self.plan.replayed || {
                let measured = trial.measurement?;
                measured.at_sizes.get(size).unwrap_or(measured).status == Status::Ok
            };
            has_worked.then_some((size, part.value_at(row)?))
        })
    }

    pub(super) fn pass_on_answer(
        &mut self,
        key: &RunKey,
        row: &Row,
        elapsed_s: f64,
        demand: Demand,
    ) {
        for (size, part) in self.parts.iter_mut().enumerate() {
            if let Some(own) = demand.of_part(size) {
                let row = demand
                    .size
                    .map_or_else(|| row.at_size(size), |_| row.clone());
                part.add_answer(key.clone(), row, elapsed_s, own);
            }
        }
    }

    /// A part keeps only the steps.
    pub(super) fn set_replayed(&mut self, key: RunKey, run: Run) {
        let ending = run.ending.clone().unwrap_or_default();
        for (size, part) in self.parts.iter_mut().enumerate() {
            let own = |reply: &Reply| {
                Some(Reply {
                    demand: reply.demand.of_part(size)?,
                    ..*reply
                })
            };
            let steps = match run.replies.is_empty() {
                true => run.steps.clone(),
                false => {
                    Run::simulated(run.replies.iter().filter_map(own).collect(), ending.clone())
                        .steps
                }
            };
            *part.run_mut(key.clone()) = Run::replayed(steps, Vec::new(), ending.clone());
        }
        *self.run_mut(key) = run;
    }
}
