//! Measures a few configurations against each other, in rounds.

use indexmap::IndexMap;
use itertools::Itertools;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use tunelab_device::{DeviceError, Stop};
use tunelab_records::{Measurement, Status, median};
use tunelab_space::Assignment;
use tunelab_strategies::Generator;

use crate::best_time::BestTime;
use crate::error::Error;
use crate::evaluator::Request;
use crate::problem::Problem;

/// The rounds of a comparison.
const ROUNDS: usize = 5;
/// A configuration is compared further unless it is more than this share from the best of the first round.
const CONTENDING: f64 = 0.25;

pub(crate) struct Contest<'a> {
    problem: &'a Problem,
    stop: &'a Stop,
    generator: Generator,
    /// In the order of the last round.
    pub(crate) entrants: Vec<Entrant>,
}

pub(crate) struct Entrant {
    /// Its place among the configurations that were entered.
    pub(crate) number: usize,
    pub(crate) values: Assignment,
    /// The objective in each round that it took part in.
    pub(crate) rounds: Vec<f64>,
    /// The same for its time and each of its metrics, among which are all its goals.
    pub(crate) results: IndexMap<String, Vec<f64>>,
    /// The measurement with which it dropped out.
    pub(crate) failure: Option<Measurement>,
}

impl<'a> Contest<'a> {
    /// `seed` decides the order of each round.
    pub(crate) fn new(
        problem: &'a Problem,
        configurations: Vec<Assignment>,
        seed: u64,
        stop: &'a Stop,
    ) -> Self {
        let entrant = |(number, values)| Entrant::new(number, values);
        let entrants = configurations
            .into_iter()
            .enumerate()
            .map(entrant)
            .collect();
        Self {
            problem,
            stop,
            generator: Generator::new(seed),
            entrants,
        }
    }

    /// Measures those who are still in and `take_part`, in a new order, so that drift favours none.
    pub(crate) fn round(&mut self, take_part: impl Fn(&Entrant) -> bool) -> Result<(), Error> {
        self.entrants.shuffle(&mut self.generator);
        for entrant in &mut self.entrants {
            if entrant.failure.is_none() && take_part(entrant) {
                entrant.measure(self.problem, None, self.stop)?;
            }
        }
        Ok(())
    }

    /// A first round for a large field, in which builds run in parallel and the hopeless are cut short.
    pub(crate) fn heats(&mut self) -> Result<(), Error> {
        let best_time = BestTime::new(None, self.problem.may_cut_short());
        let run_heat = |entrant: &mut Entrant| {
            if let Some(time) = entrant.measure(self.problem, best_time.to_beat(), self.stop)? {
                best_time.note(time);
            }
            Ok(())
        };
        self.problem
            .threads()?
            .install(|| self.entrants.par_iter_mut().try_for_each(run_heat))
    }
}

impl Entrant {
    pub(crate) fn new(number: usize, values: Assignment) -> Self {
        Self {
            number,
            values,
            rounds: Vec::new(),
            results: IndexMap::new(),
            failure: None,
        }
    }

    /// Adds a round or a failure, and gives the time that was measured.
    fn measure(
        &mut self,
        problem: &Problem,
        best_time: Option<f64>,
        stop: &Stop,
    ) -> Result<Option<f64>, Error> {
        if stop.is_requested() {
            return Err(DeviceError::Stopped.into());
        }
        let mut request = Request::new(&self.values).ending_at(stop);
        request.will_repeat = true;
        request.is_finalist = true;
        request.best_time = best_time;
        let measured = problem.evaluate(&request)?;
        let time = measured.get("time");
        let objective = &problem.plan.objective;
        let Some(value) = objective.value(&measured) else {
            self.failure = Some(measured);
            return Ok(time);
        };
        self.rounds.push(value);
        for (name, result) in measured.results() {
            self.results
                .entry(name.to_owned())
                .or_default()
                .push(result);
        }
        Ok(time)
    }
}

impl Problem {
    /// The objective of each configuration, or its failure. Those near the best get the median of five rounds.
    pub fn compare(
        &self,
        configurations: &[Assignment],
    ) -> Result<Vec<Result<f64, Status>>, Error> {
        let stop = Stop::default();
        let mut contest = Contest::new(self, configurations.to_vec(), 0, &stop);
        let outcome = self.hold(&mut contest);
        self.release();
        outcome?;
        let entrants = contest
            .entrants
            .into_iter()
            .sorted_by_key(|entrant| entrant.number);
        let result = |entrant: Entrant| match entrant.failure {
            Some(failure) => Err(failure.status),
            None => median(entrant.rounds).ok_or(Status::Runtime),
        };
        Ok(entrants.map(result).collect())
    }

    fn hold(&self, contest: &mut Contest<'_>) -> Result<(), Error> {
        contest.heats()?;
        let first_loss =
            |entrant: &Entrant| Some(self.plan.objective.orient(*entrant.rounds.first()?));
        let best = contest
            .entrants
            .iter()
            .filter_map(first_loss)
            .fold(f64::INFINITY, f64::min);
        let contends = |entrant: &Entrant| {
            first_loss(entrant).is_some_and(|loss| loss - best <= CONTENDING * best.abs())
        };
        for _ in 1..ROUNDS {
            contest.round(contends)?;
        }
        Ok(())
    }
}
