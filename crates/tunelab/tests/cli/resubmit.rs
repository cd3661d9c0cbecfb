//! `tunelab submit` on a folder that already holds results.

use crate::live::cases;
use crate::project::{Project, assert_says};
use crate::shards::{live_problem, study};

const SUBMIT: &str = "submit study.toml --out out --dry-run";

/// Does what the array's jobs would do.
fn run_shards(project: &Project, flags: &str) {
    for index in 0..2 {
        project.succeed(&format!(
            "run study.toml --shard {index}/2 --out out/shards/{index}-of-2 {flags}"
        ));
    }
}

fn merge(project: &Project) {
    project.succeed("merge out/shards/0-of-2 out/shards/1-of-2 --out out");
}

fn write_study(project: &Project, problem: &str) {
    project.write(
        "study.toml",
        format!("repeats = 2\n[[problem]]\nfile = '{problem}'\n[[strategy]]\nuse = 'exhaustive'"),
    );
}

#[test]
fn a_change_is_refused_by_name_before_and_after_the_merge() {
    let project = Project::new();
    live_problem(&project, "");
    let problem = format!("constants.N = 1\n{}", project.read("live.toml"));
    project.write("live.toml", &problem);
    write_study(&project, "live.toml");
    run_shards(&project, "--set N=2");
    let refuses_changes = || {
        assert_says(&project.refuse(SUBMIT), &["constant `N`"]);
        assert_says(
            &project.refuse(&format!("{SUBMIT} --set N=9")),
            &["constant `N`"],
        );
        assert_says(
            &project.refuse(&format!("{SUBMIT} --set N=2 --launches 2")),
            &["[timing]"],
        );
        for (file, old, new, name) in [
            ("live.toml", "4, 5", "4", "parameter `x`"),
            ("launch.sh", "echo", "echo ", "launch.sh`"),
        ] {
            let text = project.read(file);
            project.write(file, text.replace(old, new));
            assert_says(
                &project.refuse(&format!("{SUBMIT} --set N=2")),
                &["has changed", name],
            );
            project.write(file, text);
        }
    };
    refuses_changes();
    assert!(
        !project
            .succeed(&format!("{SUBMIT} --set N=2"))
            .contains("--array")
    );
    assert_says(
        &project.succeed(&format!("{SUBMIT} --set N=9 --restart")),
        &["--array=0-1", "afterok"],
    );
    merge(&project);
    refuses_changes();
    assert_says(
        &project.succeed(&format!("{SUBMIT} --set N=2")),
        &["nothing to submit"],
    );
    assert_says(
        &project.refuse(&format!("{SUBMIT} --set N=2 --redo exhaustive")),
        &["rename its journal"],
    );
}

#[test]
fn finished_shards_run_again_for_a_redo_or_a_new_match_of_a_pattern() {
    let project = Project::new();
    study(&project);
    run_shards(&project, "");
    assert_says(
        &project.succeed(&format!("{SUBMIT} --redo random")),
        &["--array=0-1", "--redo=random"],
    );
    project.record("c.csv", 3);
    assert_says(&project.succeed(SUBMIT), &["--array=0-1", "afterok"]);
    project.record("a.csv", 4);
    assert_says(&project.refuse(SUBMIT), &["`a`", "the recording"]);
}

#[test]
fn a_node_without_the_device_of_the_jobs_resumes_them_but_never_calls_them_finished() {
    for (variable, value) in [("POCL_DEVICES", "basic"), ("OCL_ICD_VENDORS", "no-drivers")] {
        let mut project = Project::live();
        project.write("no-drivers/empty", "");
        project.write(
            "kernel.cl",
            "kernel void run(global float* y) { y[get_global_id(0)] = CASE; }",
        );
        project.write("problem.toml", cases(1, "", "[timing]\nlaunches = 1"));
        write_study(&project, "problem.toml");
        project.succeed("run study.toml --shard 0/2 --out out/shards/0-of-2");
        project.variables.push((variable, value.into()));
        assert_says(&project.succeed(SUBMIT), &["--array=1"]);

        project.variables.pop();
        run_shards(&project, "");
        project.variables.push((variable, value.into()));
        let cannot_tell = || {
            let (status, _, message) = project.call(SUBMIT);
            assert!(
                status == 1 && message.contains("it is unknown whether"),
                "{message}"
            );
        };
        cannot_tell();
        merge(&project);
        cannot_tell();
    }
}
