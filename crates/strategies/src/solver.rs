//! Runs an `argmin` solver as a strategy.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use argmin::core::{CostFunction, Error};
use tunelab_search::{Context, Observation, Proposal, Setup, Strategy, StrategyError};
use tunelab_space::Configuration;

use crate::blocks::Axes;

/// What a failure costs, where the first result costs 1 or -1.
const FAILURE_COST: f64 = 1e12;
/// Points in a row, for each dimension, that may all be known before a solver counts as converged.
const KNOWN_PER_DIMENSION: usize = 10;

type Solve = dyn Fn(UnitCube, Vec<f64>) -> Result<(), Error> + Send + Sync;

/// A search space as an `argmin` problem, with one coordinate from 0 to 1 for each parameter that
/// varies.
///
/// A point costs the loss of the nearest valid configuration, divided by the size of the run's
/// first loss.
pub struct UnitCube {
    points: Sender<Vec<f64>>,
    costs: Receiver<f64>,
}

impl CostFunction for UnitCube {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        if self.points.send(point.clone()).is_ok()
            && let Ok(cost) = self.costs.recv()
        {
            return Ok(cost);
        }
        if cfg!(panic = "unwind") {
            // Some solvers unwrap this result. Unwinding stops those too, and prints nothing.
            resume_unwind(Box::new(()));
        }
        Err(Error::msg("the search has ended"))
    }
}

/// A strategy that lets an `argmin` solver choose, and starts it again elsewhere whenever it
/// converges.
///
/// Solvers call their cost function themselves, so each runs on a thread that sleeps until its
/// result is told. There is one for each evaluation in flight. Only one is awake at a time, which
/// keeps runs repeatable.
///
/// ```
/// use tunelab_strategies::argmin::core::Executor;
/// use tunelab_strategies::argmin::solver::neldermead::NelderMead;
/// use tunelab_strategies::{ArgminStrategy, Factory};
///
/// Factory::new("corners", "Nelder-Mead from a large simplex.", |setup, (): ()| {
///     Ok(ArgminStrategy::new(setup, |cube, start| {
///         let corner = |axis| (0..start.len()).map(|at| f64::from(at == axis)).collect();
///         let simplex = (0..start.len()).map(corner).chain([start.clone()]).collect();
///         Executor::new(cube, NelderMead::new(simplex)).run().map(drop)
///     }))
/// });
/// ```
pub struct ArgminStrategy {
    axes: Axes,
    solve: Arc<Solve>,
    runners: Vec<Runner>,
    /// The size of the first loss that is not zero.
    unit: Option<f64>,
}

/// A solver at work. Dropping it ends its thread.
struct Runner {
    points: Receiver<Vec<f64>>,
    costs: Sender<f64>,
    thread: JoinHandle<Result<(), Error>>,
    /// Its start until it has asked for a point, and then the configuration whose cost it waits
    /// for.
    awaited: Configuration,
    /// Whether it has asked for a point, and so waits for a cost.
    is_owed: bool,
}

/// Where a solver stands once every known cost has been given to it.
enum Progress {
    Waiting(Runner),
    Converged,
}

impl ArgminStrategy {
    /// `solve` is given the problem and a random starting point, and runs a solver to its end.
    pub fn new(
        setup: &Setup,
        solve: impl Fn(UnitCube, Vec<f64>) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            axes: Axes::new(&setup.space),
            solve: Arc::new(solve),
            runners: Vec::new(),
            unit: None,
        }
    }

    fn start(&self, start: Configuration) -> std::io::Result<Runner> {
        let (point_sender, points) = channel();
        let (costs, cost_receiver) = channel();
        let cube = UnitCube {
            points: point_sender,
            costs: cost_receiver,
        };
        let solve = self.solve.clone();
        let point = self.axes.point_of(&start);
        let thread = thread::Builder::new()
            .name("solver".to_owned())
            .spawn(move || solve(cube, point))?;
        Ok(Runner {
            points,
            costs,
            thread,
            awaited: start,
            is_owed: false,
        })
    }

    /// Answers a solver until it asks for a configuration without a result.
    fn advance(&self, mut runner: Runner, context: &Context) -> Result<Progress, StrategyError> {
        let dimensions = self.axes.len();
        for _ in 0..KNOWN_PER_DIMENSION * (dimensions + 1) {
            if runner.is_owed {
                let Some(known) = context.observation(&runner.awaited) else {
                    return Ok(Progress::Waiting(runner));
                };
                // A solver that has gone is noticed below.
                let _ = runner.costs.send(self.cost_of(known));
            }
            let Ok(point) = runner.points.recv() else {
                match runner.thread.join() {
                    Ok(outcome) => outcome?,
                    Err(panic) => resume_unwind(panic),
                }
                return Ok(Progress::Converged);
            };
            if point.len() != dimensions || point.iter().any(|coordinate| coordinate.is_nan()) {
                let cause =
                    format!("the solver asked for {point:?}, but a point is {dimensions} numbers");
                return Err(cause.into());
            }
            runner.awaited = self.axes.nearest(&point, context.space());
            runner.is_owed = true;
        }
        Ok(Progress::Converged)
    }

    fn cost_of(&self, observation: &Observation) -> f64 {
        match observation.loss {
            Some(loss) => loss / self.unit.unwrap_or(1.0),
            None => FAILURE_COST,
        }
    }

    /// Takes out the first runner whose result has come.
    fn take_ready(&mut self, context: &Context) -> Option<Runner> {
        let is_ready = |runner: &Runner| context.observation(&runner.awaited).is_some();
        let ready = self.runners.iter().position(is_ready)?;
        Some(self.runners.remove(ready))
    }
}

impl Strategy for ArgminStrategy {
    fn ask(&mut self, context: &mut Context) -> Result<Proposal, StrategyError> {
        while let Some(runner) = self.take_ready(context) {
            if let Progress::Waiting(runner) = self.advance(runner, context)? {
                let awaited = runner.awaited.clone();
                self.runners.push(runner);
                if context.is_new(&awaited) {
                    return Ok(awaited.into());
                }
            }
        }
        let Some(start) = context.sample_new() else {
            return Ok(Proposal::Done);
        };
        if !self.axes.is_empty() {
            self.runners.push(self.start(start.clone())?);
        }
        Ok(start.into())
    }

    fn tell(&mut self, observation: &Observation) -> Result<(), StrategyError> {
        if self.unit.is_none()
            && let Some(loss) = observation.loss
            && loss != 0.0
        {
            self.unit = Some(loss.abs());
        }
        Ok(())
    }
}
