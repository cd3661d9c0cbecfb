//! Fits a kernel's weights: the most probable ones under log-normal priors, found by L-BFGS.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

use super::kernel::Point;
use super::likelihood::{Belief, Evaluation, Likelihood};

/// Evaluations of the likelihood in one fit. Each fit starts where the last one ended.
const MOST_EVALUATIONS: usize = 12;
const LBFGS_MEMORY: usize = 7;

/// Improves `logarithms`, which are laid out as [`Kernel::from_logarithms`] expects.
///
/// [`Kernel::from_logarithms`]: super::kernel::Kernel::from_logarithms
pub(super) fn fit(
    logarithms: &mut Vec<f64>,
    beliefs: &[Belief],
    points: &[Point],
    targets: &[Vec<f64>],
) {
    let problem = Problem {
        likelihood: Likelihood::new(beliefs, points, targets),
        visited: RefCell::default(),
    };
    if let Ok(search) = MoreThuenteLineSearch::new().with_c(1e-4, 0.95) {
        let executor = Executor::new(&problem, LBFGS::new(search, LBFGS_MEMORY));
        // However the solver ends, the best point that it visited is the answer.
        let _ = executor
            .configure(|state| {
                state
                    .param(logarithms.clone())
                    .max_iters(MOST_EVALUATIONS as u64)
            })
            .run();
    }
    let visited = problem.visited.into_inner();
    if let Some(best) = visited.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)) {
        *logarithms = best.logarithms;
    }
}

/// Answers the solver's separate questions for cost and gradient from one evaluation.
struct Problem<'a> {
    likelihood: Likelihood<'a>,
    visited: RefCell<Vec<Evaluation>>,
}

impl Problem<'_> {
    fn at(&self, logarithms: &[f64]) -> Result<Evaluation, Error> {
        let mut visited = self.visited.borrow_mut();
        if let Some(known) = visited.iter().find(|known| known.logarithms == logarithms) {
            return Ok(known.clone());
        }
        if visited.len() < MOST_EVALUATIONS
            && let Some(evaluation) = self.likelihood.at(logarithms)
        {
            visited.push(evaluation.clone());
            return Ok(evaluation);
        }
        Err(Error::msg("the fit is over"))
    }
}

impl CostFunction for &Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, logarithms: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.at(logarithms)?.cost)
    }
}

impl Gradient for &Problem<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, logarithms: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.at(logarithms)?.gradient)
    }
}
