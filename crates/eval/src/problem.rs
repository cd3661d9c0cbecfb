//! A space together with a way to get each configuration's result.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use tunelab_problems::{Kernel, unknown};
use tunelab_records::journal::{Journal, ProblemPlan, Row};
use tunelab_records::{Budget, Cache, Demand, Measurement, Objective, Recording, Size, Status};
use tunelab_space::{Assignment, Configuration, Space};
use tunelab_strategies::{Offers, Prior};
use tunelab_tuner::{MAX_IN_FLIGHT, problem_plan};

use crate::baseline::{Baseline, Variants};
use crate::best_time::BestTime;
use crate::error::Error;
use crate::evaluator::{Evaluator, Request};
use crate::sensing::Sensing;
use crate::warnings::Warnings;

/// Something to search: live through an evaluator, or replayed from a recording.
#[derive(Clone)]
#[must_use]
pub struct Problem {
    pub(crate) plan: ProblemPlan,
    pub(crate) space: Space,
    pub(crate) priors: Vec<Arc<Prior>>,
    /// The priors of strategies that have their own, by the number of their table in the experiment file.
    pub(crate) prior_lists: HashMap<usize, Vec<Arc<Prior>>>,
    /// How the tables were read that it replays or learns from.
    pub(crate) tables: Vec<tunelab_records::TableReading>,
    pub(crate) first: Vec<Configuration>,
    /// Configurations that are known from elsewhere to be incorrect.
    pub(crate) caught_wrong: Vec<Row>,
    pub(crate) source: Source,
    /// The requests that its evaluator serves.
    pub(crate) offers: Offers,
    /// The same problem at each of its plan's other sizes.
    pub(crate) sizes: Vec<Problem>,
    /// How many problems, such as the sizes of one, share the time for confirming winners.
    pub(crate) peers: usize,
    /// The names that can be the objective, where they are known beforehand.
    pub(crate) results: Option<Vec<String>>,
    /// Those that vary although the problem is deterministic.
    pub(crate) clocked_results: Vec<String>,
    /// Those of them that follow from the time alone.
    pub(crate) following_time: Vec<String>,
    /// What a problem file compiles and launches.
    pub(crate) kernel: Option<Arc<Kernel>>,
    /// What a problem file's commands seem to read.
    pub(crate) inputs: Vec<tunelab_problems::Input>,
    pub(crate) sensing: Sensing,
    /// What its variants are compared with, if it has no reference.
    pub(crate) baseline: Option<Arc<Baseline>>,
    /// How many measurements can be under way at once.
    pub(crate) devices: usize,
    /// Whether its evaluator times finalists in a way of the user's own.
    pub(crate) has_referee: bool,
    /// What its evaluator has to say while it works.
    pub(crate) warnings: Warnings,
}

#[derive(Clone)]
pub(crate) enum Source {
    Live(Arc<dyn Evaluator>),
    Replay(Arc<Recording>),
}

impl Problem {
    /// A problem that `evaluator` measures. Unless changed, it minimises time with one evaluation in flight.
    pub fn live(name: &str, space: Space, evaluator: impl Evaluator + 'static) -> Self {
        Self::new(name, space, Source::Live(Arc::new(evaluator)))
    }

    /// A problem whose results are looked up, with a clock that runs by the recorded costs.
    pub fn replay(name: &str, recording: Arc<Recording>) -> Self {
        let basic = Self::new(
            name,
            recording.space().clone(),
            Source::Replay(recording.clone()),
        );
        Self {
            plan: ProblemPlan {
                replayed: true,
                objective: recording.objective().clone(),
                provenance: recording.provenance.clone(),
                ..basic.plan
            },
            results: Some(recording.objective().inputs(|_| true)),
            following_time: vec!["time".to_owned()],
            ..basic
        }
    }

