//! What the runs on a problem evaluated, and where their time went.

use serde::Serialize;
use tunelab_records::Tally;
use tunelab_records::journal::{ProblemResults, Results, Row};

/// What all runs on a problem evaluated, and the seconds that they spent.
#[derive(Debug, Serialize)]
pub struct Spending {
    /// How many evaluations they made.
    pub evaluations: usize,
    /// How many timed launches they made.
    pub launches: usize,
    /// How the evaluations ended that got as far as the problem's own size.
    pub statuses: Tally,
    /// With many sizes, how they ended at each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statuses_at_sizes: Option<Tally>,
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
        let (mut evaluations, mut launches) = (0, 0);
        for (_, _, run) in results.runs(problem) {
            let trials = problem.trials(run);
            for trial in &trials {
                seconds.compile += trial.cost.compile;
                seconds.load += trial.cost.load;
                seconds.verify += trial.cost.verify;
                seconds.measure += trial.cost.measure;
            }
            if let Some(last) = trials.last() {
                seconds.elapsed += last.elapsed_s;
                evaluations += last.evaluations;
                launches += last.launches_so_far;
            }
            if let Some(ending) = &run.ending {
                seconds.strategy += ending.strategy_s;
                seconds.waiting += ending.waiting_s;
            }
        }
        Self {
            evaluations,
            launches,
            statuses: measurements().collect(),
            statuses_at_sizes: problem.plan.has_many_sizes().then(|| {
                problem
                    .parts
                    .iter()
                    .flat_map(|part| evaluated(results, part))
                    .map(|row| &row.measurement)
                    .collect()
            }),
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
