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
    let project = Project::without_opencl();
    restore(&project, "folder-1-replayed", ".");
    let journal = project.read(JOURNAL);
    assert_says(
        &project.refuse("run experiment.toml --out out"),
        &["`auto`", "the revision (from 1 to 2)", "--redo"],
    );
    assert_eq!(project.read(JOURNAL), journal);
    assert_says(&project.succeed("report out --tables-only"), &["auto"]);
}

/// A live folder opens whole. Nothing but the rules for measuring keeps it from going on, so its other fingerprints hold.
#[track_caller]
fn assert_opens_and_is_refused(project: &Project, arguments: &str) {
    let journal = project.read(JOURNAL);
    assert_says(
        &project.refuse(&format!("tune {arguments} --out out")),
        &[
            "this has changed: tunelab's rules for measuring and checking;",
            "--restart",
        ],
    );
    assert_eq!(project.read(JOURNAL), journal);
    assert_eq!(
        project.rows("out").len(),
        of_kind(&records(&journal), "evaluated").len()
    );
    project.succeed("report out");
    project.succeed("export out --format recording");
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
fn a_tuning_of_a_command_opens() {
    let project = Project::without_opencl();
    restore(&project, "folder-1-command", ".");
    assert_opens_and_is_refused(&project, "problem.toml");
}

#[test]
fn a_tuning_of_a_kernel_opens() {
    assert_opens_and_is_refused(
        &on_this_device("folder-1-kernel"),
        "problem.toml --device 0",
    );
}

#[test]
fn a_tuning_of_a_t1_file_opens() {
    let arguments = "problem.json --device 0 --strategy random --launches 2";
    assert_opens_and_is_refused(&on_this_device("folder-1-t1"), arguments);
}

#[test]
fn a_front_over_every_kind_of_parameter_opens() {
    let project = Project::without_opencl();
    restore(&project, "folder-1-front", ".");
    assert_opens_and_is_refused(&project, "problem.toml --strategy random");
}
