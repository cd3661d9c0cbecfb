//! `tunelab report`, and the Parquet export.

use std::fs;

use itertools::Itertools;

use crate::project::{Project, TWO_STRATEGIES, assert_says, column};

fn finished_study() -> Project {
    let project = Project::new();
    project.record("a.csv", 1);
    project.record("b.csv", 2);
    let problems = "[[problem]]\nreplay = 'a.csv'\ntags = 'train'\nsynthetic = true\ncredit = 'The Hub, MIT'\n\
                    [[problem]]\nreplay = 'b.csv'\ntags = ['test', 'small']\n";
    let hot = "[[strategy]]\nuse = 'annealing'\nlabel = '=1+1'\n";
    project.write(
        "study.toml",
        format!("repeats = 6\nbudget.evaluations = 30\n{problems}{TWO_STRATEGIES}{hot}"),
    );
    project.succeed("run study.toml --out out");
    project
}

#[test]
fn a_report_has_every_format_and_what_repeats_it() {
    let project = finished_study();
    assert_says(
        &project.succeed("report out"),
        &["annealing", "Synthetic data", "The Hub, MIT"],
    );
    for name in [
        "tables/ranking.csv",
        "tables/pairwise.md",
        "tables/targets.tex",
        "figures/heat-map.svg",
        "figures/heat-map.pdf",
    ] {
        assert!(project.root.join("out").join(name).is_file(), "{name}");
    }
    let hashes = ["study.toml", "a.csv"]
        .map(|name| tunelab::records::hash_file(&project.root.join(name)).unwrap());
    assert_says(
        &project.read("out/report.html"),
        &[&hashes[0], &hashes[1], "The Hub, MIT"],
    );
    assert_says(
        &project.refuse("report nowhere"),
        &["nowhere/journal.jsonl"],
    );
}

#[test]
fn a_selection_is_scored_apart_from_the_rest() {
    let project = finished_study();
    let page = project.read("out/report.html");
    let ranking =
        project.succeed("report out --tag test --label random --label annealing --tables-only");
    assert!(
        ranking.contains("on 1 problem")
            && !ranking.contains("=1+1")
            && !ranking.contains("Synthetic")
    );
    let folder = fs::read_dir(project.root.join("out/selections"))
        .unwrap()
        .exactly_one()
        .ok()
        .unwrap()
        .unwrap();
    let scores = project.table(
        &format!("out/selections/{}", folder.file_name().display()),
        "scores",
    );
    assert_eq!(
        (column(&scores, "Problem"), page),
        (vec!["b", "b"], project.read("out/report.html"))
    );
    project.succeed("report out --tables-only");
    assert!(
        scores
            .iter()
            .all(|line| project.table("out", "scores").contains(line))
    );
    assert_says(
        &project.refuse("report out --tag tset"),
        &["no tag `tset`", "train, test, small"],
    );
}

#[test]
fn a_journal_that_was_cut_short_gives_a_report_of_what_is_missing() {
    let project = finished_study();
    let journal = project.read("out/journal.jsonl");
    project.write("out/journal.jsonl", &journal[..journal.len() - 20]);
    assert_says(
        &project.succeed("report out"),
        &["Unfinished, with 1 run missing"],
    );
    assert_says(
        &project.read("out/report.html"),
        &["Unfinished, with 1 run missing"],
    );
}

#[cfg(feature = "parquet")]
#[test]
fn another_reader_finds_the_rows_of_the_csv_in_the_parquet_file() {
    const READER: &str = "import json, sys, pyarrow.parquet as parquet
plan = json.loads(parquet.read_metadata(sys.argv[1]).metadata[b'tunelab.plan'])
print(json.dumps([plan['problems'][0]['provenance'], parquet.read_table(sys.argv[1]).to_pylist()]))";
    let python = || std::process::Command::new("python3");
    if !python()
        .args(["-c", "import pyarrow"])
        .output()
        .is_ok_and(|output| output.status.success())
    {
        return crate::project::skip_without("pyarrow for python3");
    }
    let project = finished_study();
    project.succeed("export out --format parquet --output all.parquet");
    project.succeed("report out");
    let expected = crate::project::lines(&project.succeed("export out"));
    for file in ["all.parquet", "out/evaluations.parquet"] {
        let output = python()
            .args(["-c", READER])
            .arg(project.root.join(file))
            .output()
            .unwrap();
        type Object = serde_json::Map<String, serde_json::Value>;
        let (origin, rows): (Object, Vec<Object>) = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (&origin["synthetic"], &origin["credit"]),
            (&true.into(), &"The Hub, MIT".into())
        );
        for (row, line) in rows.iter().zip_eq(&expected) {
            assert_eq!(row.len(), line.len());
            for (name, value) in row {
                let written = line[name].trim_start_matches('\'');
                let parsed = || serde_json::from_str(written).unwrap_or_default();
                assert_eq!(
                    *value,
                    if value.is_string() {
                        serde_json::json!(written)
                    } else {
                        parsed()
                    },
                    "{name}"
                );
            }
        }
    }
}