    fn new(name: &str, space: Space, source: Source) -> Self {
        Self {
            plan: problem_plan(name, &space),
            space,
            priors: Vec::new(),
            prior_lists: HashMap::new(),
            clocked_results: Vec::new(),
            first: Vec::new(),
            tables: Vec::new(),
            caught_wrong: Vec::new(),
            source,
            offers: Offers::new(true, false, 1),
            sizes: Vec::new(),
            peers: 1,
            results: None,
            following_time: Vec::new(),
            kernel: None,
            inputs: Vec::new(),
            sensing: Sensing::default(),
            baseline: None,
            devices: 1,
            has_referee: false,
            warnings: Warnings::default(),
        }
    }

    /// Sets what is optimised. A recording's objective is chosen when it is read.
    pub fn with_objective(mut self, objective: Objective) -> Result<Self, Error> {
        let is_result = |name: &str| {
            self.results
                .as_ref()
                .is_none_or(|all| all.iter().any(|it| it == name))
        };
        let inputs = objective.inputs(is_result);
        if let Some(name) = inputs.iter().find(|name| !is_result(name)) {
            let is_goal = objective.goals().iter().any(|goal| goal.name() == name);
            let kind = if is_goal { "objective" } else { "result" };
            return Err(Error::Invalid(unknown(
                kind,
                name,
                self.results.iter().flatten(),
            )));
        }
        if let Some(name) = inputs
            .iter()
            .find(|name| self.clocked_results.contains(name))
        {
            return Err(Error::Invalid(format!(
                "`{name}` comes from the clock, so it is not `deterministic`; make a number that the command \
                 `reports` the objective"
            )));
        }
        self.sizes = std::mem::take(&mut self.sizes)
            .into_iter()
            .map(|other| other.with_objective(objective.clone()))
            .try_collect()?;
        self.plan.objective = objective;
        Ok(self)
    }

