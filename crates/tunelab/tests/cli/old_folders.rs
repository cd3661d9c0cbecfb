//! A result folder that a release wrote can be extended by this one, except across a strategy's revisions.
//!
//! `tests/stored/folder-1-*` hold input files, and in `out` the journal that 0.1.0 wrote for them with the arguments
//! below and a smaller budget. Only the names of the processor, the device and its driver were replaced.
//! `folder-1-front` is from the first release with fronts, ranges, permutations and conditional parameters.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::live::repository;
use crate::project::{Line, Project, assert_says};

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
    restore(&project, "folder-1-replayed", ".");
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
    let added = extend(&project, "run experiment.toml --redo auto");
    let runs = of_kind(&added, "replayed");
    let repeats = runs
        .iter()
        .filter(|run| run[0]["strategy"] != "auto")
        .map(|run| run[0]["repeat"].clone())
        .collect_vec();
    assert_eq!(repeats, vec![json!(1); 10]);
    assert_equals_a_fresh_run(&project, 11 * 2 * 5);
}

#[test]
fn a_replayed_experiment_takes_a_larger_budget() {
    let project = replayed_with("evaluations = 5", "evaluations = 9");
    extend(&project, "run experiment.toml --redo auto");
    assert_equals_a_fresh_run(&project, 11 * 9);
}

#[test]
fn a_folder_of_an_earlier_revision_is_reported_and_not_extended() {
    let more = "tune problem.toml --evaluations 9";
    for (stored, command) in [
        ("folder-1-replayed", "run experiment.toml"),
        ("folder-1-command", more),
    ] {
        let project = Project::without_opencl();
        restore(&project, stored, ".");
        let journal = project.read(JOURNAL);
        assert_says(
            &project.refuse(&format!("{command} --out out")),
            &["`auto`", "the revision (from 1 to 2)", "--redo"],
        );
        assert_eq!(project.read(JOURNAL), journal);
        assert_says(&project.succeed("report out --tables-only"), &["auto"]);
    }
}

/// Lets a tuning by the first `auto` go on, so that all else about its folder is put to the test.
fn as_todays_auto(project: &Project) {
    let mut records = records(&project.read(JOURNAL));
    let strategy = &mut records[1]["plan"]["strategies"][0];
    if strategy["name"] == "auto" {
        strategy["revision"] = json!(2);
    }
    project.write(JOURNAL, records.iter().join("\n") + "\n");
}

/// The rows of `out`, without the scores that a later, better result changes.
fn measured_rows(project: &Project) -> Vec<Line> {
    let mut rows = project.rows("out");
    for row in &mut rows {
        row.remove("optimum");
        row.remove("quality");
    }
    rows
}

/// Raises a tuning's budget by two evaluations, which must be all that is measured.
#[track_caller]
fn assert_goes_on(project: &Project, arguments: &str) {
    as_todays_auto(project);
    let old = measured_rows(project);
    let budget = old.len() + 2;
    let added = extend(
        project,
        &format!("tune {arguments} --in-flight 1 --evaluations {budget}"),
    );
    assert_eq!(of_kind(&added, "evaluated").len(), 2);
    let new = measured_rows(project);
    assert_eq!(new.len(), budget);
    assert_eq!(new[..old.len()], old);
    assert!(new.iter().map(|row| &row["configuration"]).all_unique());
    assert!(new.iter().all(|row| row["status"] == "ok"), "{new:?}");
}

/// The limit that a rule's text ends in, if it is one of the device's.
fn limit_of<'a>(rule: &str, limits: &'a Json) -> Option<&'a Json> {
    let (name, _) = rule.split_once(" limit (")?;
    match name {
        "the local memory" => Some(&limits["local_memory"]),
        "the work-group size" => Some(&limits["work_group_size"]),
        _ => {
            let dimension = name.strip_prefix("the work-group dimension ")?;
            Some(&limits["work_item_sizes"][dimension.parse::<usize>().ok()?])
        }
    }
}

/// An old tuning, as if it had run on this machine's first device.
fn on_this_device(stored: &str) -> Project {
    let project = Project::live();
    restore(&project, stored, ".");
    let device = &project.json("devices")[0];
    let mut records = records(&project.read(JOURNAL));
    let problem = &mut records[1]["plan"]["problems"][0];
    // Key by key, since the release knew none that were added later.
    for (key, value) in problem["provenance"]["device"].as_object_mut().unwrap() {
        *value = device["identity"][key].clone();
    }
    for rule in problem["rules"].as_array_mut().unwrap() {
        let text = rule.as_str().unwrap();
        if let Some(limit) = limit_of(text, &device["limits"]) {
            let (bounded, _) = text.rsplit_once('≤').unwrap();
            *rule = json!(format!("{bounded}≤ {limit})"));
        }
    }
    project.write(JOURNAL, records.iter().join("\n") + "\n");
    project
}

#[test]
fn a_tuning_of_a_command_goes_on() {
    let project = Project::without_opencl();
    restore(&project, "folder-1-command", ".");
    assert_goes_on(&project, "problem.toml");
}

#[test]
fn a_tuning_of_a_kernel_goes_on() {
    let project = on_this_device("folder-1-kernel");
    assert_goes_on(&project, "problem.toml --device 0");
}

#[test]
fn a_tuning_of_a_t1_file_goes_on() {
    let project = on_this_device("folder-1-t1");
    assert_goes_on(
        &project,
        "problem.json --device 0 --strategy random --launches 2",
    );
}

#[test]
fn a_front_over_every_kind_of_parameter_takes_a_larger_budget() {
    let project = Project::without_opencl();
    restore(&project, "folder-1-front", ".");
    let old = project.rows("out");
    let added = extend(
        &project,
        "tune problem.toml --strategy random --evaluations 9 --in-flight 1",
    );
    assert_eq!(of_kind(&added, "evaluated").len(), 3);
    assert!(of_kind(&added, "retold").is_empty());
    let configurations = |rows: &[Line]| {
        rows.iter()
            .map(|row| row["configuration"].clone())
            .collect_vec()
    };
    assert_eq!(
        configurations(&project.rows("out")[..6]),
        configurations(&old)
    );
}
