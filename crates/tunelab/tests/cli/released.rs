//! The flags, file keys, options, columns and cargo features of the last release are all still there.
//!
//! `scripts/released_api.py` lists them in `tests/released`.

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::live::repository;
use crate::old_folders::restore;
use crate::project::Project;

fn promises(list: &str) -> Vec<String> {
    let path = repository()
        .join("crates/tunelab/tests/released")
        .join(list);
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(str::to_owned).collect()
}

#[track_caller]
fn assert_kept(list: &str, is_kept: impl Fn(&str) -> bool) {
    let mut lines = promises(list);
    assert!(!lines.is_empty(), "{list} is empty");
    lines.retain(|line| !is_kept(line));
    assert!(lines.is_empty(), "no longer true in {list}: {lines:#?}");
}

fn named<'a>(list: &'a Json, name: &str) -> Option<&'a Json> {
    list.as_array()?.iter().find(|entry| entry["name"] == name)
}

/// A line such as `export --format csv` or `tune --jobs|-j <VALUE>`, tried without running the command.
fn has_flag(project: &Project, line: &str) -> bool {
    let words = line.trim_end_matches(" <VALUE>");
    let takes_value = words != line;
    let (command, spellings) = words.rsplit_once(' ').unwrap_or(("", words));
    let mut complaints = Vec::new();
    for spelling in spellings.split('|') {
        if takes_value {
            let (_, _, complaint) = project.call(&format!("{command} {spelling}"));
            if !complaint.contains("a value is required") {
                return false;
            }
            complaints.push(complaint);
        } else {
            // A mistake before `--help` is still reported.
            let (status, _, _) = project.call(&format!("{command} {spelling} --help"));
            if status != 0 {
                return false;
            }
        }
    }
    // Each names the flag that was understood.
    complaints.iter().all_equal()
}

#[test]
fn every_command_has_its_flags_and_their_values() {
    let project = Project::without_opencl();
    assert_kept("flags.txt", |line| has_flag(&project, line));
}

/// A schema, and all those that it offers in its place or for the items of a list.
fn forms<'a>(root: &'a Json, schema: &'a Json) -> Vec<&'a Json> {
    let mut inner = Vec::new();
    if let Some(reference) = schema["$ref"].as_str() {
        inner.extend(root.pointer(reference.trim_start_matches('#')));
    }
    for choice in ["anyOf", "oneOf"] {
        inner.extend(schema[choice].as_array().into_iter().flatten());
    }
    inner.extend(schema.get("items"));
    let mut found = vec![schema];
    for schema in inner {
        found.extend(forms(root, schema));
    }
    found
}

fn offers(schema: &Json, word: &str) -> bool {
    let mut words = schema["enum"].as_array().into_iter().flatten();
    schema["const"] == word || words.any(|offered| offered == word)
}

/// A line such as `problem.reference.expected.*.raw` or `experiment.budget.community = seconds`.
fn has_key(schemas: &Json, line: &str) -> bool {
    let (path, word) = match line.split_once(" = ") {
        Some((path, word)) => (path, Some(word)),
        None => (line, None),
    };
    let (file, keys) = path.split_once('.').unwrap();
    let root = &schemas[file];
    let mut reached = forms(root, root);
    for key in keys.split('.') {
        let members = reached.into_iter().filter_map(|schema| match key {
            "*" => schema.get("additionalProperties"),
            _ => schema["properties"].get(key),
        });
        reached = members.flat_map(|member| forms(root, member)).collect();
    }
    match word {
        Some(word) => reached.iter().any(|schema| offers(schema, word)),
        None => !reached.is_empty(),
    }
}

#[test]
fn experiment_and_problem_files_have_their_keys() {
    let project = Project::without_opencl();
    let mut schemas = Json::Null;
    for file in ["experiment", "problem"] {
        let schema = project.succeed(&format!("schema {file}"));
        schemas[file] = serde_json::from_str(&schema).unwrap();
    }
    assert_kept("keys.txt", |line| has_key(&schemas, line));
}

#[test]
fn every_strategy_has_its_options() {
    let strategies = Project::without_opencl().json("strategies");
    assert_kept("options.txt", |line| {
        let mut words = line.split(' ');
        let Some(strategy) = named(&strategies, words.next().unwrap()) else {
            return false;
        };
        words.all(|option| named(&strategy["options"], option).is_some())
    });
}

fn headings(csv: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader
        .headers()
        .unwrap()
        .iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn exports_and_the_tables_of_reports_have_their_columns() {
    let project = Project::without_opencl();
    let lines = promises("columns.txt");
    let folders = lines.iter().map(|line| line.split_once('/').unwrap().0);
    for folder in folders.unique() {
        restore(&project, &format!("{folder}/out"), folder);
        project.succeed(&format!("report {folder}"));
        project.succeed(&format!("export {folder} --output {folder}/export.csv"));
    }
    assert_kept("columns.txt", |line| {
        let (file, released) = line.split_once(": ").unwrap();
        let present = headings(&project.read(file));
        headings(released).iter().all(|name| present.contains(name))
    });
}

#[test]
fn every_package_has_its_features() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(repository())
        .output()
        .unwrap();
    let workspace: Json = serde_json::from_slice(&output.stdout).unwrap();
    // A package, its feature, and perhaps another feature which that enables.
    assert_kept("features.txt", |line| {
        let mut words = line.split(' ');
        let Some(package) = named(&workspace["packages"], words.next().unwrap()) else {
            return false;
        };
        let Some(enabled) = package["features"][words.next().unwrap()].as_array() else {
            return false;
        };
        words.all(|other| enabled.iter().any(|feature| feature == other))
    });
}
