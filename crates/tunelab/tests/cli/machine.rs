//! A fault of the machine is not a fault of the variant.

use std::fs;

use serde_json::json;
use tunelab::eval::{Environment, Error, Experiment, Problem, Request, RunOptions};
use tunelab::records::Measurement;
use tunelab::space::Space;

use crate::live::{cases, scripted, statuses, wait_until};
use crate::project::{Project, assert_says, column, skip_without};

/// A script's way to do `harm` to X = 0 only the first time.
fn once(harm: &str) -> String {
    format!(
        r#"if test $0 = 0 && mkdir "$1/harmed" 2> /dev/null; then {harm}; fi; echo "{{\"time\": $(($0 + 1))}}""#
    )
}

#[test]
fn what_is_killed_once_is_tried_again() {
    let harms = [
        "kill -9 $$",
        "kill -9 $PPID; sleep 100",
        "sh -c 'kill -9 $$'; exit $?",
        "kill -SEGV $$",
    ];
    for harm in harms {
        let project = Project::without_opencl();
        project.write("problem.toml", scripted(2, &once(harm), "reports = 'time'"));
        let (status, shown, warnings) = project.call("tune problem.toml");
        assert_eq!(status, 0, "{harm}: {warnings}");
        assert_says(&shown, &["X=0", "(2 ok)"]);
        assert_says(&warnings, &["X=0 worked only at the second try"]);
    }
}

#[test]
fn a_killed_build_is_made_again_in_a_clean_folder_and_a_second_crash_counts() {
    let project = Project::without_opencl();
    let build = format!("test -e half && exit 1; touch half; {}", once("kill -9 $$"))
        .replace('{', "{{")
        .replace('}', "}}");
    let keys = format!("build = ['sh', '-c', '''{build}''', '{{X}}', '{{problem_folder}}']");
    project.write(
        "problem.toml",
        scripted(
            2,
            r#"echo >> "$1/runs.$0"; test $0 = 0 || kill -9 $$"#,
            &keys,
        ),
    );
    assert_eq!(statuses(&project.outcomes()), "ok crash");
    assert_eq!(project.read("runs.1").lines().count(), 2);
}

#[test]
fn a_kernel_whose_worker_is_killed_is_tried_again() {
    let project = Project::live();
    // The compiler waits at a pipe for as long as nobody opens its other end.
    let pipe = project.root.parent().unwrap().join("pipe");
    project.make_pipe(&pipe);
    let source = format!(
        "#include \"{}\"\nkernel void run(global float* y) {{ y[0] = CASE; }}",
        pipe.display()
    );
    project.write("kernel.cl", source);
    project.write("problem.toml", cases(1, "", ""));
    let run = project.start("tune problem.toml --jobs 1");
    let other_end = fs::File::options().write(true).open(&pipe).unwrap();
    fs::remove_file(&pipe).unwrap();
    fs::write(&pipe, "").unwrap();
    let children = project
        .command("pkill")
        .args(["-KILL", "-P", &run.id().to_string()])
        .status()
        .unwrap();
    assert!(children.success());
    drop(other_end);
    let output = run.wait_with_output().unwrap();
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        &["worked only at the second try", "SIGKILL"],
    );
    assert_says(&String::from_utf8_lossy(&output.stdout), &["(1 ok)"]);
}

#[test]
fn a_complaint_about_a_full_disk_stops_the_run_and_condemns_nothing() {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        scripted(
            2,
            &once("head -c 1 /dev/zero > /dev/full; exit 1"),
            "reports = 'time'",
        ),
    );
    let (status, _, message) = project.call("tune problem.toml");
    assert_eq!(status, 1);
    assert_says(&message, &["the disk is full", "No space left on device"]);
    assert_eq!(
        project.json("tune problem.toml")["spent"]["statuses"],
        json!({ "ok": 2 })
    );
}

