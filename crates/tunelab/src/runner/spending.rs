//! What the runs on a problem evaluated, and where their time went.

use itertools::Itertools;
use serde::Serialize;
use tunelab_records::journal::{ProblemResults, Results, Row};
use tunelab_records::{Cost, Status};
use tunelab_report::internal::number;

use crate::output::{describe_tally, tally};

/// What all runs on a problem evaluated, and the seconds that they spent.
#[derive(Serialize)]
pub(crate) struct Spending {
    evaluations: usize,
    #[serde(serialize_with = "as_map")]
    statuses: Vec<(Status, usize)>,
    #[serde(serialize_with = "as_map")]
    seconds: [(&'static str, f64); 7],
}

fn as_map<S: serde::Serializer>(
    pairs: &[(impl Serialize, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Spending {
    pub(crate) fn new(results: &Results, problem: &ProblemResults) -> Self {
        let mut cost = Cost::default();
        evaluated(results, problem).for_each(|row| cost += row.measurement.cost);
        let runs = || results.runs(problem).map(|(_, _, run)| run);
        let endings = || runs().filter_map(|run| run.ending.as_ref());
        // A sum of no floats is -0.0.
        let total =
            |parts: &mut dyn Iterator<Item = f64>| parts.fold(0.0, |total, part| total + part);
        Self {
            evaluations: evaluated(results, problem).count(),
            statuses: tally(evaluated(results, problem).map(|row| &row.measurement)),
            seconds: [
                (
                    "elapsed",
                    total(&mut runs().filter_map(|run| Some(run.steps.last()?.elapsed_s()))),
                ),
                ("compile", cost.compile),
                ("load", cost.load),
                ("verify", cost.verify),
                ("measure", cost.measure),
                (
                    "strategy",
                    total(&mut endings().map(|ending| ending.strategy_s)),
                ),
                (
                    "waiting",
                    total(&mut endings().map(|ending| ending.waiting_s)),
                ),
            ],
        }
    }

    /// Each heading with its text.
    pub(crate) fn lines(&self) -> [[String; 2]; 2] {
        let [(_, elapsed), parts @ ..] = self.seconds;
        let pace = if elapsed > 0.0 {
            self.evaluations as f64 / elapsed
        } else {
            0.0
        };
        let (statuses, pace) = (describe_tally(&self.statuses), number(pace));
        let statuses = if statuses.is_empty() {
            statuses
        } else {
            format!(" ({statuses})")
        };
        [
            [
                "evaluations".into(),
                format!(
                    "{} in {elapsed:.1} s, {pace} a second{statuses}",
                    self.evaluations
                ),
            ],
            [
                "seconds".into(),
                parts
                    .iter()
                    .map(|(activity, seconds)| format!("{activity} {seconds:.1}"))
                    .join(", "),
            ],
        ]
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
