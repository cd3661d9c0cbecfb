//! `--shard` and `merge`.

use crate::project::{Project, TWO_STRATEGIES, assert_says, lines};

/// Two recordings, two strategies and five repeats.
pub(crate) fn study(project: &Project) {
    project.record("a.csv", 1);
    project.record("b.csv", 2);
    let study = format!(
        "seed = 4\nrepeats = 5\nbudget.evaluations = 12\n[[problem]]\nreplay = '*.csv'\n{TWO_STRATEGIES}"
    );
    project.write("study.toml", study);
}

/// A live problem whose time is its parameter. Each launch first runs a line of shell.
pub(crate) fn live_problem(project: &Project, first: &str) {
    project.write(
        "launch.sh",
        format!("cd \"$1\"\n{first}\necho \"{{\\\"time\\\": $2}}\"\n"),
    );
    let problem = "space.parameters.x = [1, 2, 3, 4, 5]\n[timing]\nlaunches = 1\n[command]\nreports = 'time'\n\
                   timeout_s = 600\nrun = ['sh', '{problem_folder}/launch.sh', '{problem_folder}', '{x}']";
    project.write("live.toml", problem);
}

fn run_shards(project: &Project, count: usize) -> String {
    let run = |index| {
        project.succeed(&format!(
            "run study.toml --shard {index}/{count} --out part-{index}-{count}"
        ));
        format!("part-{index}-{count} ")
    };
    (0..count).map(run).collect()
}

#[test]
fn merged_shards_give_the_rows_and_ranking_of_one_machine() {
    let project = Project::new();
    study(&project);
    let ranking = project.succeed("run study.toml --out whole");
    for count in [1, 3, 23] {
        let shards = run_shards(&project, count);
        assert_eq!(
            project.succeed(&format!("merge {shards} --out merged-{count}")),
            ranking
        );
        assert_eq!(
            project.succeed(&format!("export merged-{count}")),
            project.succeed("export whole")
        );
    }
}

#[test]
fn live_shards_merge_although_their_commands_and_cores_differ() {
    let project = Project::new();
    live_problem(&project, "");
    project.write(
        "study.toml",
        "repeats = 2\n[[problem]]\nfile = 'live.toml'\n[[strategy]]\nuse = 'exhaustive'",
    );
    project.succeed("run study.toml --shard 0/2 --out one --jobs 1");
    project.succeed("run study.toml --shard 1/2 --out two --jobs 2");
    project.succeed("merge one two --out out");
    assert_eq!(lines(&project.succeed("export out")).len(), 10);
    assert_says(
        &project.read("out/report.html"),
        &["different numbers of evaluations in flight"],
    );
}

#[test]
fn faulty_shards_are_named_and_nothing_is_overwritten() {
    let project = Project::new();
    study(&project);
    let shards = run_shards(&project, 3);
    let refusal = |shards: &str| project.refuse(&format!("merge {shards} --out out"));
    assert_says(
        &refusal("part-0-3 part-0-3 part-2-3"),
        &["repeated: shard 0/3", "missing: shard 1/3"],
    );
    project.write(
        "damaged/journal.jsonl",
        project
            .read("part-1-3/journal.jsonl")
            .replace("\"table\"", "table"),
    );
    assert_says(
        &refusal("part-0-3 damaged part-2-3"),
        &["damaged/journal.jsonl:3"],
    );
    project.record("b.csv", 3);
    project.succeed("run study.toml --shard 1/3 --out foreign");
    assert_says(
        &refusal("part-0-3 foreign part-2-3"),
        &["foreign differs from part-0-3", "`b`", "recording"],
    );

    project.succeed(&format!("merge {shards} --out out"));
    let merged = project.read("out/journal.jsonl");
    assert_says(&refusal(&shards), &["out already holds results"]);
    assert_eq!(project.read("out/journal.jsonl"), merged);
}

#[test]
fn shards_of_another_executable_are_never_pooled_silently() {
    let project = Project::new();
    study(&project);
    let shards = run_shards(&project, 2);
    let own = tunelab::records::journal::Results::read(&project.root.join("part-0-2"))
        .unwrap()
        .plan()
        .build
        .clone();
    assert!(!own.is_empty());
    let journal = project.read("part-1-2/journal.jsonl");
    project.write(
        "part-1-2/journal.jsonl",
        journal.replacen(&own, "another", 1),
    );
    let (status, _, warning) = project.call(&format!("merge {shards} --out out"));
    assert_eq!(status, 0);
    for text in [warning, project.read("out/report.html")] {
        assert_says(&text, &["shards ran with different executables"]);
    }
}
