//! Reports on several folders, and on fewer evaluations than the runs had.

use itertools::Itertools;

use crate::comparison::{HEAD, PROBLEMS, two_recordings};
use crate::project::{Project, TWO_STRATEGIES, assert_says, column};

const MINE: &str = "[[strategy]]\nuse = 'genetic'\nlabel = 'mine'\nseed_group = 'random'\n";

fn run(project: &Project, name: &str, text: &str) {
    project.write(&format!("{name}.toml"), text);
    project.succeed(&format!("run {name}.toml --out {name}"));
}

#[test]
fn a_join_is_the_experiment_with_all_strategies() {
    let project = two_recordings();
    project.record("c.csv", 3);
    let focus = "focus = 'mine'\n";
    run(
        &project,
        "old",
        &[
            HEAD,
            PROBLEMS,
            "[[problem]]\nreplay = 'c.csv'\n",
            TWO_STRATEGIES,
        ]
        .concat(),
    );
    run(
        &project,
        "new",
        &[focus, HEAD, PROBLEMS, MINE, "[[strategy]]\nuse = 'random'"].concat(),
    );
    run(
        &project,
        "whole",
        &[focus, HEAD, PROBLEMS, TWO_STRATEGIES, MINE].concat(),
    );
    let printed = project.succeed("report old new --out joined --tables-only");
    assert_says(
        &printed,
        &[
            "not every folder has them: c",
            "random is also in new",
            "Joined from old",
        ],
    );
    project.succeed("report whole --tables-only");
    for table in ["ranking", "scores", "pairwise", "focus", "focus-problems"] {
        assert_eq!(
            project.table("joined", table),
            project.table("whole", table),
            "{table}"
        );
    }
    assert!(column(&project.table("joined", "focus"), "Test").contains(&"paired"));

    // With another seed the group's runs are not pairs, and fewer repeats are no gap.
    run(
        &project,
        "apart",
        &[
            "seed = 5\n",
            focus,
            &HEAD.replace("12", "7"),
            PROBLEMS,
            MINE,
        ]
        .concat(),
    );
    assert!(
        !project
            .succeed("report old apart --out joined --tables-only")
            .contains("missing")
    );
    assert_eq!(
        column(&project.table("joined", "focus"), "Test"),
        ["Welch", "Welch"]
    );
    project.succeed("report old apart --tables-only");
    assert!(
        project.root.join("old/selections").exists() && !project.root.join("old/tables").exists()
    );
}

#[test]
fn an_impossible_join_names_its_cause() {
    let project = two_recordings();
    project.record("other/a.csv", 3);
    run(&project, "old", &[HEAD, PROBLEMS, TWO_STRATEGIES].concat());
    let problem = |keys: &str| format!("{HEAD}[[problem]]\n{keys}\n{MINE}");
    let changed = [HEAD, PROBLEMS, TWO_STRATEGIES, "options.steps = 5"].concat();
    for (name, text, causes) in [
        (
            "budget",
            problem("replay = 'a.csv'\nbudget.evaluations = 9"),
            ["`a`", "budget evaluations: 30 against 9"],
        ),
        (
            "data",
            problem("replay = 'other/a.csv'"),
            ["`a`", "its recording"],
        ),
        (
            "flight",
            problem("replay = 'a.csv'\nin_flight = 2"),
            ["`a`", "in_flight"],
        ),
        (
            "none",
            problem("replay = 'a.csv'\nname = 'z'"),
            ["share no problem", "none has z"],
        ),
        (
            "label",
            changed,
            ["`annealing`", "option steps: 150 against 5"],
        ),
    ] {
        run(&project, name, &text);
        assert_says(&project.refuse(&format!("report old {name}")), &causes);
    }
    project.succeed("run old.toml --shard 0/2 --out part");
    assert_says(
        &project.refuse("report old part"),
        &["part holds only shard 0/2"],
    );
    project.succeed("tune a.csv --evaluations 3 --out tuned");
    assert_says(
        &project.refuse("report old tuned"),
        &["tuned holds a tuning"],
    );
}

#[test]
fn fewer_evaluations_score_as_a_smaller_budget_unless_the_report_says_otherwise() {
    let project = two_recordings();
    let listed = project.json("strategies");
    let names = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|strategy| strategy["name"].as_str().unwrap())
        // This problem has no cheaper size.
        .filter(|name| *name != "hyperband");
    let strategies = names
        .clone()
        .map(|name| format!("[[strategy]]\nuse = '{name}'\n"))
        .join("");
    let text = |budget| {
        format!(
            "repeats = 2\nbudget.evaluations = {budget}\n[[problem]]\nreplay = 'a.csv'\n{strategies}"
        )
    };
    run(&project, "long", &text(70));
    run(&project, "short", &text(35));
    project.succeed("report short --tables-only");
    let mut vouched = Vec::new();
    for name in names {
        let printed = project.succeed(&format!(
            "report long --evaluations 35 --label {name} --out cut --tables-only"
        ));
        assert_says(&printed, &["first 35 evaluations"]);
        if !printed.contains("Knew of the larger budget") {
            let [cut, short] = ["cut", "short"].map(|folder| {
                let runs = project
                    .table(folder, "runs")
                    .into_iter()
                    .filter(|run| run["strategy"] == name);
                runs.map(|run| ["auc", "final", "elapsed_s"].map(|heading| run[heading].clone()))
                    .collect_vec()
            });
            assert_eq!(cut, short, "{name}");
            vouched.push(name);
        }
    }
    assert!(
        vouched.contains(&"genetic") && !vouched.contains(&"auto"),
        "{vouched:?}"
    );
    assert_says(
        &project.refuse("report long --evaluations 71"),
        &["`a` had a budget of 70"],
    );
}
