//! Makes result folders, and reads the tables of their reports.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;
use tunelab_records::journal::{
    End, Ending, Journal, Plan, ProblemPlan, Record, Results, Row, RunKey, Step, StrategyPlan,
};
use tunelab_records::{Budget, Measurement, Status};
use tunelab_report::{Report, Selection};
use tunelab_space::{Parameter, Value};

pub(crate) type Line = HashMap<String, String>;

/// A replayed problem with one parameter and a budget of evaluations.
pub(crate) fn problem(name: &str, evaluations: usize) -> ProblemPlan {
    ProblemPlan {
        name: name.to_owned(),
        replayed: true,
        parameters: vec![Parameter::new("x", [0])],
        budget: Budget::of_evaluations(evaluations),
        ..Default::default()
    }
}

pub(crate) fn plan(problems: Vec<ProblemPlan>, labels: &[&str], repeats: usize) -> Plan {
    let strategy = |label: &&str| StrategyPlan {
        label: (*label).to_owned(),
        ..Default::default()
    };
    Plan {
        name: "test".to_owned(),
        problems,
        repeats,
        strategies: labels.iter().map(strategy).collect(),
        ..Default::default()
    }
}

/// A row that costs one second and has `value` as its time and its `score`. NaN fails.
pub(crate) fn row(number: usize, value: f64) -> Row {
    let mut measurement = Measurement::timed([value]);
    measurement.metrics.set("score", value);
    measurement.cost.compile = 1.0;
    if value.is_nan() {
        measurement.fail(Status::Compile, "no such type");
    }
    Row::new([Value::Int(number as i64)], measurement)
}

pub(crate) struct Folder {
    directory: TempDir,
    journal: Journal,
}

impl Folder {
    pub(crate) fn new(plan: Plan) -> Self {
        let directory = TempDir::new().unwrap();
        let mut folder = Self {
            journal: Journal::open(directory.path()).unwrap(),
            directory,
        };
        folder.append(Record::Plan(Box::new(plan)));
        folder
    }

    /// Every planned run is a random search on values that rise with the row, among the first
    /// `reach(problem, strategy)` of 1,000 rows.
    pub(crate) fn searched(plan: Plan, reach: impl Fn(usize, usize) -> usize) -> Self {
        let mut folder = Self::new(plan.clone());
        let mut random = ChaCha8Rng::seed_from_u64(plan.seed);
        for problem in &plan.problems {
            folder.record(
                &problem.name,
                (0..1000).map(|number| 1.0 + f64::from(number).sqrt() / 10.0),
            );
        }
        for (problem, strategy, repeat) in plan.runs() {
            let size = reach(problem, strategy);
            let problem = &plan.problems[problem];
            let rows = rand::seq::index::sample(
                &mut random,
                size,
                problem.budget.evaluations.unwrap().min(size),
            );
            folder.replay(
                (&problem.name, &plan.strategies[strategy].label, repeat),
                &rows.into_vec(),
                End::Budget,
            );
        }
        folder
    }

    pub(crate) fn append(&mut self, record: Record) {
        self.journal.append(record).unwrap();
    }

    pub(crate) fn record(&mut self, problem: &str, values: impl IntoIterator<Item = f64>) {
        let rows = values
            .into_iter()
            .enumerate()
            .map(|(number, value)| row(number, value));
        self.append(Record::Table(problem.to_owned(), rows.collect()));
    }

    /// Adds a run that visits these rows one after the other.
    pub(crate) fn replay(
        &mut self,
        (problem, label, repeat): (&str, &str, usize),
        rows: &[usize],
        end: End,
    ) {
        let known = self.results().problem(problem).unwrap();
        let steps = rows.iter().scan(0.0, |clock, &row| {
            *clock += known.rows[row].measurement.cost.total();
            Some(Step::new(row, *clock, None))
        });
        let ending = Ending {
            end,
            budget: known.plan.budget,
            ..Default::default()
        };
        self.append(Record::Replayed(
            RunKey::new(problem, label, repeat),
            steps.collect(),
            ending,
        ));
    }

    pub(crate) fn results(&self) -> &Results {
        self.journal.results()
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Writes the whole report, and returns the page's path.
    pub(crate) fn report(&self) -> PathBuf {
        Report::new(self.results(), Selection::default())
            .unwrap()
            .write_all(self.path())
            .unwrap()
    }

    /// The lines of a table that has been written.
    pub(crate) fn table(&self, name: &str) -> Vec<Line> {
        let reader =
            csv::Reader::from_path(self.path().join(format!("tables/{name}.csv"))).unwrap();
        reader.into_deserialize().try_collect().unwrap()
    }
}

#[track_caller]
pub(crate) fn assert_near(text: &str, expected: f64) {
    assert!(
        (text.parse::<f64>().unwrap() - expected).abs() < 1e-12,
        "{text} is not {expected}"
    );
}

#[track_caller]
pub(crate) fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}
