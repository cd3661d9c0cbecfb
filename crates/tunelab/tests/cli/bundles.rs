//! Packs studies, and runs them again in another folder.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::live::repository;
use crate::project::{Project, TWO_STRATEGIES, assert_says};
use crate::public_suites::with_catalogue;

const LEAVES_A_MARK: &str = "import pathlib
pathlib.Path(__file__).with_name('ran').touch()
";

fn bundled(strategies: &str) -> Project {
    let project = Project::new();
    project.record("data/bowl.csv", 1);
    project.write("paper/mine.py", LEAVES_A_MARK);
    project.write("paper/study.toml", format!("repeats = 5\nbudget.evaluations = 20\n[[problem]]\nreplay = '../data/bowl.csv'\n{strategies}"));
    project.call("run paper/study.toml --out out");
    project.succeed("bundle out --output study.tar.gz");
    project
}

fn receiver_of(sender: &Project) -> Project {
    let project = Project::new();
    project.write(
        "study.tar.gz",
        fs::read(sender.root.join("study.tar.gz")).unwrap(),
    );
    project
}

/// Unpacks the bundle, runs `change` in that folder, and packs it with these further arguments.
fn repack(project: &Project, change: &str, arguments: &str) {
    let script = format!(
        "rm -rf open; mkdir open; cd open; tar xf ../study.tar.gz; {change}; tar czf ../changed.tar.gz {arguments} *"
    );
    assert!(
        project
            .command("sh")
            .args(["-ec", &script])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_study_comes_out_the_same_elsewhere_and_a_changed_one_does_not() {
    let project = receiver_of(&bundled(TWO_STRATEGIES));
    assert_says(
        &project.succeed("reproduce study.tar.gz --out check"),
        &["ranking", "runs", "the same"],
    );
    assert_says(
        &project.refuse("reproduce study.tar.gz --out check"),
        &["not empty"],
    );

    repack(&project, "sed -i '1i seed = 5' study/paper/study.toml", "");
    let (status, verdicts, _) = project.call("reproduce changed.tar.gz");
    assert_eq!(status, 1);
    assert_says(&verdicts, &["in line 2"]);
}

#[test]
fn a_stored_bundle_opens() {
    let project = Project::new();
    project.write(
        "old.tar.gz",
        fs::read(repository().join("crates/tunelab/tests/stored/bundle-1.tar.gz")).unwrap(),
    );
    let (_, verdicts, message) = project.call("reproduce old.tar.gz --json");
    let verdicts: serde_json::Value = serde_json::from_str(&verdicts).expect(&message);
    let mut tables = verdicts["tables"].as_array().unwrap().iter();
    assert!(
        tables.any(|it| it["table"] == "runs" && it["difference"].is_null()),
        "{verdicts}"
    );
}

#[test]
fn changed_inputs_are_not_packed() {
    let project = bundled(TWO_STRATEGIES);
    project.record("data/bowl.csv", 2);
    assert_says(
        &project.refuse("bundle out -o other.tar.gz"),
        &["has changed"],
    );
    project.write(
        "paper/study.toml",
        project.read("paper/study.toml") + "# edited",
    );
    assert_says(
        &project.refuse("bundle out -o other.tar.gz"),
        &["--experiment"],
    );
}

#[test]
fn code_that_is_newer_than_the_results_is_pointed_out() {
    let project = bundled(&format!(
        "{TWO_STRATEGIES}[[strategy]]\nlabel = 'mine'\ncommand = ['python3', 'mine.py']\n"
    ));
    let warns = || {
        project
            .call("bundle out -o other.tar.gz")
            .2
            .contains("mine.py is newer than the results")
    };
    assert!(!warns());
    let script = fs::File::options()
        .write(true)
        .open(project.root.join("paper/mine.py"))
        .unwrap();
    script
        .set_modified(SystemTime::now() + Duration::from_secs(60))
        .unwrap();
    assert!(warns());
}

#[test]
fn code_runs_only_when_it_is_allowed() {
    let project = receiver_of(&bundled(&format!(
        "{TWO_STRATEGIES}[[strategy]]\nlabel = 'mine'\ncommand = ['python3', 'mine.py']\n"
    )));
    assert_says(
        &project.refuse("reproduce study.tar.gz --out check/here"),
        &["python3 mine.py", "--run-code"],
    );
    assert!(!project.root.join("check").exists());
    project.call("reproduce study.tar.gz --out check --run-code");
    assert!(project.root.join("check/study/paper/ran").exists());
}

#[test]
fn nothing_is_unpacked_outside_the_folder() {
    let project = receiver_of(&bundled(TWO_STRATEGIES));
    for (change, arguments, cause) in [
        (
            "touch escaped",
            "-P --transform s,^escaped,../escaped,",
            "no plain file",
        ),
        ("ln -s .. link", "", "no plain file"),
        ("ln bundle.json link", "", "no plain file"),
        (
            "sed -i 's,\"study/,\"../study/,' bundle.json",
            "",
            "not made by",
        ),
        ("cp -r results repeated", "", "not made by"),
        (
            "sed -i 's/\"version\": 1/\"version\": 99/' bundle.json",
            "",
            "version 99",
        ),
    ] {
        repack(&project, change, arguments);
        let entries = || fs::read_dir(&project.root).unwrap().count();
        let before = entries();
        assert_says(
            &project.refuse("reproduce changed.tar.gz --out new/check"),
            &["changed.tar.gz", cause],
        );
        assert_eq!(entries(), before);
    }
}

#[test]
fn public_recordings_travel_as_their_entries() {
    let mut project = with_catalogue();
    project.succeed("suite fetch mine --mirror mirror");
    project.succeed("run study.toml --out out");
    project.succeed("bundle out -o study.tar.gz");
    assert_says(
        &receiver_of(&project).refuse("reproduce study.tar.gz"),
        &["suite fetch mine"],
    );
    project
        .variables
        .retain(|(name, _)| *name != "TUNELAB_CATALOGUE");
    project.succeed("reproduce study.tar.gz");
}
