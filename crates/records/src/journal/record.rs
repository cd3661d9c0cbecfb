//! The lines of a journal.

use std::fmt;

use serde::{Deserialize, Serialize};
use tunelab_space::Value;

use super::plan::Plan;
use crate::budget::Budget;
use crate::defaults::is_default;
use crate::demand::Demand;
use crate::measurement::{Cost, Measurement, Metrics, Status};

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// The experiment from here on.
    Plan(Box<Plan>),
    /// The named problem's recording, without samples and logs. Replayed runs refer to its rows.
    Table(String, Vec<Row>),
    /// A whole replayed run, which replaces any earlier one.
    Replayed(RunKey, Vec<Step>, Ending),
    /// One live evaluation, and the run's seconds when it finished.
    Evaluated(RunKey, Row, f64),
    /// A whole replayed run with each of its requests, where steps would not tell all.
    Simulated(RunKey, Vec<Reply>, Ending),
    /// One live request that was not plain, and the run's seconds when it finished.
    Answered(RunKey, Row, f64, Demand),
    /// What a live run's strategy recommends from its last result on.
    Recommended(RunKey, Option<Vec<Value>>),
    /// A live run goes on with a fresh strategy that was told all results so far unasked.
    Retold(RunKey),
    /// A live run has ended.
    Ended(RunKey, Ending),
    /// The named problem's best configurations, measured afresh, best first.
    Finalists(String, Vec<Finalist>),
    /// All earlier runs with this label no longer count.
    Discarded(String),
    /// A configuration of the named problem was measured again. This replaces its evaluations that had the given status.
    Overruled(String, Status, Row),
    /// Measuring the named problem has shown that its check is weaker than it looks.
    Doubted(String, String),
    /// The named problem's finalists, or its deterministic results, are confirmed as of this time.
    Confirmed(String, u64),
    /// The named problem's variants are compared with this one from here on.
    Baseline(String, Baseline),
}

impl Record {
    /// The record of one live request.
    pub fn of_result(key: RunKey, row: Row, elapsed_s: f64, demand: Demand) -> Self {
        match demand.is_plain() {
            true => Self::Evaluated(key, row, elapsed_s),
            false => Self::Answered(key, row, elapsed_s, demand),
        }
    }
}

/// Names one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunKey {
    /// The problem's name.
    pub problem: String,
    /// The strategy's label.
    pub strategy: String,
    /// The repeat, from 0.
    pub repeat: usize,
}

impl RunKey {
    /// Names one run.
    pub fn new(problem: &str, strategy: &str, repeat: usize) -> Self {
        Self {
            problem: problem.to_owned(),
            strategy: strategy.to_owned(),
            repeat,
        }
    }
}

/// A configuration with its measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The value of each parameter.
    pub values: Vec<Value>,
    /// What evaluating it gave.
    #[serde(flatten)]
    pub measurement: Measurement,
}

impl Row {
    /// Pairs a configuration's values with its measurement.
    pub fn new(values: impl IntoIterator<Item = Value>, measurement: Measurement) -> Self {
        Self {
            values: values.into_iter().collect(),
            measurement,
        }
    }
}

/// One evaluation of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step(
    u32,
    f64,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<f64>,
);

impl Step {
    /// `observed` is what a noisy replay showed the strategy.
    pub fn new(row: usize, elapsed_s: f64, observed: Option<f64>) -> Self {
        Self(row as u32, elapsed_s, observed)
    }

    /// Where the configuration and its measurement stand in [`ProblemResults::rows`](super::ProblemResults::rows).
    pub fn row(self) -> usize {
        self.0 as usize
    }

    /// The run's seconds when the evaluation finished.
    pub fn elapsed_s(self) -> f64 {
        self.1
    }

    /// In a noisy replay, the objective that the strategy saw in place of the row's true one.
    pub fn observed(self) -> Option<f64> {
        self.2
    }
}

/// One request of a replayed run, with its answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// Where the configuration stands in [`ProblemResults::rows`](super::ProblemResults::rows).
    pub row: usize,
    /// The run's seconds when it finished.
    pub elapsed_s: f64,
    /// What was asked.
    #[serde(skip_serializing_if = "is_default")]
    pub demand: Demand,
    /// How it ended.
    #[serde(skip_serializing_if = "is_default")]
    pub status: Status,
    /// The objective that the strategy saw, if that is not the row's.
    #[serde(skip_serializing_if = "is_default")]
    pub observed: Option<f64>,
    /// The timed launches that it took.
    pub launches: usize,
    /// The seconds that it took.
    pub cost: Cost,
    /// Whether timing stopped early.
    #[serde(skip_serializing_if = "is_default")]
    pub cut_short: bool,
    /// The row that the strategy then recommended, if any.
    #[serde(skip_serializing_if = "is_default")]
    pub recommended: Option<usize>,
}

/// Why a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// Its evaluations, launches or seconds were spent.
    #[default]
    Budget,
    /// It reached its target.
    Target,
    /// It visited every configuration.
    Exhausted,
    /// The strategy chose to stop.
    Done,
    /// The strategy proposed nothing new for too long.
    Stalled,
    /// The strategy failed, panicked or proposed an invalid configuration.
    Failed(String),
}

impl fmt::Display for End {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(cause) => write!(formatter, "failed: {cause}"),
            _ => self.serialize(formatter),
        }
    }
}

/// How a run ended, and the time that it spent outside evaluations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    /// Why it ended.
    pub end: End,
    /// The budget that it had.
    pub budget: Budget,
    /// The processor seconds spent in the strategy.
    pub strategy_s: f64,
    /// The seconds for which a live run's device had nothing to measure.
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_s: f64,
    /// The mean seconds for which a live run's first trials waited for its workers to start.
    #[serde(skip_serializing_if = "is_default")]
    pub startup_s: f64,
}

/// One of the best configurations of a tuning, measured afresh in turn with the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finalist {
    /// The value of each parameter.
    pub values: Vec<Value>,
    /// The objective in each round.
    pub rounds: Vec<f64>,
    /// The mean of the rounds.
    pub mean: f64,
    /// The 95% confidence interval of the mean. It says nothing if there is only one round.
    pub interval: (f64, f64),
    /// Whether it is the winner or cannot be told from it.
    pub tied: bool,
    /// Whether it is the problem's default configuration.
    pub is_default: bool,
    /// With several goals, each one's result. The other fields are of the first.
    #[serde(skip_serializing_if = "is_default")]
    pub goals: Vec<Estimate>,
    /// The mean over the rounds of `time` and of each metric.
    #[serde(skip_serializing_if = "is_default")]
    pub results: Metrics,
}

/// The result of one goal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Its value.
    pub mean: f64,
    /// The 95% confidence interval, if it was measured in rounds.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// A result with its interval.
    pub fn new(mean: f64, interval: Option<(f64, f64)>) -> Self {
        Self { mean, interval }
    }
}

/// The variant whose outputs all others are compared with, where there is no reference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// The value of each parameter. Without any, the last baseline has failed, and the next variant to run is one.
    pub values: Vec<Value>,
    /// Whether other variants have voted on it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_polled: bool,
    /// The earlier baseline that most variants disagreed with, and how it differs from this one.
    #[serde(skip_serializing_if = "is_default")]
    pub outvoted: Option<Row>,
}
