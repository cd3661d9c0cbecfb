//! Replayed experiments, and the shipped ones.

use std::io::Read;

use itertools::Itertools;

use crate::live::shipped;
use crate::project::{Line, Project, TWO_STRATEGIES, assert_says, column};

/// A project with `study.toml`, which has these keys and strategies, on one recording.
pub(crate) fn study(keys: &str, strategies: &str) -> Project {
    let project = Project::without_opencl();
    project.record("bowl.csv", 1);
    project.write(
        "study.toml",
        format!("{keys}\n[[problem]]\nreplay = 'bowl.csv'\n{strategies}"),
    );
    project
}

fn rows_of_run(keys: &str) -> Vec<Line> {
    let project = study(keys, "[[strategy]]\nuse = 'random'");
    project.succeed("run study.toml");
    project.rows("results/study")
}

fn numbers(rows: &[Line], heading: &str) -> Vec<f64> {
    column(rows, heading)
        .iter()
        .filter_map(|cell| cell.parse().ok())
        .collect()
}

#[test]
fn evaluations_in_flight_overtake_each_other_only_under_a_budget_in_seconds() {
    let [alone, counted, timed] = [
        "in_flight = 1",
        "in_flight = 8",
        "in_flight = 8\nbudget.seconds = 1000",
    ]
    .map(|keys| rows_of_run(&format!("budget.evaluations = 60\n{keys}")));
    assert_eq!(
        column(&counted, "configuration"),
        column(&alone, "configuration")
    );
    assert_ne!(
        column(&timed, "configuration"),
        column(&alone, "configuration")
    );
    for rows in [counted, timed] {
        let seconds = numbers(&rows, "elapsed_s");
        assert!(seconds.is_sorted() && 5.0 * seconds[59] < numbers(&alone, "elapsed_s")[59]);
    }
}

#[test]
fn threads_and_other_strategies_change_no_row() {
    let strategies =
        format!("{TWO_STRATEGIES}[[strategy]]\nuse = 'bayesian'\n[[strategy]]\nuse = 'pruning'\n");
    let project = study(
        "seed = 5\nrepeats = 4\nin_flight = 3\nbudget.evaluations = 30",
        &strategies,
    );
    project.succeed("run study.toml --jobs 1 --out one");
    project.succeed("run study.toml --jobs 8 --out eight");
    assert_eq!(
        project.succeed("export one"),
        project.succeed("export eight")
    );
    project.write(
        "study.toml",
        project.read("study.toml").replacen(
            "[[strategy]]",
            "[[strategy]]\nuse = 'genetic'\n[[strategy]]",
            1,
        ),
    );
    project.succeed("run study.toml --out more");
    let others = project
        .rows("more")
        .into_iter()
        .filter(|row| row["strategy"] != "genetic")
        .collect_vec();
    assert_eq!((others.len(), others), (4 * 4 * 30, project.rows("one")));
}

#[test]
fn each_kind_of_budget_ends_a_run() {
    assert_eq!(rows_of_run("budget.evaluations = 7").len(), 7);
    assert_eq!(rows_of_run("budget.fraction = 0.07").len(), 28);
    assert_eq!(
        column(&rows_of_run("budget.evaluations = 999"), "configuration")
            .iter()
            .unique()
            .count(),
        400
    );
    let clock = numbers(&rows_of_run("budget.seconds = 20"), "elapsed_s");
    assert!(
        matches!(clock[..], [.., before, last] if before < 20.0 && last >= 20.0),
        "{clock:?}"
    );
    let best = numbers(&rows_of_run("budget.target = 1.2"), "best");
    assert!(
        matches!(best[..], [.., before, last] if before > 1.2 && last <= 1.2),
        "{best:?}"
    );
}

#[test]
fn a_metric_can_be_maximised_and_time_is_still_exported() {
    let rows = rows_of_run("objective.maximise = 'GFLOP/s'\nbudget.evaluations = 50");
    assert_eq!(column(&rows, "objective"), column(&rows, "GFLOP/s"));
    assert_eq!(
        numbers(&rows, "best").last().copied(),
        numbers(&rows, "objective").into_iter().reduce(f64::max)
    );
    assert_eq!(
        numbers(&rows, "time").len(),
        numbers(&rows, "objective").len()
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = study("repeats = 20", TWO_STRATEGIES);
    project.succeed("run study.toml --out out");
    let mut export = project.start("export out");
    export
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = export.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
fn the_quickstart_needs_no_opencl() {
    let project = Project::without_opencl();
    let ranking = project.succeed(&format!("run {}", shipped("experiments/quickstart.toml")));
    assert_says(
        &ranking,
        &[
            "random",
            "evolution",
            "annealing",
            "bayesian",
            "auto",
            " wins ",
        ],
    );
    assert_says(
        &project.read("results/quickstart/report.html"),
        &["<svg", "H200"],
    );
}

#[test]
fn the_same_comparison_runs_live() {
    let project = Project::live();
    let small = "--set M=64 --set N=64 --set K=16 --set WG_X=32 --set WG_Y=32 --set WG_BW=8 --set WI_X=4 --set WI_BW=1";
    let printed = project.succeed(&format!(
        "run {} {small} --out out",
        shipped("experiments/live.toml")
    ));
    assert_says(
        &printed,
        &["outputs verified", "compile", "waiting", "pruning"],
    );
    let header = project.succeed("export out --format header");
    for text in [printed, header] {
        assert!(!text.contains("unconfirmed"), "{text}");
    }
    let rows = project.rows("out");
    assert_eq!(column(&rows, "strategy").iter().unique().count(), 5);
    assert!(column(&rows, "status").iter().all(|status| *status == "ok"));
}

#[test]
fn every_shipped_recording_is_whole_and_says_where_it_comes_from() {
    let project = Project::without_opencl();
    for name in ["sgemm", "gemm-direct", "maxpy", "membench"] {
        let space = project.json(&format!(
            "space {}",
            shipped(&format!("experiments/recordings/{name}-h100.json.gz"))
        ));
        let origin = &space["provenance"];
        assert!(
            space["valid"].as_u64().unwrap() >= 1000 && origin["partial"].is_null(),
            "{name}"
        );
        assert!(
            [
                &origin["device"]["name"],
                &origin["device"]["driver"],
                &origin["command"]
            ]
            .iter()
            .all(|text| text.as_str().is_some_and(|text| !text.is_empty()))
        );
    }
}