#[test]
fn a_failure_on_a_full_disk_stops_the_run_even_without_a_complaint() {
    let mut project = Project::live();
    let small = project.root.parent().unwrap().join("small");
    fs::create_dir(&small).unwrap();
    let on_small_disk = |project: &Project, script: &str| {
        let script = format!("mount -t tmpfs -o size=1m none \"$1\" && {script}");
        let words = ["-rm", "sh", "-c", &script, env!("CARGO_BIN_EXE_tunelab")];
        project.command("unshare").args(words).arg(&small).output()
    };
    if !on_small_disk(&project, "true").is_ok_and(|output| output.status.success()) {
        return skip_without("`unshare` and the right to mount a small disk");
    }
    project.write(
        "command.toml",
        scripted(2, "head -c 2000000 /dev/zero > large 2> /dev/null", ""),
    );
    project.write(
        "kernel.cl",
        "kernel void run(global float* y) { y[0] = 2 + 0 * CASE; }",
    );
    project.write("kernel.toml", cases(2, "", ""));
    project
        .variables
        .push(("POCL_CACHE_DIR", small.join("cache")));
    let tunings = [
        ("command", r#"TMPDIR="$1" "$0" tune command.toml"#),
        (
            "kernel",
            r#"mkdir "$1/cache"; head -c 1040000 /dev/zero > "$1/filler"; "$0" tune kernel.toml"#,
        ),
    ];
    for (name, script) in tunings {
        let output = on_small_disk(&project, script).unwrap();
        assert_says(
            &String::from_utf8_lossy(&output.stderr),
            &["the disk is full", "small"],
        );
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(
            project.json(&format!("tune {name}.toml"))["spent"]["statuses"],
            json!({ "ok": 2 })
        );
    }
}

#[test]
fn chosen_statuses_are_retried_and_the_rest_is_kept() {
    let project = Project::without_opencl();
    let script = r#"echo $0 >> "$1/launches"
        if test -e "$1/broken"; then case $0 in 0) kill -9 $$;; 1) exit 1;; esac; fi
        echo "{\"time\": $(($0 + 1))}""#;
    project.write("problem.toml", scripted(4, script, "reports = 'time'"));
    project.write(
        "all.toml",
        "in_flight = 1\n[[problem]]\nfile = 'problem.toml'\n[[strategy]]\nuse = 'exhaustive'",
    );
    project.write("broken", "");
    project.succeed("run all.toml --out out");
    assert_eq!(
        project.json("tune problem.toml --out tuned")["best"]["configuration"],
        json!({ "X": 2 })
    );
    fs::remove_file(project.root.join("broken")).unwrap();
    project.write("launches", "");

    project.succeed("run all.toml --out out --retry crash,timeout");
    assert_eq!(
        column(&project.rows("out"), "status"),
        ["ok", "runtime", "ok", "ok"]
    );
    // The finalists follow.
    assert!(
        project.read("launches").starts_with("0\n0\n") && !project.read("launches").contains('1')
    );
    let retried = project.json("tune problem.toml --out tuned --retry runtime");
    assert_eq!(retried["best"]["configuration"], json!({ "X": 1 }));
    assert_says(
        &project.refuse("run all.toml --out out --retry crashed"),
        &["crash"],
    );
}

#[test]
fn the_next_run_removes_the_scratch_of_a_killed_one_and_no_other() {
    let project = Project::without_opencl();
    project.write(
        "hang.toml",
        scripted(
            1,
            "true",
            "build = ['sleep', '1000']\ncompile_timeout_s = 1000",
        ),
    );
    project.write("problem.toml", scripted(1, "true", ""));
    let mut hanging = project.start("tune hang.toml");
    wait_until(|| project.scratch_folders() == 1);
    project.succeed("tune problem.toml");
    assert_eq!(project.scratch_folders(), 1);
    hanging.kill().and_then(|()| hanging.wait()).unwrap();
    wait_until(|| project.processes() == 0);
    project.record("bowl.csv", 1);
    project.succeed("tune bowl.csv --evaluations 3");
    assert_eq!(project.scratch_folders(), 0);
}

#[test]
fn an_error_in_one_evaluator_cancels_its_own_run_and_no_later_one() {
    let environment = Environment::default();
    let tune = |is_broken: bool| {
        let measure = move |request: &Request<'_>| {
            if is_broken && request.values["x"] == 0.into() {
                return Err(Error::Evaluator("broken".into()));
            }
            wait_until(|| !is_broken || request.is_cancelled());
            Ok(Measurement::timed([1.0]))
        };
        let space = Space::builder().parameter("x", 0..2).build().unwrap();
        let problem = Problem::live("closure", space, measure).with_in_flight(2);
        let strategy = environment.registry.get("exhaustive").unwrap();
        let experiment = Experiment::tuning(problem, strategy, &Default::default(), 0).unwrap();
        experiment.run(
            tempfile::tempdir().unwrap().path(),
            &environment,
            &RunOptions::default(),
            &|_| {},
        )
    };
    assert_eq!(tune(true).unwrap_err().to_string(), "broken");
    assert!(!tune(false).unwrap().stopped);
}
