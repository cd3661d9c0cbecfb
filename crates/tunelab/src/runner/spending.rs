//! What the runs on a problem evaluated, and where their time went.

use serde::Serialize;
use tunelab_records::Status;
use tunelab_records::journal::{ProblemResults, Results, Row};
use tunelab_report::number;

use crate::output::{HeadedLines, describe_tally, tally};

/// What all runs on a problem evaluated, and the seconds that they spent.
#[derive(Serialize)]
pub(crate) struct Spending {
    evaluations: usize,
    #[serde(serialize_with = "as_map")]
    statuses: Vec<(Status, usize)>,
    seconds: Seconds,
    #[serde(skip)]
    is_replayed: bool,
}

#[derive(Default, Serialize)]
struct Seconds {
    elapsed: f64,
    compile: f64,
    load: f64,
    verify: f64,
    measure: f64,
    strategy: f64,
    waiting: f64,
}

fn as_map<S: serde::Serializer>(
    pairs: &[(impl Serialize, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Spending {
    pub(crate) fn new(results: &Results, problem: &ProblemResults) -> Self {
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
            statuses: tally(measurements()),
            seconds,
            is_replayed: problem.plan.replayed,
        }
    }

    pub(crate) fn add_to(&self, lines: &mut HeadedLines) {
        lines.add("evaluations", self.describe_evaluations());
        lines.add("seconds", self.describe_seconds());
    }

    fn describe_evaluations(&self) -> String {
        let count = self.evaluations;
        let elapsed = self.seconds.elapsed;
        let pace = if elapsed > 0.0 {
            count as f64 / elapsed
        } else {
            0.0
        };
        let clock = if self.is_replayed {
            " of recorded time"
        } else {
            ""
        };
        let mut text = format!(
            "{count} in {elapsed:.1} s{clock}, {} a second",
            number(pace)
        );
        if !self.statuses.is_empty() {
            text += &format!(" ({})", describe_tally(&self.statuses));
        }
        text
    }

    fn describe_seconds(&self) -> String {
        let seconds = &self.seconds;
        format!(
            "compile {:.1}, load {:.1}, verify {:.1}, measure {:.1}, strategy {:.1}, waiting {:.1}",
            seconds.compile,
            seconds.load,
            seconds.verify,
            seconds.measure,
            seconds.strategy,
            seconds.waiting
        )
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
