//! Runs that are broken off, extended or changed.

use std::fs;

use itertools::Itertools;
use tunelab::records::journal::{Journal, Results};

use crate::experiments::study;
use crate::live::{scripted, wait_until};
use crate::project::{Project, TWO_STRATEGIES, assert_says, column};

#[test]
fn a_replay_that_is_killed_again_and_again_ends_like_an_unbroken_one() {
    let project = study(
        "repeats = 40\nbudget.evaluations = 40",
        &format!("{TWO_STRATEGIES}[[strategy]]\nuse = 'bayesian'"),
    );
    project.succeed("run study.toml --out whole");
    for runs in [0, 1, 30, 85, 100] {
        let mut run = project.start("run study.toml --out out");
        wait_until(|| project.journalled("{\"replayed") >= runs);
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    project.succeed("run study.toml --out out");
    assert_eq!(
        project.succeed("export out"),
        project.succeed("export whole")
    );
}

/// A live problem that notes each launch in the file `launches`, and hangs in X = 6 while the file `hang` exists.
fn counted() -> Project {
    let project = Project::without_opencl();
    let script = r#"test $0 = 6 -a -e "$1/hang" && sleep 1000; echo $0 >> "$1/launches"; echo "{\"time\": $(($0 + 1))}""#;
    project.write(
        "problem.toml",
        scripted(
            12,
            script,
            "reports = ['time']\ndeterministic = true\ntimeout_s = 1000",
        ),
    );
    project.write(
        "all.toml",
        "[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'exhaustive'",
    );
    project
}

#[test]
fn no_finished_live_evaluation_is_repeated() {
    let project = counted();
    project.write("hang", "");
    let mut run = project.start("run all.toml --out out");
    wait_until(|| project.journalled("evaluated") >= 3);
    assert_says(
        &project.call("run all.toml --out out").2,
        &["another tunelab process is writing"],
    );
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until(|| project.processes() == 0);
    let finished = project.rows("out").len();
    fs::remove_file(project.root.join("hang")).unwrap();
    project.write("launches", "");
    project.succeed("run all.toml --out out");
    assert_eq!(
        project.read("launches").lines().unique().count(),
        12 - finished
    );
    assert_eq!(
        column(&project.rows("out"), "configuration")
            .iter()
            .unique()
            .count(),
        12
    );
}

#[test]
fn a_live_search_goes_on_under_a_larger_budget() {
    let project = counted();
    for budget in [3, 8, 8, 10] {
        project.write(
            "all.toml",
            format!("budget.evaluations = {budget}\n[[problem]]\nfile = 'problem.toml'\n{TWO_STRATEGIES}"),
        );
        project.succeed("run all.toml --out out");

        assert_eq!(
            (
                project.rows("out").len(),
                project.read("launches").lines().count()
            ),
            (2 * budget, 2 * budget)
        );
    }
}

#[test]
fn a_journal_cut_at_any_byte_gives_all_its_complete_records() {
    let project = counted();
    project.succeed("run all.toml --out out --set X=[0,1,2]");
    let (whole, folder) = (project.read("out/journal.jsonl"), project.root.join("cut"));
    for length in 0..=whole.len() {
        project.write("cut/journal.jsonl", &whole.as_bytes()[..length]);
        let mut end = 0;
        let complete = whole.split_inclusive('\n').filter(|line| {
            end += line.len();
            end - 1 <= length && line.starts_with("{\"evaluated")
        });
        let rows = |results: &Results| {
            results
                .problems()
                .map(|problem| problem.rows.len())
                .sum::<usize>()
        };
        let complete = complete.count();
        assert_eq!(
            rows(&Results::read(&folder).unwrap()),
            complete,
            "at byte {length}"
        );
        drop(Journal::open(&folder));
        assert_eq!(
            rows(&Results::read(&folder).unwrap()),
            complete,
            "reopened at byte {length}"
        );
    }
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let project = study("repeats = 100\nbudget.evaluations = 100", TWO_STRATEGIES);
    project.succeed("run study.toml --out whole");
    // A limit on the size of files fails a write part of the way through, as a full disk does.
    let limited = [
        "-c",
        "trap '' XFSZ; ulimit -f 300; exec \"$0\" run study.toml --out out",
        env!("CARGO_BIN_EXE_tunelab"),
    ];
    let output = project.command("sh").args(limited).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        &["journal.jsonl: cannot be written"],
    );
    assert!(!project.rows("out").is_empty());
    project.succeed("run study.toml --out out");
    assert_eq!(
        project.succeed("export out"),
        project.succeed("export whole")
    );
}

#[test]
fn a_finished_folder_is_extended_to_what_a_fresh_one_would_hold() {
    let project = study(
        "repeats = 2\nbudget.evaluations = 10",
        "[[strategy]]\nuse = 'annealing'\n",
    );
    project.succeed("run study.toml --out out");
    let changes = [
        ("repeats = 2", "repeats = 3"),
        ("[[strategy]]", "[[strategy]]\nuse = 'random'\n[[strategy]]"),
        ("= 10", "= 25"),
    ];
    for ((old, new), runs) in changes.into_iter().zip([3, 6, 12]) {
        project.write("study.toml", project.read("study.toml").replace(old, new));
        project.succeed("run study.toml --out out");
        project.succeed("run study.toml --out fresh --restart");
        assert_eq!(
            (project.journalled("{\"replayed"), project.rows("out")),
            (runs, project.rows("fresh"))
        );
    }
    project.record("bowl.csv", 2);
    assert_says(
        &project.refuse("run study.toml --out out"),
        &["the recording"],
    );
}

#[test]
fn a_changed_strategy_is_never_reused_silently() {
    let project = study("repeats = 2\nbudget.evaluations = 20", TWO_STRATEGIES);
    project.succeed("run study.toml --out out");
    let journal = project.read("out/journal.jsonl");
    for (old, new, name) in [
        ("\"revision\":", "\"revision\":9", "the revision"),
        ("\"build\":\"", "\"build\":\"old", "the build"),
    ] {
        project.write("out/journal.jsonl", journal.replace(old, new));
        assert_says(
            &project.refuse("run study.toml --out out"),
            &[name, "--redo"],
        );
    }
    project.write("out/journal.jsonl", journal);
    project.write(
        "study.toml",
        project.read("study.toml") + "options.start_temperature = 7.0",
    );
    assert_says(
        &project.refuse("run study.toml --out out"),
        &["option `start_temperature`", "--redo"],
    );
    project.succeed("run study.toml --out out --redo annealing");
    project.succeed("run study.toml --out fresh");
    assert_eq!(
        (project.journalled("{\"replayed"), project.rows("out")),
        (6, project.rows("fresh"))
    );
}
