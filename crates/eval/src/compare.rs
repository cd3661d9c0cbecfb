//! Times a few given configurations against each other, outside any run.

use itertools::Itertools;
use rayon::prelude::*;
use tunelab_records::{Measurement, Objective, Status, median};
use tunelab_space::Assignment;

use crate::problem::Source;
use crate::{Error, Problem, Request};

const ROUNDS: usize = 5;
/// A configuration is measured again unless it is further than this share from the best of the first round.
const CONTENDING: f64 = 0.25;

impl Problem {
    /// The objective of each configuration, or its failure. Those near the best get the median of five rounds.
    pub fn compare(
        &self,
        configurations: &[Assignment],
    ) -> Result<Vec<Result<f64, Status>>, Error> {
        let measured = self.threads()?.install(|| self.rounds(configurations));
        if let Source::Live(evaluator) = &self.source {
            evaluator.release();
        }
        let result = |rounds: Vec<Measurement>| {
            let values = rounds
                .iter()
                .map(|round| self.plan.objective.value(round).ok_or(round.status));
            median(values.collect::<Result<Vec<_>, _>>()?).ok_or(Status::Runtime)
        };
        Ok(measured?.into_iter().map(result).collect())
    }

    fn rounds(&self, configurations: &[Assignment]) -> Result<Vec<Vec<Measurement>>, Error> {
        let objective = &self.plan.objective;
        let best_time = parking_lot::Mutex::new(None::<f64>);
        let measure = |values| {
            let to_beat = best_time
                .lock()
                .filter(|_| *objective != Objective::Maximise("time".into()));
            let measured = self.evaluate(&Request {
                will_repeat: true,
                best_time: to_beat,
                ..Request::new(values)
            })?;
            let mut best = best_time.lock();
            *best = best
                .iter()
                .copied()
                .chain(measured.get("time"))
                .reduce(f64::min);
            Ok::<_, Error>(measured)
        };
        let first: Vec<Measurement> = configurations
            .par_iter()
            .map(measure)
            .collect::<Result<_, _>>()?;
        let best = first
            .iter()
            .filter_map(|measured| objective.loss(measured))
            .fold(f64::INFINITY, f64::min);
        let contends = |measured: &Measurement| {
            objective
                .loss(measured)
                .is_some_and(|loss| loss - best <= CONTENDING * best.abs())
        };
        let mut all = first
            .into_iter()
            .map(|measured| vec![measured])
            .collect_vec();
        for _ in 1..ROUNDS {
            let contenders = all
                .par_iter_mut()
                .zip(configurations)
                .filter(|(rounds, _)| contends(&rounds[0]));
            contenders.try_for_each(|(rounds, values)| {
                measure(values).map(|measured| rounds.push(measured))
            })?;
        }
        Ok(all)
    }
}
