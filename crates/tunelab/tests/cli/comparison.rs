//! What the tests of comparisons on small recordings share.

use itertools::Itertools;

use crate::project::{Line, Project};

pub(crate) const HEAD: &str = "repeats = 12\nbudget.evaluations = 30\n";
pub(crate) const PROBLEMS: &str = "[[problem]]\nreplay = ['a.csv', 'b.csv']\n";

pub(crate) fn two_recordings() -> Project {
    let project = Project::without_opencl();
    project.record("a.csv", 1);
    project.record("b.csv", 2);
    project
}

pub(crate) fn number(line: &Line, heading: &str) -> f64 {
    line[heading].parse().unwrap()
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

/// The configurations that a strategy's runs evaluated.
pub(crate) fn visits(project: &Project, folder: &str, label: &str) -> Vec<String> {
    let rows = project
        .rows(folder)
        .into_iter()
        .filter(|row| row["strategy"] == label);
    let visits = rows.map(|row| row["configuration"].clone()).collect_vec();
    assert!(!visits.is_empty(), "{label} has no runs");
    visits
}

/// The kinds of the records that a command adds to the journal in `out`.
pub(crate) fn added_records(project: &Project, arguments: &str) -> Vec<String> {
    let before = project.read("out/journal.jsonl").lines().count();
    project.succeed(arguments);
    let journal = project.read("out/journal.jsonl");
    let kinds = journal
        .lines()
        .skip(before)
        .map(|line| line.split('"').nth(1).unwrap());
    kinds.map(str::to_owned).collect()
}