    /// Sets each run's budget. Without one, a run ends when the space is used up.
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.plan.budget = budget;
        self
    }

    /// Sets how many evaluations may be pending at once, from 1 to 1,024.
    pub fn with_in_flight(mut self, in_flight: usize) -> Self {
        self.plan.in_flight = in_flight.clamp(1, MAX_IN_FLIGHT);
        self
    }

    /// Says which [requests](Request::demand) an evaluator of your own serves. By default that is only `launches`.
    pub fn with_offers(mut self, offers: Offers) -> Self {
        self.offers = offers;
        self
    }

    /// Offers strategies measurements from elsewhere.
    pub fn with_prior(mut self, prior: Arc<Prior>) -> Self {
        self.priors.push(prior);
        self
    }

    /// Has each run evaluate these configurations of the problem's space before those of its strategy.
    pub fn with_first(mut self, first: impl IntoIterator<Item = Configuration>) -> Self {
        self.first.extend(first);
        self
    }

    /// Has live runs hold these configurations of the problem's space to be `incorrect`, for the reason in `log`.
    pub fn with_caught_wrong(
        mut self,
        wrong: impl IntoIterator<Item = Configuration>,
        log: &str,
    ) -> Self {
        for configuration in wrong {
            let values = self.space.values(&configuration).cloned();
            self.caught_wrong.push(Row::new(
                values,
                Measurement::failed(Status::Incorrect, log),
            ));
        }
        self
    }

    /// Changes the problem at each of its many sizes, or else itself.
    pub fn map_single_sizes(mut self, mut change: impl FnMut(Self) -> Self) -> Self {
        if !self.plan.has_many_sizes() {
            return change(self);
        }
        self.sizes = self.sizes.into_iter().map(&mut change).collect();
        self
    }

    /// Names something that results depend on, so that a result folder is not resumed once `value` has changed.
    pub fn with_fingerprint(mut self, name: &str, value: &str) -> Self {
        self.plan
            .fingerprints
            .insert(name.to_owned(), value.to_owned());
        self
    }

    /// Tells reports where an evaluator of your own measures, and whether it checks outputs.
    pub fn measured_on(mut self, device: &str, is_verified: bool) -> Self {
        self.plan.provenance.device.name = device.to_owned();
        self.plan.verified = is_verified;
        self
    }

    /// Gives strategies and recordings the source that an evaluator of your own compiles.
    pub fn with_source(mut self, source: &str) -> Self {
        self.plan.provenance.source = source.to_owned();
        self
    }

    /// Tells reports what the device's cache holds when an evaluator of your own begins a timed launch.
    pub fn with_cache(mut self, cache: Cache) -> Self {
        self.plan.provenance.cache = Some(cache);
        self
    }

    /// Says that the evaluator times [finalists](Request::is_finalist) in another, slow way, which decides. They are
    /// then timed once each, and there are more of them if the two ways disagree.
    pub fn with_referee(mut self) -> Self {
        self.has_referee = true;
        self
    }

    /// Has variants checked against each other, beginning with `first` as the [baseline](Request::baseline).
    ///
    /// The evaluator says in each measurement whether it `agrees`, or sets it aside.
    pub fn comparing_variants(mut self, first: Assignment, exempt: &[String]) -> Self {
        self.plan.exempt = exempt.to_vec();
        self.plan.compares_variants = true;
        self.baseline = Some(Baseline::new(first).into());
        self
    }

    /// For a recording whose winner or front was confirmed, has each run begin with those, so that it ends with them.
    pub fn with_confirmed_first(self) -> Self {
        let Source::Replay(recording) = self.source.clone() else {
            return self;
        };
        let best = recording
            .best()
            .filter(|(_, measured)| measured.confirmed.is_some());
        let mut confirmed = best.into_iter().collect_vec();
        if self.plan.objective.has_front() {
            confirmed = recording
                .rows()
                .iter()
                .filter(|(_, measured)| measured.confirmed.is_some())
                .collect();
        }
        self.with_first(
            confirmed
                .into_iter()
                .map(|(configuration, _)| configuration.clone()),
        )
    }

    /// The space, within the limits of the device.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// How the tables were read that it replays or learns from.
    pub fn tables(&self) -> &[tunelab_records::TableReading] {
        &self.tables
    }

    /// What a journal records of the problem.
    pub fn plan(&self) -> &ProblemPlan {
        &self.plan
    }

    /// For a problem file's kernel, the definitions, options and launch sizes of a configuration, as JSON.
    pub fn recipe(&self, values: &Assignment) -> Option<serde_json::Value> {
        let configuration = self.space.resolve(values).ok()?;
        let values = self.space.assignment(&configuration);
        Some(self.kernel.as_ref()?.variant(&values).ok()?.recipe())
    }

    /// Measures, or looks up, one configuration outside any run.
    pub fn evaluate(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let configuration = self
            .space
            .resolve(request.values)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        if let Some(size) = request.demand.size {
            return self.evaluate_at(size, request);
        }
        if self.plan.has_many_sizes() && !self.plan.replayed {
            return self.evaluate_at_all(request);
        }
        let mut measurement = match &self.source {
            Source::Replay(recording) => match recording.row_of(&configuration) {
                Some(row) => recording.rows()[row].1.clone(),
                None => Measurement::default(),
            },
            Source::Live(_) => {
                let inputs = self.plan.objective.inputs(|_| true);
                let request = &Request {
                    values: &self.space.assignment(&configuration),
                    senses: self.sensing.is_needed(&self.plan.objective),
                    needs_time: inputs.iter().any(|name| self.following_time.contains(name)),
                    ..*request
                };
                let variants = Variants {
                    space: &self.space,
                    warnings: &self.warnings,
                    measure: &|request| self.measure(request),
                    threads: &|| self.threads(),
                };
                match &self.baseline {
                    Some(baseline) if !request.demand.compile_only => {
                        baseline.evaluate(&variants, request)?
                    }
                    _ => self.measure(request)?,
                }
            }
        };
        self.plan
            .objective
            .judge_answer(&mut measurement, request.demand);
        Ok(measurement)
    }

    fn evaluate_at(&self, size: usize, request: &Request<'_>) -> Result<Measurement, Error> {
        let lacking = || Error::Invalid(format!("`{}` has no size number {size}", self.plan.name));
        let other = self.sizes.get(size).ok_or_else(lacking)?;
        let values = &match self.values_at(size, request.values) {
            Ok(configuration) => other.space.assignment(&configuration),
            Err(refusal) => return Ok(*refusal),
        };
        let demand = Demand {
            size: None,
            ..request.demand
        };
        let latest_best = request.latest_best.and_then(|best| best.at(size));
        let best_time = latest_best.and_then(BestTime::to_beat);
        let measured = other.evaluate(&Request {
            values,
            demand,
            best_time,
            latest_best,
            is_one_of_many: self.plan.has_many_sizes(),
            ..*request
        })?;
        if let Some((best, time)) = latest_best
            .zip(measured.get("time"))
            .filter(|_| demand.is_plain())
        {
            best.note(time);
        }
        Ok(measured)
    }

    /// A configuration in the space of another size, or the failure that it is there.
    pub(crate) fn values_at(
        &self,
        size: usize,
        values: &Assignment,
    ) -> Result<Configuration, Box<Measurement>> {
        let mut values = values.clone();
        // A recording's size is among its parameters.
        for (name, value) in &self.plan.sizes[size].values {
            if let Some(own) = values.get_mut(name) {
                own.clone_from(value);
            }
        }
        let resolved = self.sizes[size].space.resolve(&values);
        resolved.map_err(|error| {
            Measurement::failed(Status::Limit, format!("at this size, {error}")).into()
        })
    }

    /// Offers `other`, which is this problem with `values`, as a cheaper size.
    pub(crate) fn add_cheaper(&mut self, values: &Assignment, other: Self) {
        self.plan.sizes.push(Size::cheaper(values.clone()));
        self.sizes.push(other);
    }

    /// Frees what the evaluators of all its sizes can set up again.
    pub(crate) fn release(&self) {
        self.sizes.iter().for_each(Self::release);
        if let Source::Live(evaluator) = &self.source {
            evaluator.release();
        }
    }

    /// Passes a request to the evaluator as it is.
    fn measure(&self, request: &Request<'_>) -> Result<Measurement, Error> {
        let Source::Live(evaluator) = &self.source else {
            return self.evaluate(request);
        };
        let started = Instant::now();
        let mut measurement = evaluator.evaluate(request)?;
        if measurement.cost.total() == 0.0 {
            let cost = &mut measurement.cost;
            let account = if request.demand.compile_only {
                &mut cost.compile
            } else {
                &mut cost.measure
            };
            *account = started.elapsed().as_secs_f64();
        }
        Ok(measurement)
    }

    /// Journals a change of the baseline, as must be done before the next result. Gives whether it voids the others.
    pub(crate) fn note_baseline(&self, journal: &mut Journal) -> Result<bool, Error> {
        let mut is_voided = false;
        for part in self.single_sizes() {
            if let Some(baseline) = &part.baseline {
                is_voided |= baseline.note(&part.plan.name, journal)?;
            }
        }
        Ok(is_voided)
    }

    /// A thread for each evaluation that may be in flight.
    pub(crate) fn threads(&self) -> Result<rayon::ThreadPool, Error> {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(self.plan.in_flight)
            .build();
        threads.map_err(|error| Error::Evaluator(error.into()))
    }

    /// Whether a variant that is at all slower than the best has lost.
    pub(crate) fn is_decided_by_time(&self) -> bool {
        let name = self.plan.objective.name();
        // With many sizes, those close behind a winner serve small portfolios and other sizes.
        !self.plan.has_many_sizes()
            && self.may_cut_short()
            && self.following_time.iter().any(|known| known == name)
    }

    /// Whether a variant that is far slower than the best has lost.
    pub(crate) fn may_cut_short(&self) -> bool {
        let objective = &self.plan.objective;
        // A slow variant can be on a front, or the only one that meets a requirement.
        let is_compound = matches!(objective, Objective::Compound(_));
        !is_compound && *objective != Objective::Maximise("time".into())
    }
}
