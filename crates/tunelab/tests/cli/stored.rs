//! What any release has stored opens whole in this one.

use std::fs;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tunelab::records::journal::Record;

use crate::live::repository;
use crate::project::{Project, assert_says, lines};

fn stored(name: &str) -> String {
    fs::read_to_string(repository().join("crates/tunelab/tests/stored").join(name)).unwrap()
}

fn parsed(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

/// Whether `new` has all that `old` has. A later release may add keys.
fn keeps(new: &Json, old: &Json) -> bool {
    match (new, old) {
        (Json::Object(new), Json::Object(old)) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old))),
        (Json::Array(new), Json::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn journals_give_their_records_and_rows_and_a_report() {
    for name in ["journal-1-live", "journal-1-replayed", "journal-2-live"] {
        let journal = stored(&format!("{name}.jsonl"));
        for line in journal.lines().skip(1) {
            let record: Record = serde_json::from_str(line).unwrap();
            assert!(keeps(&json!(record), &parsed(line)), "{line}");
        }
        let project = Project::without_opencl();
        project.write("old/journal.jsonl", journal);
        assert!(
            keeps(
                &json!(project.rows("old")),
                &json!(lines(&stored(&format!("{name}.csv"))))
            ),
            "{name}"
        );
        project.succeed("report old");
        assert_says(&project.read("old/report.html"), &["saxpy", "AMD EPYC"]);
    }
}

#[test]
fn a_recording_gives_its_rows_and_replays() {
    let (project, recording) = (Project::without_opencl(), stored("recording-1.json"));
    project.write("old.json", &recording);
    let (new, old) = (
        parsed(&project.succeed("export old.json --format recording")),
        parsed(&recording),
    );
    for key in ["provenance", "objective", "parameter_names", "rows"] {
        assert!(keeps(&new[key], &old[key]), "{key}");
    }
    assert_eq!(
        project.json("tune old.json")["best"]["configuration"],
        json!({ "BS": 64, "WPT": 2 })
    );
}

#[test]
fn a_database_gives_its_rows_and_answers() {
    let (project, database) = (Project::without_opencl(), stored("database-1.jsonl"));
    project.write("old.jsonl", &database);
    let rows = |text: &str| {
        text.lines()
            .skip(1)
            .filter(|line| !line.is_empty())
            .map(parsed)
            .collect_vec()
    };
    let rewritten = project.succeed("db export --db old.jsonl --format database");
    assert!(
        keeps(&json!(rows(&rewritten)), &json!(rows(&database))),
        "{rewritten}"
    );
    for (question, answer) in [
        ("--kernel saxpy --size 4096", json!({ "BS": 64, "WPT": 2 })),
        (
            "--kernel Copy --name 'Radeon Pro'",
            json!({ "COPY_DIMX": 2, "COPY_VW": 1 }),
        ),
    ] {
        assert_eq!(
            project.json(&format!("db query --db old.jsonl {question}"))["configuration"],
            answer
        );
    }
}

#[test]
fn a_database_of_version_2_keeps_its_conditions() {
    let project = Project::without_opencl();
    let database = stored("database-2.jsonl");
    project.write("old.jsonl", &database);
    assert_eq!(
        project.succeed("db export --db old.jsonl --format database"),
        database
    );
    for (size, tile) in [(256, 128), (192, 64), (384, 128)] {
        let answer = project.json(&format!(
            "db query --db old.jsonl --kernel copy --size {size}"
        ));
        assert_eq!(answer["configuration"], json!({ "TILE": tile }));
    }
}

#[test]
fn files_with_confirmations_keep_them() {
    let project = Project::without_opencl();
    project.write("old/journal.jsonl", stored("journal-2-live.jsonl"));
    project.write("old.json", stored("recording-2.json"));
    project.write("old.jsonl", stored("database-3.jsonl"));
    project.succeed("db add old --db of-folder.jsonl");
    project.succeed("db add old.json --db of-recording.jsonl");
    for database in ["old", "of-folder", "of-recording"] {
        let answer = project.json(&format!(
            "db query --db {database}.jsonl --kernel saxpy --size 256"
        ));
        assert_eq!(answer["configuration"], json!({ "CASE": 1 }), "{database}");
    }
    assert_eq!(
        project.succeed("db export --db old.jsonl --format database"),
        stored("database-3.jsonl")
    );
    let replayed = project.json("tune old.json");
    assert_eq!(replayed["confirmed"], true);
    assert_eq!(replayed["spent"]["statuses"]["differs"], 1);
}

#[test]
fn a_file_from_a_later_release_is_refused_by_its_version() {
    let project = Project::without_opencl();
    for (source, file, command) in [
        ("journal-1-live.jsonl", "new/journal.jsonl", "export new"),
        ("recording-1.json", "new.json", "space new.json"),
        ("database-1.jsonl", "new.jsonl", "db list --db new.jsonl"),
    ] {
        let text = stored(source);
        let (head, rest) = text.split_once("version").unwrap();
        project.write(
            file,
            format!("{head}version{}", rest.replacen('1', "999", 1)),
        );
        assert_says(&project.refuse(command), &[file, "999"]);
    }
}
