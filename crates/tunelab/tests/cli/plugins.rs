//! Strategies in other processes, and the files that `new` writes.

use itertools::Itertools;

use crate::experiments::study;
use crate::live::{repository, shipped, wait_until};
use crate::project::{Project, assert_says, column};

const START: &str = "from tunelab_strategy import Run\nrun = Run()\n";

#[test]
fn a_broken_program_fails_its_own_run_and_says_why() {
    let faults = [
        (
            "dies",
            format!("{START}run.evaluate(run.sample())\nraise KeyError('lost')"),
            "KeyError: 'lost'",
        ),
        (
            "hangs",
            format!("{START}import os\nos.system('sleep 1000')"),
            "did not answer within 8s",
        ),
        (
            "babbles",
            "print('hello there', flush=True)\ninput()\ninput()".to_owned(),
            "it printed \"hello there\"",
        ),
        (
            "strays",
            format!("{START}run.evaluate({{'x': 99, 'y': 0}})"),
            "x=99",
        ),
        (
            "future",
            "input()\nprint('{\"type\": \"ready\", \"protocol\": 2}', flush=True)\ninput()"
                .to_owned(),
            "protocol 2",
        ),
    ];
    let entries = faults.iter().map(|(name, ..)| {
        format!("[[strategy]]\ncommand = ['python3', '{name}.py']\noptions.timeout_s = 8\n")
    });
    let project = study(
        "budget.evaluations = 5",
        &format!("{}[[strategy]]\nuse = 'random'", entries.format("")),
    );
    faults
        .iter()
        .for_each(|(name, script, _)| project.write(&format!("{name}.py"), script));
    let (status, _, message) = project.call("run study.toml --out out");
    assert_eq!(status, 1);
    assert_says(&message, &faults.each_ref().map(|(_, _, cause)| *cause));
    assert_eq!(
        column(&project.rows("out"), "strategy")
            .iter()
            .filter(|label| **label == "random")
            .count(),
        5
    );
    wait_until(|| project.processes() == 0);
}

#[test]
fn a_program_can_keep_many_in_flight_and_is_not_reused_once_edited() {
    let project = study(
        "budget.evaluations = 30\nin_flight = 4",
        "[[strategy]]\nlabel = 'wide'\ncommand = ['python3', 'wide.py']",
    );
    let script = "print('chatter')\nwhile True:\n  for _ in range(run.in_flight): run.propose(run.sample())\n  for _ in range(run.in_flight): run.next_result()";
    project.write("wide.py", format!("{START}{script}"));
    project.succeed("run study.toml --out out");
    assert_eq!(project.rows("out").len(), 30);
    project.write("wide.py", format!("{START}{script}\n# edited"));
    assert_says(
        &project.refuse("run study.toml --out out"),
        &["the build of strategy `wide`"],
    );
    project.write(
        "study.toml",
        project
            .read("study.toml")
            .replace("python3", "no-such-program"),
    );
    assert_says(
        &project.refuse("run study.toml"),
        &["study.toml:", "`no-such-program` cannot be started"],
    );
}

#[test]
fn installed_peers_run_seeded_and_within_the_budget() {
    let names = [
        "kernel_tuner:genetic_algorithm",
        "kernel_tuner:bayes_opt",
        "kernel_tuner:hybrid_vndx",
        "optuna:tpe",
    ];
    let entries = names
        .map(|name| format!("[[strategy]]\nuse = '{name}'\n"))
        .concat();
    let with_options =
        "[[strategy]]\nuse = 'optuna:tpe'\nlabel = 'eager'\noptions.n_startup_trials = 2";
    let project = study("budget.evaluations = 35", &(entries + with_options));
    let [first, second] = ["first", "second"].map(|folder| {
        project.succeed(&format!("run study.toml --out {folder}"));
        project.rows(folder)
    });
    assert_eq!(
        column(&first, "strategy")
            .into_iter()
            .dedup_with_count()
            .map(|(count, _)| count)
            .collect_vec(),
        [35; 5]
    );
    assert_eq!(first, second);
    assert_says(
        &project.refuse("tune bowl.csv --strategy optuna:tpf"),
        &["no strategy `tpf`", "tpe"],
    );
}

#[test]
fn the_python_example_runs() {
    let ranking = Project::without_opencl().succeed(&format!(
        "run {}",
        shipped("examples/python/experiment.toml")
    ));
    assert_says(&ranking, &["climb"]);
}

#[test]
fn new_never_overwrites_and_refuses_names_that_cannot_work() {
    let project = Project::without_opencl();
    project.write("blur.cl", "mine");
    assert_says(
        &project.refuse("new problem blur"),
        &["blur.cl already exists"],
    );
    assert!(project.read("blur.cl") == "mine" && !project.root.join("blur.toml").exists());
    for name in ["random", "match", "test", "../up", "1st"] {
        project.refuse(&format!("new strategy {name}"));
    }
    assert_says(
        &project.refuse("new strategy mine --from nowhere"),
        &["not in nowhere"],
    );
    project.succeed("new strategy mine --from https://example.org/tunelab.git");
    assert_says(
        &project.read("mine/Cargo.toml"),
        &[
            "name = \"mine\"",
            "git = \"https://example.org/tunelab.git\"",
        ],
    );
    assert_says(&project.succeed("completions bash"), &["--evaluations"]);
}

#[test]
fn the_schemas_accept_every_shipped_file_and_the_reference_names_every_key() {
    const CHECK: &str = r#"
import glob, json, re, sys, tomllib, jsonschema
root = sys.argv[1]
reference = open(root + "/docs/files.md").read()
for kind, pattern in [("experiment", "/experiments/*.toml"), ("problem", "/experiments/problems/*.toml")]:
    schema = json.load(open(kind + ".json"))
    validator = jsonschema.Draft202012Validator(schema)
    for path in glob.glob(root + pattern):
        document = tomllib.load(open(path, "rb"))
        validator.validate(document)
        assert not validator.is_valid({**document, "misspelt": 1})
    for table in [schema, *schema["$defs"].values()]:
        for key in table.get("properties", []):
            assert re.search(f"`\\[*{key}\\]*`", reference), key
print("checked")"#;
    let project = Project::without_opencl();
    ["experiment", "problem"].iter().for_each(|kind| {
        project.write(
            &format!("{kind}.json"),
            project.succeed(&format!("schema {kind}")),
        )
    });
    let output = project
        .command("python3")
        .args(["-c", CHECK])
        .arg(repository())
        .output()
        .unwrap();
    assert_eq!(
        output.stdout,
        b"checked\n",
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
