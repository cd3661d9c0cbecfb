//! Variants that fail in every way, and runs that are ended from outside.

use rustix::process::{Pid, Signal, kill_process};

use crate::live::{cases, statuses, wait_until};
use crate::project::{Project, assert_says, column};

const DOUBLING: &str = "[reference]\nexpected = { y = '2 * (i + 1)' }";

/// Odd cases have a fault, and even ones are right.
fn faulty(faults: &[&str], kernel_keys: &str) -> Project {
    let project = Project::live();
    let branches: String = faults
        .iter()
        .zip((1..).step_by(2))
        .map(|(fault, case)| format!("#if CASE == {case}\n{fault}\n#endif\n"))
        .collect();
    project.write("kernel.cl", format!("kernel void run(global volatile float* y) {{\nsize_t i = get_global_id(0);\ny[i] *= 2;\n{branches}}}"));
    project.write(
        "problem.toml",
        cases(2 * faults.len() + 1, kernel_keys, DOUBLING),
    );
    project
}

#[test]
fn each_fault_gets_its_status_and_the_next_variant_is_not_blamed() {
    let faults = [
        "this is not C;",
        "while (y[0] > -1) {}",
        "*(global volatile float*)16 = 1;",
        "y[256 + 3] = 0;",
        "y[-1] = 0;",
        "local volatile float much[1 << 26]; much[i] = 1; y[i] *= much[i];",
    ];
    let project = faulty(&faults, "timeout_s = 2");
    let outcomes = project.outcomes();
    assert_eq!(
        statuses(&outcomes),
        "ok compile ok timeout ok crash ok incorrect ok incorrect ok limit ok"
    );
    let logs = [
        "kernel.cl:5",
        "a launch did not end within 2s",
        "SIGSEGV",
        "at index 259, of 256",
        "at index -1",
        "local memory",
    ];
    outcomes
        .iter()
        .skip(1)
        .step_by(2)
        .zip(logs)
        .for_each(|((_, log), phrase)| assert_says(log, &[phrase]));
    let rows = project.rows("out");
    let costs: Vec<f64> = column(&rows, "cost_s")
        .iter()
        .map(|cost| cost.parse().unwrap())
        .collect();
    assert!(
        costs.iter().all(|&cost| cost > 0.0) && costs[3] >= 2.0,
        "{costs:?}"
    );
}

#[test]
fn a_compiler_that_never_finishes_is_replaced() {
    let project = faulty(
        &["#if __has_include(\"PIPE\")\n#endif"],
        "compile_timeout_s = 20",
    );
    // Nothing ever opens the pipe's other end, so the compiler waits without using a core.
    let pipe = project.root.parent().unwrap().join("pipe");
    project.make_pipe(&pipe);
    project.write(
        "kernel.cl",
        project
            .read("kernel.cl")
            .replace("PIPE", pipe.to_str().unwrap()),
    );
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "ok timeout ok");
    assert_says(&outcomes[1].1, &["compiling did not end within 20s"]);
}

#[test]
fn signals_end_a_run_with_its_best_so_far_and_leave_no_process() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let project = faulty(&["while (y[0] > -1) {}"], "timeout_s = 1000");
        let run = project.start("tune problem.toml --strategy exhaustive --in-flight 1 --out out");
        wait_until(|| project.journalled("evaluated") == 1);
        std::thread::sleep(std::time::Duration::from_secs(2));
        assert!(project.processes() >= 3);
        kill_process(Pid::from_child(&run), signal).unwrap();
        let output = run.wait_with_output().unwrap();
        wait_until(|| project.processes() == 0);
        if signal != Signal::KILL {
            assert_eq!(output.status.code(), Some(1));
            assert_says(
                &String::from_utf8_lossy(&[output.stdout, output.stderr].concat()),
                &["best so far", "stopped"],
            );
        }
        assert_eq!(column(&project.rows("out"), "status"), ["ok"]);
    }
}

#[test]
fn a_run_in_which_nothing_works_fails_and_shows_why() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(global float* y) { y[get_global_id(0)] = 1; }",
    );
    project.write("problem.toml", cases(1, "", DOUBLING));
    let (status, _, message) = project.call("tune problem.toml");
    assert_eq!(status, 1);
    assert_says(
        &message,
        &["no variant of `problem` worked", "y[0] is 1.0, not 2.0"],
    );
}
