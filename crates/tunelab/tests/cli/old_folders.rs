//! A result folder that a release wrote opens whole in this one, and is either extended or refused by name.
//!
//! `tests/stored/folder-1-*` hold input files, and in `out` the journal that a release wrote for them: 0.1.0, unless
//! the name says otherwise. Only the names of the processor, the device and its driver were replaced.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::live::repository;
use crate::project::{Project, assert_says};

const JOURNAL: &str = "out/journal.jsonl";

/// Copies a folder of `tests/stored` into the project, as its folder `to`.
pub(crate) fn restore(project: &Project, stored: &str, to: &str) {
    let from = repository()
        .join("crates/tunelab/tests/stored")
        .join(stored);
    for entry in fs::read_dir(from).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let copy = Path::new(to).join(&name);
        let copy = copy.to_str().unwrap();
        if entry.path().is_dir() {
            restore(project, &format!("{stored}/{name}"), copy);
        } else {
            project.write(copy, fs::read(entry.path()).unwrap());
        }
    }
}

fn records(journal: &str) -> Vec<Json> {
    let lines = journal.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The contents of the records of one kind.
fn of_kind<'a>(records: &'a [Json], kind: &str) -> Vec<&'a Json> {
    records
        .iter()
        .filter_map(|record| record.get(kind))
        .collect()
}

/// Runs a command on the folder `out`, and returns the records that it appends.
#[track_caller]
fn extend(project: &Project, arguments: &str) -> Vec<Json> {
    let old = project.read(JOURNAL);
    project.succeed(&format!("{arguments} --out out"));
    let new = project.read(JOURNAL);
    records(new.strip_prefix(&old).expect("the old records stay"))
}

/// The old experiment, with one setting changed.
fn replayed_with(old: &str, new: &str) -> Project {
    let project = Project::without_opencl();
    restore(&project, "folder-1-replayed-0.1.1", ".");
    let experiment = project.read("experiment.toml");
    project.write("experiment.toml", experiment.replace(old, new));
    project
}

#[track_caller]
fn assert_equals_a_fresh_run(project: &Project, evaluations: usize) {
    project.succeed("run experiment.toml --out fresh");
    let extended = project.rows("out");
    let fresh = project.rows("fresh");
    assert_eq!(extended.len(), evaluations);
    assert_eq!(fresh.len(), evaluations);
    for (extended, fresh) in extended.iter().zip(&fresh) {
        assert_eq!(extended, fresh);
    }
}

#[test]
fn a_replayed_experiment_takes_more_repeats() {
    let project = replayed_with("repeats = 1", "repeats = 2");
    assert_says(
        &project.refuse("run experiment.toml --out out"),
        &["`auto`", "the revision", "--redo"],
    );
    let added = extend(&project, "run experiment.toml --redo auto");
    let runs = of_kind(&added, "replayed");
    let repeats = runs
        .iter()
        .map(|run| run[0]["repeat"].clone())
        .collect_vec();
    // Only `auto` has had its first repeat again.
    let count = |repeat: usize| repeats.iter().filter(|own| **own == json!(repeat)).count();
    assert_eq!([count(0), count(1)], [1, 11]);
    assert_equals_a_fresh_run(&project, 11 * 2 * 5);
}

#[test]
fn a_replayed_experiment_takes_a_larger_budget() {
    let project = replayed_with("evaluations = 5", "evaluations = 9");
    extend(&project, "run experiment.toml --redo auto");
    assert_equals_a_fresh_run(&project, 11 * 9);
}

#[test]
fn a_folder_of_the_first_release_opens_and_is_refused() {
    for (stored, command) in [
        ("folder-1-replayed", "run experiment.toml"),
        ("folder-1-command", "tune problem.toml"),
        ("folder-1-kernel", "tune problem.toml"),
        ("folder-1-t1", "tune problem.json"),
        ("folder-1-front", "tune problem.toml"),
    ] {
        let project = Project::live();
        restore(&project, stored, ".");
        let journal = project.read(JOURNAL);
        assert_says(
            &project.refuse(&format!("{command} --out out")),
            &["tunelab 0.1.0 wrote it", "--restart"],
        );
        assert_eq!(project.read(JOURNAL), journal);
        let records = records(&journal);
        let rows = of_kind(&records, "evaluated").len() + 5 * of_kind(&records, "replayed").len();
        assert_eq!(project.rows("out").len(), rows, "{stored}");
        project.succeed("report out");
        project.succeed("export out --format recording");
    }
}

#[test]
fn a_live_folder_that_was_measured_by_other_rules_is_refused() {
    let project = Project::without_opencl();
    restore(&project, "folder-1-command", ".");
    project.write(
        JOURNAL,
        project
            .read(JOURNAL)
            .replace(r#""version":"0.1.0""#, r#""version":"0.1.1""#),
    );
    assert_says(
        &project.refuse("tune problem.toml --out out"),
        &[
            "this has changed:",
            "tunelab's rules for measuring and checking;",
            "--restart",
        ],
    );
}
