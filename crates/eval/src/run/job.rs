//! One strategy's one repeat on one problem.

use std::sync::Arc;

use tunelab_device::Stop;
use tunelab_records::journal::{End, Plan, Results, RunKey};
use tunelab_strategies::{Setup, run_seed};
use tunelab_tuner::{Asking, RunSetup};

use crate::experiment::{Contender, Experiment};
use crate::problem::Problem;

pub(super) struct Job<'a> {
    pub(super) problem: &'a Problem,
    pub(super) strategy: &'a Contender,
    pub(super) repeat: usize,
    pub(super) experiment_seed: u64,
}

/// The plan's runs, less those of strategies that only an earlier tuning had.
pub(super) fn jobs<'a>(experiment: &'a Experiment, plan: &Plan) -> Vec<Job<'a>> {
    let mut jobs = Vec::new();
    for (problem, strategy, repeat) in plan.runs() {
        if let Some(strategy) = experiment.strategies.get(strategy) {
            jobs.push(Job {
                problem: &experiment.problems[problem],
                strategy,
                repeat,
                experiment_seed: experiment.seed,
            });
        }
    }
    jobs
}

impl Job<'_> {
    pub(super) fn key(&self) -> RunKey {
        RunKey::new(
            &self.problem.plan.name,
            &self.strategy.plan.label,
            self.repeat,
        )
    }

    pub(super) fn seed(&self) -> u64 {
        run_seed(
            self.experiment_seed,
            &self.problem.plan.name,
            self.strategy.plan.seed_key(),
            self.repeat,
        )
    }

    /// What a tuner for this run is made from.
    pub(super) fn run_setup(&self, stop: &Stop) -> RunSetup {
        let problem = self.problem;
        let plan = &problem.plan;
        let mut setup = Setup::for_problem(problem.space.clone(), plan, self.seed());
        setup.offers = problem.offers;
        // A recorded result is the truth. Live ones are confirmed afterwards, beyond any budget.
        setup.settles_noise = if plan.replayed {
            !plan.has_noise()
        } else {
            plan.budget.launches.is_none()
        };
        setup.priors = match self.strategy.prior_list {
            Some(number) => problem.prior_lists[&number].clone(),
            None => problem.priors.clone(),
        };
        setup.first = problem.first.clone();
        let stop = stop.clone();
        RunSetup {
            factory: self.strategy.factory.clone(),
            options: self.strategy.plan.options_on(plan),
            setup,
            asking: Asking::Ahead,
            is_cancelled: Arc::new(move || stop.is_requested()),
        }
    }

    /// An exhaustive run is there to map the space, even if this part of it has a smaller budget.
    pub(super) fn seeks_only_best(&self) -> bool {
        self.problem.is_decided_by_time() && !self.strategy.factory.is_exhaustive()
    }

    /// A recording needs every variant measured in full.
    pub(super) fn may_cut_short(&self) -> bool {
        let problem = self.problem;
        let most = problem.plan.budget.evaluations.unwrap_or(usize::MAX);
        let covers_space = problem.space.size().is_some_and(|size| size <= most);
        let makes_recording = covers_space && self.strategy.factory.is_exhaustive();
        problem.may_cut_short() && !makes_recording
    }

    /// How this run has ended, if it has.
    pub(super) fn end_in<'r>(&self, results: &'r Results) -> Option<&'r End> {
        let problem = results.problem(&self.problem.plan.name)?;
        let run = problem.run(&self.strategy.plan.label, self.repeat)?;
        Some(&run.ending.as_ref()?.end)
    }
}
