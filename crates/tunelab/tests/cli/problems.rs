//! Globs, tags, and the objectives and budgets of single problems.

use itertools::Itertools;

use crate::project::{Project, TWO_STRATEGIES, assert_says, column, lines};

#[test]
fn a_glob_gives_each_recording_a_name_of_its_own() {
    let project = Project::new();
    for (name, seed) in [
        "data/fft/a100.csv",
        "data/gemm/a100.csv",
        "data/gemm/h100.csv",
    ]
    .into_iter()
    .zip(0..)
    {
        project.record(name, seed);
    }
    let study = |pattern: &str| {
        project.write(
            "study.toml",
            format!("budget.evaluations = 3\n[[problem]]\nreplay = '{pattern}'\n{TWO_STRATEGIES}"),
        );
    };
    for (pattern, names) in [
        ("data/**/*.csv", &["fft/a100", "gemm/a100", "gemm/h100"][..]),
        ("data/gemm/*", &["a100", "h100"]),
    ] {
        study(pattern);
        project.succeed("run study.toml --restart");
        let rows = lines(&project.succeed("export results/study"));
        assert_eq!(
            column(&rows, "problem").into_iter().dedup().collect_vec(),
            names
        );
    }
    study("data/*.json");
    assert_says(
        &project.refuse("run study.toml"),
        &["study.toml:3", "no file matches `data/*.json`"],
    );
}

#[test]
fn each_problem_has_its_own_objective_and_budget() {
    let project = Project::new();
    project.record("a.csv", 1);
    let problems = [
        "name = 'plain'",
        "name = 'share'\nbudget.fraction = 0.07\nobjective.maximise = 'GFLOP/s'",
        "name = 'timed'\nbudget.seconds = 15",
    ];
    let problems = problems
        .map(|keys| format!("[[problem]]\nreplay = 'a.csv'\n{keys}\n"))
        .concat();
    project.write(
        "study.toml",
        format!("budget.evaluations = 5\n{problems}[[strategy]]\nuse = 'random'"),
    );
    project.succeed("run study.toml --out out");
    let rows = lines(&project.succeed("export out"))
        .into_iter()
        .into_group_map_by(|row| row["problem"].clone());
    let numbers = |problem: &str, heading| {
        column(&rows[problem], heading)
            .iter()
            .filter_map(|text| text.parse::<f64>().ok())
            .collect_vec()
    };
    assert_eq!((rows["plain"].len(), rows["share"].len()), (5, 28));
    assert_eq!(numbers("share", "objective"), numbers("share", "GFLOP/s"));
    assert!(
        numbers("share", "best").is_sorted() && numbers("plain", "best").iter().rev().is_sorted()
    );
    assert!(
        matches!(numbers("timed", "elapsed_s")[..], [.., before, last] if before < 15.0 && last >= 15.0)
    );
}

#[test]
fn the_community_budget_follows_its_rule() {
    let project = Project::new();
    // Random search needs 25 draws to come within 5% of the way from the optimum to the median.
    project.write(
        "a.csv",
        format!(
            "x,time,compile_time\n{}",
            (1..=100)
                .map(|x| format!("{x},{x},{}\n", 2000 - x))
                .join("")
        ),
    );
    for (unit, budget) in [("evaluations", "28 evaluations"), ("seconds", "55 s")] {
        let study = format!(
            "repeats = 5\nbudget.community = '{unit}'\n[[problem]]\nreplay = 'a.csv'\n{TWO_STRATEGIES}"
        );
        project.write("study.toml", study);
        project.succeed(&format!("run study.toml --out {unit}"));
        project.succeed(&format!("report {unit} --tables-only"));
        assert_eq!(project.table(unit, "problems")[0]["Budget"], budget);
        let scores = project.table(unit, "community");
        project.succeed(&format!("report {unit} --tables-only"));
        assert_eq!(
            (scores.len(), &scores),
            (2, &project.table(unit, "community")),
            "the score is seeded"
        );
    }
}

#[test]
fn the_community_budget_in_seconds_needs_recorded_costs() {
    let project = Project::new();
    project.write(
        "a.csv",
        format!(
            "x,score\n{}",
            (1..=100).map(|x| format!("{x},{x}\n")).join("")
        ),
    );
    project.write(
        "study.toml",
        format!("budget.community = 'seconds'\nobjective.maximise = 'score'\n[[problem]]\nreplay = 'a.csv'\n{TWO_STRATEGIES}"),
    );
    assert_says(
        &project.refuse("run study.toml"),
        &["study.toml:1", "has no costs"],
    );
}

#[test]
fn the_community_suite_runs_once_its_data_is_in_place() {
    let project = Project::new();
    let suite = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../experiments/community.toml"
    ))
    .unwrap();
    project.write(
        "community.toml",
        suite.replace("repeats = 25", "repeats = 2"),
    );
    assert_says(
        &project.refuse("run community.toml"),
        &["community.toml:", "benchmark_hub"],
    );
    let paths = suite
        .split('"')
        .filter(|text| text.ends_with("_T4.json.gz"));
    for (path, seed) in paths.zip(1..) {
        project.record("a.csv", seed);
        project.succeed("export a.csv --format t4 --output a.json.gz");
        project.write(path, std::fs::read(project.root.join("a.json.gz")).unwrap());
    }
    assert_says(
        &project.succeed("run community.toml --out out"),
        &["on 12 problems", "FAIR Benchmark Hub"],
    );
    assert_says(
        &project.read("out/report.html"),
        &[
            "autotuning_methodology 1.1.0 on 12 problems",
            "maximise GFLOP/s",
        ],
    );
}
