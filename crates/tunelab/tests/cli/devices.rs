//! Runs on several devices.

use std::fs::{self, File};

use crate::live::cases;
use crate::project::{Project, assert_says};

/// The devices on which PoCL's own trace shows a kernel, when `tune` is given `--device CHOICE`.
fn devices_at_work(project: &Project, choice: &str) -> Vec<usize> {
    // Every worker opens the trace anew, which would empty a plain file. The open end keeps the reader reading.
    let pipe = project.root.join("trace");
    let open_end = File::options().read(true).write(true).open(&pipe).unwrap();
    let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    let result = project.json(&format!(
        "tune problem.toml --device {choice} --jobs 4 --launches 1 --restart"
    ));
    assert_eq!(result["spent"]["statuses"], serde_json::json!({ "ok": 12 }));
    drop(open_end);
    let trace = reader.join().unwrap();
    // Workers tear each other's lines, so this looks only for the numbers that exist. PoCL counts from 1.
    let has_launched = |device: &usize| {
        let field = format!("| DEV {} |", device + 1);
        trace
            .lines()
            .any(|line| line.contains(&field) && line.contains("ndrange_kernel"))
    };
    (0..2).filter(has_launched).collect()
}

#[test]
fn two_devices_of_one_model_share_a_run() {
    let mut project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(global float* y) { y[get_global_id(0)] *= 2 + 0 * CASE; }",
    );
    project.write(
        "problem.toml",
        cases(12, "", "[reference]\nexpected = { y = '2 * (i + 1)' }"),
    );
    project
        .variables
        .push(("POCL_DEVICES", "pthread pthread".into()));
    assert_eq!(project.json("devices").as_array().unwrap().len(), 2);
    assert_says(
        &project.refuse("tune problem.toml --device 7"),
        &["no device matches `7`"],
    );

    project.make_pipe(&project.root.join("trace"));
    project.variables.push(("POCL_TRACING", "text".into()));
    project
        .variables
        .push(("POCL_TRACING_OPT", project.root.join("trace")));
    assert_eq!(devices_at_work(&project, "1"), [1]);
    assert_eq!(devices_at_work(&project, "all"), [0, 1]);
}
