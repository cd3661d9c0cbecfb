//! Every strategy that the installed Kernel Tuner, Optuna and SMAC are said to have.

use itertools::Itertools;

use crate::experiments::study;
use crate::project::{Project, assert_says, column};

/// Enough to get past every strategy's random start.
const EVALUATIONS: usize = 26;
/// These can converge, or count repeats against their budget.
const END_EARLY: [&str; 5] = [
    "minimize",
    "basinhopping",
    "dual_annealing",
    "simulated_annealing",
    "skopt",
];

/// The names that the message about an unknown one lists.
fn listed(project: &Project, package: &str) -> Vec<String> {
    let message = project.refuse(&format!("tune bowl.csv --strategy {package}:unknown"));
    let (_, names) = message.trim().split_once("there are ").unwrap();
    names
        .split(", ")
        .map(|name| format!("{package}:{name}"))
        .collect()
}

/// A recording with failures, gaps and a parameter of strings.
fn awkward_study() -> Project {
    let project = study("", "");
    let bowl = project.read("bowl.csv");
    let (header, rows) = bowl.split_once('\n').unwrap();
    let mut table = format!("layout,{header}\n");
    for (number, row) in rows.lines().enumerate() {
        for (layout, gap) in [("rows", 7), ("tiles", 3)] {
            if number % gap != 0 {
                table += &format!("{layout},{row}\n");
            }
        }
    }
    project.write("bowl.csv", table);
    project
}

#[track_caller]
fn assert_all_run(project: &Project, names: &[String]) {
    let entries = names
        .iter()
        .map(|name| format!("[[strategy]]\nuse = '{name}'\n"))
        .join("");
    let problem = "[[problem]]\nreplay = 'bowl.csv'";
    project.write(
        "study.toml",
        format!("budget.evaluations = {EVALUATIONS}\n{problem}\n{entries}"),
    );
    project.succeed("run study.toml --out out");
    let rows = project.rows("out");
    let counts = column(&rows, "strategy").into_iter().counts();
    for name in names {
        let may_end_early = END_EARLY
            .iter()
            .any(|own| *name == format!("kernel_tuner:{own}"));
        let least = if may_end_early { 1 } else { EVALUATIONS };
        assert!(
            (least..=EVALUATIONS).contains(&counts[name.as_str()]),
            "{name}: {counts:?}"
        );
    }
    let left = std::fs::read_dir(&project.root)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(
        left.sorted().collect_vec(),
        ["bowl.csv", "no-drivers", "out", "study.toml"]
    );
}

#[test]
fn every_listed_strategy_of_kernel_tuner_runs() {
    let project = awkward_study();
    let names = listed(&project, "kernel_tuner");
    assert!(names.contains(&"kernel_tuner:brute_force".to_owned()));
    assert_all_run(&project, &names);
}

#[test]
fn every_listed_sampler_of_optuna_runs() {
    let project = awkward_study();
    let mut names = listed(&project, "optuna");
    // PyTorch is gigabytes, so the tests do not install it.
    if !project
        .command("python3")
        .args(["-c", "import torch"])
        .output()
        .unwrap()
        .status
        .success()
    {
        assert_says(
            &project.refuse("tune bowl.csv --strategy optuna:gp"),
            &["the package `torch`"],
        );
        names.retain(|name| name != "optuna:gp");
    }
    assert_all_run(&project, &names);
}

#[test]
fn every_listed_facade_of_smac_runs() {
    let project = awkward_study();
    let names = listed(&project, "smac");
    assert!(names.contains(&"smac:hpo".to_owned()));
    assert_all_run(&project, &names);
}

#[test]
fn the_bandit_of_opentuner_runs_and_repeats_with_its_seed() {
    let project = awkward_study();
    assert_all_run(&project, &listed(&project, "opentuner"));
    project.succeed("run study.toml --out again");
    assert_eq!(project.rows("out"), project.rows("again"));
}

#[test]
fn a_missing_package_is_named_before_anything_runs() {
    for (name, module, package) in [
        ("kernel_tuner:pyatf_strategies", "pyatf", "`pyatf`"),
        ("kernel_tuner:skopt", "skopt", "`scikit-optimize`"),
        ("kernel_tuner:nsga2", "pymoo", "pymoo"),
        ("kernel_tuner:bayes_opt", "sklearn", "sklearn"),
        ("optuna:cmaes", "cmaes", "`cmaes`"),
        ("optuna:gp", "torch", "`torch`"),
        ("smac:hpo", "smac", "smac"),
    ] {
        let mut project = study(
            "",
            &format!("[[strategy]]\nuse = 'random'\n[[strategy]]\nuse = '{name}'"),
        );
        project.write(
            "hide/sitecustomize.py",
            format!("import sys\nsys.modules['{module}'] = None"),
        );
        project
            .variables
            .push(("PYTHONPATH", project.root.join("hide")));
        assert_says(
            &project.refuse("run study.toml --out out"),
            &["study.toml:7", name, package],
        );
        assert!(!project.root.join("out").exists());
    }
}
