//! What the runs on a problem evaluated, and where their time went.

use serde::Serialize;
use tunelab_records::Tally;
use tunelab_records::journal::{ProblemResults, Results, Row};

/// What all runs on a problem evaluated, and the seconds that they spent.
#[derive(Debug, Serialize)]
pub struct Spending {
    /// How many evaluations they made.
    pub evaluations: usize,
    /// How those ended.
    pub statuses: Tally,
    /// Where the time went.
    pub seconds: Seconds,
}

/// Where the time of some runs went.
#[derive(Debug, Default, Serialize)]
pub struct Seconds {
    /// By the runs' own clocks.
    pub elapsed: f64,
    /// Summed over all compilers.
    pub compile: f64,
    /// Loading variants and restoring buffers.
    pub load: f64,
    /// Checking outputs.
    pub verify: f64,
    /// Timing.
    pub measure: f64,
    /// The strategies' own.
    pub strategy: f64,
    /// While the device had nothing to measure.
    pub waiting: f64,
}

impl Spending {
    /// That of all runs on a problem.
    pub fn new(results: &Results, problem: &ProblemResults) -> Self {
        let measurements = || evaluated(results, problem).map(|row| &row.measurement);
        let mut seconds = Seconds::default();
        for measurement in measurements() {
            seconds.compile += measurement.cost.compile;
            seconds.load += measurement.cost.load;
            seconds.verify += measurement.cost.verify;
            seconds.measure += measurement.cost.measure;
        }
        for (_, _, run) in results.runs(problem) {
            if let Some(last) = run.steps.last() {
                seconds.elapsed += last.elapsed_s();
            }
            if let Some(ending) = &run.ending {
                seconds.strategy += ending.strategy_s;
                seconds.waiting += ending.waiting_s;
            }
        }
        Self {
            evaluations: measurements().count(),
            statuses: measurements().collect(),
            seconds,
        }
    }
}

/// Every evaluation of every run on a problem.
pub(crate) fn evaluated<'a>(
    results: &'a Results,
    problem: &'a ProblemResults,
) -> impl Iterator<Item = &'a Row> {
    results
        .runs(problem)
        .flat_map(|(_, _, run)| &run.steps)
        .map(|step| &problem.rows[step.row()])
}
