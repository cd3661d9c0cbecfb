//! The one loop that serves live and replayed runs.

use std::borrow::Cow;
use std::time::Instant;

use tunelab_device::{DeviceError, Stop};
use tunelab_records::Measurement;
use tunelab_records::journal::{Ending, RunKey, StrategyPlan};
use tunelab_space::Configuration;
use tunelab_strategies::{Context, Factory, Search, Setup, run_seed};

use crate::{Error, Problem};

/// One strategy's one repeat on one problem.
pub(super) struct Job<'a> {
    pub(super) problem: &'a Problem,
    pub(super) strategy: &'a (StrategyPlan, Factory),
    pub(super) repeat: usize,
    pub(super) experiment_seed: u64,
    pub(super) stop: &'a Stop,
}

/// Where a run's results come from.
pub(super) trait Results<'a> {
    fn submit(&mut self, configuration: Configuration);

    /// Waits for any submitted configuration, and gives its measurement and the run's seconds.
    ///
    /// `strategy_s` is the time that the strategy has taken since the last call.
    fn next(
        &mut self,
        context: &Context,
        strategy_s: f64,
    ) -> Result<(Configuration, Cow<'a, Measurement>, f64), Error>;
}

impl Job<'_> {
    pub(super) fn key(&self) -> RunKey {
        RunKey::new(&self.problem.plan.name, &self.strategy.0.label, self.repeat)
    }

    pub(super) fn seed(&self) -> u64 {
        run_seed(
            self.experiment_seed,
            &self.problem.plan.name,
            &self.strategy.0.label,
            self.repeat,
        )
    }

    pub(super) fn start(&self) -> Search {
        let Problem {
            plan,
            space,
            priors,
            ..
        } = self.problem;
        let mut setup = Setup::new(space.clone(), plan.budget, self.seed());
        (setup.objective, setup.in_flight, setup.priors) =
            (plan.objective.clone(), plan.in_flight, priors.clone());
        setup.first = self.problem.first.clone();
        Search::new(&self.strategy.1, &self.strategy.0.options, &setup)
    }

    /// Keeps as many evaluations pending as are allowed, and tells each result, until the run ends.
    pub(super) fn drive<'a>(
        &self,
        start: impl FnOnce() -> Result<Search, Error>,
        results: &mut impl Results<'a>,
    ) -> Result<Ending, Error> {
        let mut ending = Ending::default();
        let mut thinking = Instant::now();
        let mut search = start()?;
        search
            .context()
            .pending()
            .iter()
            .for_each(|pending| results.submit(pending.clone()));
        loop {
            while let Some(proposed) = search.propose() {
                results.submit(proposed);
            }
            let strategy_s = thinking.elapsed().as_secs_f64();
            ending.strategy_s += strategy_s;
            if self.stop.is_requested() {
                return Err(DeviceError::Stopped.into());
            }
            if let Some(end) = search.end() {
                (ending.end, ending.budget) = (end.clone(), self.problem.plan.budget);
                return Ok(ending);
            }
            let (configuration, measurement, elapsed_s) =
                results.next(search.context(), strategy_s)?;
            thinking = Instant::now();
            search.tell(&configuration, &measurement, elapsed_s);
        }
    }
}
