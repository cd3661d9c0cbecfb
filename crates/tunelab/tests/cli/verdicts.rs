//! A variant that is once caught wrong stays so.

use serde_json::json;

use crate::live::{cases, scripted, statuses};
use crate::project::{Project, assert_says, column};

/// A lower `X` is faster. Those below `racy` are wrong from their third launch on, unless the file `quiet` exists.
fn with_races(count: usize, racy: usize) -> Project {
    let script = format!(
        r#"echo >> "$1/launches.$0"; right=true
        test $0 -lt {racy} -a $(wc -l < "$1/launches.$0") -gt 2 -a ! -e "$1/quiet" && right=false
        echo "{{\"time\": $(($0 + 1)), \"correct\": $right}}""#
    );
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        scripted(count, &script, "reports = 'time'\nverifies = true"),
    );
    project
}

#[test]
fn a_finalist_that_is_caught_wrong_is_incorrect_everywhere_and_for_good() {
    let project = with_races(3, 1);
    let winner = |arguments: &str| project.json(arguments)["best"]["configuration"].clone();
    assert_eq!(
        winner("tune problem.toml --strategy exhaustive --out out"),
        json!({ "X": 1 })
    );
    project.write("quiet", "");
    assert_eq!(
        winner("tune problem.toml --strategy random --out out"),
        json!({ "X": 1 })
    );

    let rows = project
        .rows("out")
        .into_iter()
        .filter(|row| row["configuration"] == r#"{"X":0}"#);
    assert_eq!(
        column(&rows.collect::<Vec<_>>(), "status"),
        ["incorrect"; 2]
    );
    project.succeed("export out --format recording --output recording.json");
    assert_eq!(
        winner("tune recording.json --strategy exhaustive"),
        json!({ "X": 1 })
    );
    project.succeed("db add out --db db.jsonl --name host");
    assert_says(&project.read("db.jsonl"), &[r#"[[0],"incorrect"]"#]);
    assert_says(&project.read("out/report.html"), &["incorrect"]);
    assert_says(
        &project.refuse("tune problem.toml --out out --retry incorrect"),
        &["stays `incorrect`"],
    );
}

#[test]
fn when_every_finalist_is_wrong_the_next_best_compete() {
    let project = with_races(8, 6);
    project.write(
        "problem.toml",
        format!("[space]\ndefault.X = 7\n{}", project.read("problem.toml")),
    );
    let result = project.json("tune problem.toml --strategy exhaustive");
    assert_eq!(result["best"]["configuration"], json!({ "X": 6 }));
    assert_eq!(
        result["spent"]["statuses"],
        json!({ "ok": 2, "incorrect": 6 })
    );

    let (status, _, message) = with_races(2, 2).call("tune problem.toml");
    assert_eq!(status, 1);
    assert_says(&message, &["no variant of `problem` worked (2 incorrect)"]);
}

#[test]
fn a_command_that_says_it_is_wrong_is_incorrect_however_it_says_so_and_ends() {
    let confessions = [
        r#"echo '{"correct": false}'; exit 1"#,
        r#"echo '{"correct": false}'; kill -ABRT $$"#,
        r#"echo '{"correct":false,"error":NaN}'; echo done"#,
        r#"echo '{"correct": 0}'"#,
        r#"echo '{"correct": "false"}'"#,
        r#"echo "{'correct': False}""#,
    ];
    for confession in confessions {
        let project = Project::without_opencl();
        let script = format!(
            r#"if test $0 = 0; then {confession}; else echo '{{"correct": true, "incorrect": 0}}'; fi"#
        );
        project.write("problem.toml", scripted(2, &script, ""));
        assert_eq!(
            statuses(&project.outcomes()),
            "incorrect ok",
            "{confession}"
        );
    }
}

#[test]
fn one_run_that_catches_a_variant_overrules_the_others() {
    let project = with_races(2, 1);
    project.write(
        "all.toml",
        "repeats = 2\n[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'exhaustive'",
    );
    project.succeed("run all.toml --out out --jobs 1");
    assert_eq!(
        column(&project.rows("out"), "status"),
        ["incorrect", "ok", "incorrect", "ok"]
    );
}

#[test]
fn what_a_database_holds_to_be_incorrect_does_not_win_a_new_tuning() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(global float* y) { y[get_global_id(0)] = 0 * CASE; }",
    );
    project.write("problem.toml", cases(2, "", "[reference]\nexpected.y = 0"));
    project.succeed("tune problem.toml --db db.jsonl --out first");
    let held = project.read("db.jsonl");
    let row = held
        .lines()
        .find(|line| line.trim_start().starts_with("[[0],"))
        .unwrap();
    let time = row.split(',').nth(1).unwrap().trim_end_matches(']');
    project.write(
        "db.jsonl",
        held.replace(row, &row.replacen(time, "\"incorrect\"", 1)),
    );
    let result = project.json("tune problem.toml --db db.jsonl --out second");
    assert_eq!(
        result["spent"]["statuses"],
        json!({ "ok": 1, "incorrect": 1 })
    );
}
