//! `tunelab space --analyse`, the tidy tables, and what else a report says about its problems and runs.

use itertools::Itertools;
use serde_json::json;

use crate::comparison::{HEAD, PROBLEMS, assert_near, number, two_recordings};
use crate::live::scripted;
use crate::project::{Project, TWO_STRATEGIES, assert_says};

#[test]
fn a_space_is_analysed_alike_alone_and_in_a_report() {
    let project = two_recordings();
    // Two valleys, of which a descent from the failure finds the shallow one first.
    project.write(
        "tiny.csv",
        "x,y,z,time\n0,0,0,10\n0,1,0,30\n1,0,0,40\n1,1,0,10.4\n1,1,1,failed\n",
    );
    let tiny = &project.json("space tiny.csv --analyse")["analysis"]["recordings"][0];
    assert_eq!(
        (&tiny["failed"], &tiny["local_optima"]),
        (&json!(1), &json!(2))
    );
    assert_eq!(
        tiny["near_optimum"][0],
        json!({ "percent": 1, "share": 0.2, "descent": 0.6 })
    );
    assert_eq!(
        tiny["near_optimum"][1],
        json!({ "percent": 5, "share": 0.4, "descent": 1.0 })
    );

    assert_says(
        &project.succeed("space a.csv b.csv --analyse --out alone"),
        &["Local optima", "Correlation"],
    );
    project.write("study.toml", [HEAD, PROBLEMS, TWO_STRATEGIES].concat());
    project.succeed("run study.toml --out out");
    project.succeed("report out --tables-only");
    for table in [
        "space",
        "space-descents",
        "space-results",
        "space-importance",
        "space-transfer",
    ] {
        assert_eq!(
            project.table("alone", table),
            project.table("out", table),
            "{table}"
        );
    }
    assert!(number(&project.table("alone", "space-transfer")[0], "Correlation") > 0.8);
    for figure in ["distribution", "importance-a", "rankings-1", "winners-1"] {
        assert!(
            project
                .root
                .join(format!("alone/figures/space-{figure}.pdf"))
                .is_file(),
            "{figure}"
        );
    }
    assert_says(
        &project.succeed("space a.csv tiny.csv --analyse"),
        &["No two recordings have the same parameters"],
    );
    project.succeed("tune b.csv --strategy random --evaluations 20 --out few");
    project.succeed("export few --format recording --output few.json");
    assert_eq!(
        project.json("space a.csv few.json --analyse")["analysis"]["notes"],
        json!(["Includes partial data."])
    );
    assert_says(
        &project.refuse("space a.csv --analyse --out out"),
        &["holds results"],
    );
    project.write("problem.toml", scripted(2, "true", ""));
    assert_says(
        &project.refuse("space problem.toml --analyse"),
        &["no results to analyse"],
    );
}

#[test]
fn a_problem_that_separates_no_strategies_is_flagged() {
    let project = two_recordings();
    project.write(
        "flat.csv",
        format!("x,time\n{}", (0..50).map(|x| format!("{x},1.5\n")).join("")),
    );
    let strategies = "[[strategy]]\nuse = 'annealing'\n[[strategy]]\nuse = 'exhaustive'";
    project.write(
        "study.toml",
        format!("{HEAD}[[problem]]\nreplay = ['a.csv', 'flat.csv']\n{strategies}"),
    );
    assert_says(
        &project.succeed("run study.toml --out out"),
        &["No two strategies differ significantly on these problems: flat."],
    );
}

#[test]
fn the_qualities_of_evaluations_add_up_to_the_scores_of_runs() {
    let project = two_recordings();
    project.write("study.toml", [HEAD, PROBLEMS, TWO_STRATEGIES].concat());
    let ranking = project.json("run study.toml --out out");
    project.succeed("report out");
    let runs = project.table("out", "runs");
    let evaluations = project.rows("out");
    assert_eq!(runs.len(), 48);
    for run in &runs {
        let keys = ["problem", "strategy", "repeat"];
        let own = evaluations
            .iter()
            .filter(|row| keys.iter().all(|&key| row[key] == run[key]))
            .collect_vec();
        assert_near(
            number(run, "auc"),
            own.iter().map(|row| number(row, "quality") / 30.0).sum(),
        );
        assert_near(
            number(run, "final"),
            number(own[29], "optimum") / number(own[29], "best"),
        );
    }
    assert_near(
        ranking["ranking"][0]["auc"].as_f64().unwrap(),
        number(&project.table("out", "ranking")[0], "AUC"),
    );

    #[cfg(feature = "parquet")]
    {
        const READER: &str = "import json, sys, pyarrow.parquet as parquet
print(json.dumps(parquet.read_table(sys.argv[1]).to_pylist()))";
        let output = project
            .command("python3")
            .args(["-c", READER, "out/runs.parquet"])
            .output()
            .unwrap();
        let Ok(rows) = serde_json::from_slice::<Vec<serde_json::Map<_, _>>>(&output.stdout) else {
            return crate::project::skip_without("pyarrow for python3");
        };
        for (row, line) in rows.iter().zip_eq(&runs) {
            assert!(row["repeat"].is_u64() && row["auc"].is_f64() && row.len() == line.len());
            for (name, value) in row {
                let parsed = serde_json::from_str(&line[name]).unwrap_or(json!(null));
                assert!(*value == parsed || *value == line[name], "{name}: {value}");
            }
        }
    }
}

#[test]
fn own_time_is_the_processor_time_after_start_up() {
    const STRATEGY: &str = "import time
from tunelab_strategy import Run
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
run = Run()
work(run.options.get('start', 0))
while True:
    run.evaluate(run.sample())
    work(run.options.get('think', 0))
    time.sleep(run.options.get('sleep', 0))
";
    let project = two_recordings();
    project.write("own.py", STRATEGY);
    let strategy = |label| {
        format!(
            "[[strategy]]\ncommand = ['python3', 'own.py']\nlabel = '{label}'\noptions.{label} = 0.4\n"
        )
    };
    let strategies = ["start", "think", "sleep"].map(strategy).concat();
    project.write(
        "study.toml",
        format!("budget.evaluations = 2\n[[problem]]\nreplay = 'a.csv'\n{strategies}"),
    );
    project.succeed("run study.toml --out out");
    project.succeed("report out --tables-only");
    for run in project.table("out", "runs") {
        let seconds = number(&run, "strategy_s");
        assert_eq!(
            seconds > 0.3,
            run["strategy"] == "think",
            "{}: {seconds}",
            run["strategy"]
        );
    }
}

#[test]
fn a_deterministic_command_is_called_once_for_each_evaluation() {
    let project = Project::without_opencl();
    let script = r#"echo >> "$1/calls"; echo "{\"time\": $(($0 + 1))}""#;
    project.write(
        "problem.toml",
        scripted(3, script, "reports = 'time'\ndeterministic = true"),
    );
    let tuned = project.json("tune problem.toml --evaluations 3 --launches 1");
    assert_eq!(tuned["best"]["configuration"], json!({ "X": 0 }));
    assert_eq!(project.read("calls").lines().count(), 3);
    project.write("clocked.toml", scripted(3, "true", "deterministic = true"));
    assert_says(
        &project.refuse("tune clocked.toml"),
        &["clocked.toml", "`time` comes from the clock"],
    );
}
