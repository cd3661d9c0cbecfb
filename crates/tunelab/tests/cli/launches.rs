//! Every timed launch does the declared work.

use crate::live::{cases, statuses};
use crate::project::{Project, assert_says};

const SEVEN: &str = "[timing]\nlaunches = 7";

/// What `try` shows of a kernel that prints `state`, an integer, in each of its launches.
fn printed_states(source: &str, problem: &str) -> Vec<String> {
    let project = Project::live();
    project.write("kernel.cl", source);
    project.write("problem.toml", problem);
    let shown = project.succeed("try problem.toml");
    let states = shown.lines().filter_map(|line| line.split_once("state="));
    states.map(|(_, state)| state.trim().to_owned()).collect()
}

#[test]
fn each_launch_sees_the_declared_inputs_unless_a_buffer_opts_out() {
    let source = r#"kernel void run(global float* y, global int* counter) {
        if (get_global_id(0) == 0) printf("state=%d\n", (int)y[0]++ * 100 + counter[0]++);
    }"#;
    let counter = "[[kernel.argument]]\nname = 'counter'\ntype = 'i32'\nlength = 1";
    assert_eq!(
        printed_states(source, &cases(1, "", &format!("{counter}\n{SEVEN}"))),
        ["100"; 8]
    );
    let kept = cases(1, "", &format!("{counter}\nrestore = false\n{SEVEN}"));
    assert_eq!(
        printed_states(source, &kept),
        ["100", "101", "102", "103", "104", "105", "106", "107"]
    );
}

#[test]
fn untimed_stages_prepare_each_launch_and_gather_only_what_is_checked() {
    let source = r#"
        kernel void prepare(global int* y) { y[0] += 10; }
        kernel void work(global int* y) { printf("state=%d\n", y[0]); y[0] *= 2; }
        kernel void gather(global int* y) { printf("state=%d\n", -y[0]); y[0] += 1; }"#;
    let stage = |entry: &str, timed: bool| {
        format!("[[kernel.stage]]\nentry = '{entry}'\nglobal = 1\ntimed = {timed}\n")
    };
    let problem = format!(
        "space.parameters.X = [0]\nkernel.source = 'kernel.cl'\ntiming.launches = 3\nreference.expected.y = 23\n{}{}{}\
         [[kernel.argument]]\nname = 'y'\ntype = 'i32'\nlength = 1\nfill = 1",
        stage("prepare", false),
        stage("work", true),
        stage("gather", false),
    );
    assert_eq!(
        printed_states(source, &problem),
        ["11", "-22", "11", "11", "11", "-22"]
    );
}

#[test]
fn a_write_beside_a_buffer_is_not_covered_up_by_restoring_it() {
    let project = Project::live();
    let source = "kernel void run(global float* y, global int* launches) {
        if (get_global_id(0) == 0 && launches[0]++ == 2 && CASE == 1) y[256] = 0;
        y[get_global_id(0)] = 0;
    }";
    let launches =
        "[[kernel.argument]]\nname = 'launches'\ntype = 'i32'\nlength = 1\nrestore = false";
    project.write("kernel.cl", source);
    project.write(
        "problem.toml",
        cases(2, "", &format!("{launches}\n{SEVEN}")),
    );
    assert_eq!(statuses(&project.outcomes()), "ok incorrect");
}

#[test]
fn a_kernel_that_keeps_state_of_its_own_is_caught_in_its_last_launch() {
    let mut project = Project::live();
    // On PoCL a thread's local memory outlives a launch, so only the first one finds no mark there.
    let source = "kernel void run(global float* y) {
        local volatile int mark[64];
        const bool is_done = CASE == 1 && mark[63] == 0x5eed0001;
        barrier(CLK_LOCAL_MEM_FENCE);
        mark[63] = 0x5eed0000 + CASE;
        if (!is_done) y[get_global_id(0)] = -1;
    }";
    project.write("kernel.cl", source);
    project.write(
        "problem.toml",
        cases(
            2,
            "local = [256]",
            &format!("[reference]\nexpected.y = -1\n{SEVEN}"),
        ),
    );
    project
        .variables
        .push(("POCL_MAX_PTHREAD_COUNT", "1".into()));
    let outcomes = project.outcomes();
    assert_eq!(statuses(&outcomes), "ok incorrect");
    assert_says(
        &outcomes[1].1,
        &["the first launch was right, but not the last"],
    );
}
