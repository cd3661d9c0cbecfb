//! Timings of separate commands do not overlap.

use std::fs;
use std::io::{BufRead, BufReader};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process};

use crate::live::{cases, scripted, wait_until};
use crate::project::{Project, assert_says};

#[test]
fn timings_do_not_overlap_whatever_the_temporary_folder_is() {
    let mut project = Project::without_opencl();
    project
        .variables
        .retain(|(name, _)| *name != "TUNELAB_LOCK_DIR");
    let script = r#"echo begin >> "$1/log"; sleep 0.02; echo end >> "$1/log""#;
    project.write("problem.toml", scripted(4, script, ""));
    project.write(
        "all.toml",
        "[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'exhaustive'",
    );
    let runs = ["one", "other"].map(|name| {
        fs::create_dir(project.root.join(name)).unwrap();
        project.variables.push(("TMPDIR", project.root.join(name)));
        project.start(&format!("run all.toml --out {name}/out"))
    });
    for run in runs {
        assert!(run.wait_with_output().unwrap().status.success());
    }
    let log = project.read("log");
    let timings = log.lines().count() / 2;
    assert!(timings >= 16);
    assert_eq!(log.lines().collect_vec(), ["begin", "end"].repeat(timings));
}

#[test]
fn a_kernel_on_the_cpu_waits_for_a_command_and_says_for_which() {
    let project = Project::live();
    let script = r#"touch "$1/began"; until test -e "$1/enough"; do sleep 0.05; done"#;
    project.write("command.toml", scripted(1, script, "timeout_s = 1000"));
    project.write(
        "kernel.cl",
        "kernel void run(global float* y) { y[0] = CASE; }",
    );
    project.write("kernel.toml", cases(1, "", ""));
    let mut holder = project.start("try command.toml");
    wait_until(|| project.root.join("began").exists());
    kill_process(Pid::from_child(&holder), Signal::STOP).unwrap();

    let mut waiter = project.start("tune kernel.toml --out out");
    let mut lines = BufReader::new(waiter.stderr.take().unwrap()).lines();
    let warning = lines.next().unwrap().unwrap();
    let evaluated = project.journalled("evaluated");
    project.write("enough", "");
    kill_process(Pid::from_child(&holder), Signal::CONT).unwrap();
    assert!(holder.wait().unwrap().success() && waiter.wait().unwrap().success());
    assert_says(
        &warning,
        &[
            &format!("waiting for process {}", holder.id()),
            "try command.toml",
            "suspended",
        ],
    );
    assert_eq!(evaluated, 0);
}
