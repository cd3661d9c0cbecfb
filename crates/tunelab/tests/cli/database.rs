//! `tunelab db` on recordings.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::project::{Project, assert_says, column, lines};

const NVIDIA: &str = "--kernel bowl --precision 32 --type GPU --vendor NVIDIA";

pub(crate) fn query(project: &Project, arguments: &str) -> Json {
    serde_json::from_str(&project.succeed(&format!("db query --db db --json {arguments}"))).unwrap()
}

/// Two devices whose winners are slow on each other, and a third configuration that suits both.
fn two_devices() -> Project {
    let project = Project::new();
    project.write("a.csv", "x,y,time\n1,1,1\n2,2,4\n3,3,1.5\n4,4,1.1\n");
    project.write("b.csv", "x,y,time\n1,1,9\n2,2,2\n3,3,2.5\n4,4,failed\n");
    let needs = "--needs-work-group '32 * x' --needs-local-memory '1024 * y'";
    project.succeed(&format!(
        "db add a.csv --db db {NVIDIA} --architecture SM8.0 --name A {needs}"
    ));
    project.succeed(&format!(
        "db add b.csv --db db {NVIDIA} --architecture SM9.0 --name B {needs}"
    ));
    project
}

#[test]
fn a_query_names_its_layer_and_evidence_and_keeps_limits() {
    let project = two_devices();
    for (flags, matched, x) in [
        ("--name ' a '", "device", 1),
        ("--architecture SM9.0 --name C", "architecture", 2),
        ("--architecture SM7.0", "vendor", 3),
        ("--work-group-size 64", "vendor", 2),
        ("--local-memory 1024", "vendor", 1),
    ] {
        let answer = query(&project, &format!("{NVIDIA} {flags}"));
        assert_eq!(
            (&answer["matched"], &answer["configuration"]),
            (&json!(matched), &json!({ "x": x, "y": x }))
        );
    }
    let text = project.succeed("db query --db db --kernel bowl --vendor AMD");
    assert_says(
        &text,
        &[
            "x=3 y=3",
            "global",
            "coverage 100% of 2 devices, worst slowdown 1.50×",
        ],
    );
}

#[test]
fn a_miss_lists_what_there_is_and_a_bad_file_is_named() {
    let project = two_devices();
    for command in [
        "query --kernel gemm",
        "query --kernel bowl --local-memory 1",
        "remove --name C",
        "export --kernel gemm",
    ] {
        let (status, out, err) = project.call(&format!("db {command} --db db"));
        assert_eq!((status, out.as_str()), (1, ""));
        assert_says(
            &err,
            &["`bowl` (precision 32)", "A (NVIDIA GPU SM8.0): 4 measured"],
        );
    }
    let before = project.read("db");
    project.write(
        "bad.hpp",
        "const DatabaseEntry E = {\n\"k\", Precision::kSingle,\n{\"A\"}, { 7 } };",
    );
    for (command, phrase) in [
        (
            "import a.csv bad.hpp --kernel bowl --name C",
            "bad.hpp: line 3: expected type",
        ),
        ("add a.csv --name C", "give --kernel"),
        ("add a.csv --kernel bowl", "give --name"),
        (
            "add a.csv --kernel bowl --name C --needs-work-group z",
            "`z`",
        ),
        ("add db", "db merge"),
        (
            "merge a.csv",
            "a.csv: line 1: this is not a tunelab database",
        ),
    ] {
        assert_says(&project.refuse(&format!("db {command} --db db")), &[phrase]);
    }
    assert_eq!(project.read("db"), before);
    assert_says(
        &project.refuse("db query --db none --kernel bowl"),
        &["none: cannot be read"],
    );
}

#[test]
fn contributions_are_compared_merged_and_removed() {
    let project = two_devices();
    project.write("before", project.read("db"));
    project.succeed(&format!("db add a.csv --db theirs {NVIDIA} --name C"));
    let merged = project.succeed("db merge theirs --db db");
    assert_says(&merged, &["+ results of C (NVIDIA GPU): 4 added"]);
    assert_eq!(project.succeed("db diff before db"), merged);
    assert_eq!(project.succeed("db merge theirs before --db db"), "");
    project.succeed("db remove --db db --name C");
    assert_eq!(project.read("db"), project.read("before"));
}

#[test]
fn a_replayed_folder_adds_only_what_its_runs_evaluated() {
    let project = Project::new();
    project.record("bowl.csv", 1);
    let tuned: Json =
        serde_json::from_str(&project.succeed("tune bowl.csv --evaluations 30 --out out --json"))
            .unwrap();
    assert_says(
        &project.succeed("db add out --db db --kernel bowl --name A"),
        &["30 added"],
    );
    assert_eq!(
        query(&project, "--kernel bowl")["configuration"],
        tuned["best"]["configuration"]
    );
}

#[test]
fn a_writer_that_dies_midway_leaves_the_old_file_and_no_obstacle() {
    let project = two_devices();
    project.record("large.csv", 1);
    let (before, add) = (
        project.read("db"),
        format!("db add large.csv --db db {NVIDIA} --name C"),
    );
    // The system kills a process whose file passes this size.
    let script = format!("ulimit -c 0; ulimit -f 4; exec \"$0\" {add}");
    let killed = project
        .command("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_tunelab")])
        .output()
        .unwrap();
    assert_eq!((killed.status.code(), project.read("db")), (None, before));
    assert_says(&project.succeed(&add), &["400 added"]);
}

#[test]
fn simultaneous_writers_lose_nothing() {
    let project = Project::new();
    project.record("bowl.csv", 1);
    std::thread::scope(|scope| {
        for number in 0..8 {
            let project = &project;
            scope.spawn(move || {
                project.succeed(&format!(
                    "db add bowl.csv --db db --kernel bowl --name {number}"
                ))
            });
        }
    });
    assert_eq!(
        project
            .succeed("db list --db db")
            .matches("400 measured")
            .count(),
        8
    );
}

#[test]
fn a_warm_start_measures_defaults_then_winners_and_learns_from_the_rest() {
    let evaluated = |project: &Project, flags: &str| {
        project.succeed(&format!("tune bowl.json --out out --restart {flags}"));
        lines(&project.succeed("export out"))
    };
    let project = two_devices();
    project.record("bowl.csv", 1);
    let mut recording: Json =
        serde_json::from_str(&project.succeed("export bowl.csv --format recording")).unwrap();
    recording["provenance"]["kernel"] = json!("bowl");
    project.write("bowl.json", recording.to_string());
    let before = project.read("db");
    let rows = evaluated(&project, "--db db --strategy random --evaluations 6");
    assert_eq!(
        column(&rows, "configuration")[..3],
        [3, 1, 2].map(|x| json!({ "x": x, "y": x }).to_string())
    );
    assert_eq!((rows.len(), project.read("db")), (6, before));

    project.record("other.csv", 2);
    project.succeed("db add other.csv --db informed --kernel bowl --name other");
    let [cold, warm] = ["", "--db informed"].map(|flags| {
        let rows = evaluated(&project, &format!("--evaluations 8 {flags}"));
        let times = column(&rows, "objective")[1..]
            .iter()
            .filter_map(|time| time.parse::<f64>().ok())
            .collect_vec();
        times.iter().sum::<f64>() / times.len() as f64
    });
    assert!(warm < 0.8 * cold, "{warm} and {cold}");
}
