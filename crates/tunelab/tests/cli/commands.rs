//! Programs that are not OpenCL.

use crate::live::{scripted, shipped, statuses};
use crate::project::{Project, assert_says};

#[test]
fn commands_get_the_same_statuses_as_kernels() {
    let project = Project::without_opencl();
    let script = r#"case $0 in
        2) echo broken >&2; exit 3;;  3) sleep 100;;  4) kill -SEGV $$;;  5) echo '{"time": 1, "correct": false}';;
        6) echo '{"time": 0}';;  7) echo '{"time": -1}';;  8) echo '{"time": NaN}';;  9) echo '{"time": 1e999}';;
        *) echo 'chatter {'; echo '{"time": 2.5}';; esac"#;
    let more = "reports = ['time']\ntimeout_s = 3\ncompile_timeout_s = 3\n\
                build = ['sh', '-c', 'case $0 in 1) echo unbuilt; exit 1;; 10) sleep 100;; esac', '{X}']";
    project.write("problem.toml", scripted(12, script, more));
    let outcomes = project.outcomes();
    let expected =
        "ok compile runtime timeout crash incorrect runtime runtime runtime runtime timeout ok";
    assert_eq!(statuses(&outcomes), expected);
    assert_says(&format!("{outcomes:?}"), &["unbuilt", "broken"]);
    crate::live::wait_until(|| project.processes() == 0);
}

#[test]
fn builds_overlap_each_other_and_runs_overlap_nothing() {
    let project = Project::without_opencl();
    let build = r#"build = ['sh', '-c', 'echo build >> "$0/log"; touch own; sleep 0.3; echo built >> "$0/log"', '{problem_folder}']"#;
    project.write(
        "problem.toml",
        scripted(
            8,
            r#"echo run >> "$1/log"; test -e own && sleep 0.02; echo ran >> "$1/log""#,
            build,
        ),
    );
    project.write(
        "all.toml",
        "[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'random'",
    );
    project.succeed("run all.toml --jobs 4");
    let (mut building, mut running, mut most) = (0, 0, 0);
    for event in project.read("log").lines() {
        building += i32::from(event == "build") - i32::from(event == "built");
        running += i32::from(event == "run") - i32::from(event == "ran");
        assert!(
            running == 0 || (running, building) == (1, 0),
            "{}",
            project.read("log")
        );
        most = most.max(building);
    }
    assert!(most > 1);
}

#[test]
fn values_never_pass_through_a_shell() {
    let project = Project::without_opencl();
    let problem = scripted(
        1,
        r#"printf '%s|%s|%s' "$0" "$TUNELAB_VALUE_X" "$NAMED" > "$1/seen""#,
        "environment = { NAMED = '<{X}>' }",
    );
    project.write(
        "problem.toml",
        problem.replace("'range(1)'", "['$(touch owned); a  b *']"),
    );
    project.succeed("try problem.toml");
    assert_eq!(
        project.read("seen"),
        "$(touch owned); a  b *|$(touch owned); a  b *|<$(touch owned); a  b *>"
    );
}

#[test]
fn an_edited_script_is_not_resumed_whether_copied_or_run_in_place() {
    for command in [
        "files = 'work.sh'\nrun = ['sh', 'work.sh']",
        "run = ['sh', '{problem_folder}/work.sh']",
    ] {
        let project = Project::without_opencl();
        project.write(
            "problem.toml",
            format!("space.parameters.X = [1]\n[command]\n{command}"),
        );
        project.write("work.sh", "true");
        project.succeed("tune problem.toml --launches 1");
        project.succeed("tune problem.toml --launches 1");
        project.write("work.sh", "true; true");
        assert_says(
            &project.refuse("tune problem.toml --launches 1"),
            &["work.sh`", "has changed"],
        );
    }
}

#[test]
fn what_a_program_prints_cannot_steer_the_terminal() {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        scripted(1, r"printf 'a\033[2Jb\007'", "reports = ['time']"),
    );
    for command in ["try", "tune"] {
        let (_, out, err) = project.call(&format!("{command} problem.toml"));
        assert_says(&(out + &err), &["a\u{FFFD}[2Jb\u{FFFD}"]);
    }
}

#[test]
fn an_objective_other_than_time_may_have_any_sign() {
    let project = Project::without_opencl();
    let problem = scripted(
        5,
        r#"echo "{\"score\": $((-($0 - 3) * ($0 - 3)))}""#,
        "reports = ['score']",
    );
    project.write("problem.toml", problem);
    let best = &project.json("tune problem.toml --maximise score")["best"];
    assert_eq!(
        (&best["configuration"]["X"], &best["objective"]),
        (&3.into(), &0.0.into())
    );
    assert_eq!(
        project.json("tune problem.toml --minimise score --restart")["best"]["objective"],
        -9.0
    );
}

#[test]
fn the_c_example_is_tuned_and_verified() {
    let problem = shipped("experiments/problems/transpose.toml");
    let result = Project::without_opencl().json(&format!(
        "tune {problem} --set N=101 --evaluations 4 --launches 1"
    ));
    assert_eq!(
        (&result["spent"]["statuses"]["ok"], &result["verified"]),
        (&4.into(), &true.into())
    );
}

#[test]
fn the_gain_is_that_of_the_winner_over_the_default() {
    let project = Project::without_opencl();
    let problem = scripted(4, r#"echo "{\"time\": $(($0 + 2))}""#, "reports = ['time']");
    project.write("problem.toml", format!("{problem}\n[space.default]\nX = 3"));
    let best = &project.json("tune problem.toml")["best"];
    assert_eq!(best["configuration"]["X"], 0);
    assert_eq!(best["gain"], 2.5);
}
