//! Mistakes are named with file, line and cause, before any work.

use std::fs;

use crate::live::repository;
use crate::project::{Project, assert_says};

const STUDY: &str = "seed = 1
repeats = 2
[budget]
fraction = 0.5
[[problem]]
replay = 'bowl.csv'
[[strategy]]
use = 'annealing'
options = { start_temperature = 2.0 }
";

/// Each mistake is a text, its replacement, and a phrase of the message. The line is that of the replacement.
fn assert_refused(project: &Project, command: &str, sound: &str, mistakes: &[(&str, &str, &str)]) {
    for (old, new, phrase) in mistakes {
        let line = 1 + sound[..sound.find(old).unwrap()].matches('\n').count();
        project.write("file.toml", sound.replacen(old, new, 1));
        assert_says(
            &project.refuse(&format!("{command} file.toml")),
            &[&format!("file.toml:{line}: "), phrase],
        );
        assert!(!project.root.join("results").exists());
    }
}

#[test]
fn in_an_experiment_file() {
    let project = Project::without_opencl();
    project.record("bowl.csv", 1);
    let mistakes = [
        ("repeats", "repeat", "`repeats`"),
        ("repeats = 2", "repeats = 0", "from 1"),
        ("repeats = 2", "repeats = 'two'", "two"),
        ("0.5", "0", "above 0"),
        ("0.5", "-0.1", "above 0"),
        ("0.5", "1.5", "at most 1"),
        ("0.5", "nan", "not NaN"),
        ("fraction = 0.5", "evaluations = 0", "at least 1"),
        ("bowl.csv", "bowel.csv", "bowel.csv: cannot be read"),
        ("replay = 'bowl.csv'", "file = 'gone.toml'", "gone.toml"),
        ("replay =", "file =", "name it with `replay`"),
        ("[[problem]]", "[problem]", "double brackets"),
        ("annealing", "anealing", "`annealing`"),
        (
            "start_temperature",
            "start_temprature",
            "`start_temperature`",
        ),
        ("2.0", "'hot'", "hot"),
        ("seed = 1", "seed = = 1", ""),
    ];
    assert_refused(&project, "run", STUDY, &mistakes);
    assert_says(
        &project.refuse("run nowhere.toml"),
        &["nowhere.toml: cannot be read"],
    );
}

fn with_saxpy() -> (Project, String) {
    let project = Project::without_opencl();
    let [kernel, problem] = ["cl", "toml"].map(|kind| {
        fs::read_to_string(
            repository()
                .join("experiments/problems/saxpy")
                .with_extension(kind),
        )
        .unwrap()
    });
    project.write("saxpy.cl", kernel);
    (project, problem)
}

#[test]
fn in_a_problem_file_even_without_opencl() {
    let (project, problem) = with_saxpy();
    let mistakes = [
        ("constraints", "constrains", "`constraints`"),
        ("(BS * WPT)", "(BS * WTP)", "`WPT`"),
        ("== 0", "== 0 && BS > 1", "`and`"),
        ("== 0", "== -1", "the space is empty"),
        ("N % (BS * WPT)", "N % (BS - 64)", "BS = 64"),
        ("BS = 256, WPT", "BS = 256, WTP", "`WPT`"),
        ("range(4)", "range(10**9)", "1048576 items"),
        ("saxpy.cl", "saxpi.cl", "saxpi.cl"),
        ("N // WPT", "N // WTP", "`WPT`"),
        ("f32", "f33", "f33"),
        ("12 * N / time", "12 * N / tme", "`time`"),
        ("maximise = \"GB/s\"", "maximise = \"GB/sec\"", "`GB/s`"),
    ];
    assert_refused(&project, "tune", &problem, &mistakes);
}

#[test]
fn in_arguments() {
    let (project, problem) = with_saxpy();
    project.write("saxpy.toml", problem);
    project.record("bowl.csv", 1);
    assert_says(
        &project.refuse("space saxpy.toml --set M=3"),
        &["no constant or parameter `M`"],
    );
    assert_says(
        &project.refuse("tune bowl.csv --strategy baysian"),
        &["`bayesian`"],
    );
    assert_says(&project.refuse("tune bowl.csv --fraction -1"), &["above 0"]);
    assert_says(&project.refuse("export nowhere"), &["nowhere"]);
    for values in ["[64,96]", "64,96"] {
        assert_eq!(
            project.json(&format!("space saxpy.toml --set BS={values} --set N=192"))["valid"],
            3
        );
    }
}

#[test]
fn a_file_of_another_kind_is_named_as_such() {
    let (project, problem) = with_saxpy();
    project.record("bowl.csv", 1);
    project.write("study.toml", STUDY);
    project.write("saxpy.toml", &problem);
    assert_says(&project.refuse("run saxpy.toml"), &["use `tunelab tune`"]);
    assert_says(&project.refuse("tune study.toml"), &["use `tunelab run`"]);
    assert_says(
        &project.refuse("tune saxpy.cl"),
        &["saxpy.cl", "no recording"],
    );
    project.write(
        "saxpy.toml",
        problem.replace("[[kernel.argument]]", "[[kernel.arguments]]"),
    );
    assert_says(
        &project.refuse("tune saxpy.toml"),
        &["saxpy.toml:", "in a [[kernel.argument]]"],
    );
}

#[test]
fn no_argument_is_ignored_for_a_finished_folder() {
    let project = Project::without_opencl();
    project.record("bowl.csv", 1);
    project.write("study.toml", STUDY);
    project.succeed("run study.toml");
    assert_says(
        &project.refuse("run study.toml --shard 1/4"),
        &["holds a whole experiment"],
    );
    for choice in [
        "--maximise GFLOP/s",
        "--parameters x",
        "--keep-best-duplicate",
    ] {
        assert_says(
            &project.refuse(&format!("export results/study {choice}")),
            &["only for a recording"],
        );
    }
    assert_says(
        &project.refuse("export results/study -o all.json.gz"),
        &["--format"],
    );
    for (file, mark) in [
        ("best.h", "#define"),
        ("all.parquet", "PAR1"),
        ("all.txt", ",strategy,"),
    ] {
        project.succeed(&format!("export results/study -o {file}"));
        assert_says(
            &String::from_utf8_lossy(&fs::read(project.root.join(file)).unwrap()),
            &[mark],
        );
    }
}

#[test]
fn a_machine_without_opencl_is_told_what_to_install() {
    let (project, problem) = with_saxpy();
    project.write("saxpy.toml", problem);
    for command in ["devices", "tune saxpy.toml"] {
        let (status, _, message) = project.call(command);
        assert_eq!(status, 1);
        assert_says(&message, &["pocl-opencl-icd"]);
    }
}

#[test]
fn an_empty_space_is_explained() {
    let project = Project::without_opencl();
    project.write(
        "empty.toml",
        "[space]\nconstraints = ['A > 2', 'B > 1', 'A + B < 4']\nparameters = { A = [1, 2, 3], B = [1, 2] }",
    );
    let (status, explanation, message) = project.call("space empty.toml --explain --json");
    let explanation: serde_json::Value = serde_json::from_str(&explanation).unwrap();
    assert_eq!(
        (
            status,
            &explanation["valid"],
            &explanation["rules"][0]["removes_in_turn"]
        ),
        (2, &0.into(), &4.into())
    );
    assert_says(&message, &["A > 2", "A + B < 4"]);
    assert!(!explanation["conflict"].to_string().contains("B > 1"));
}
