//! `tunelab submit`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;

use crate::cluster::Cluster;
use crate::project::{Project, assert_says, column, lines};
use crate::shards::{live_problem, study};

/// The numbers of the jobs that `submit` says it has made.
fn job_ids(answer: &str) -> Vec<&str> {
    answer
        .lines()
        .filter_map(|line| line.strip_prefix("job ")?.split(' ').next())
        .collect()
}

fn logs(project: &Project) -> String {
    let paths = fs::read_dir(project.root.join("out/slurm"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().unwrap() == "log")
        .map(|path| fs::read_to_string(path).unwrap())
        .join("")
}

#[test]
fn a_dry_run_shows_the_jobs_for_unfinished_shards_and_writes_nothing() {
    let project = Project::new();
    study(&project);
    let plan = project.succeed(
        "submit study.toml --out out --partition gpu --gpus 2 --time 5 --account lab --dry-run",
    );
    let (array, merge) = plan.split_once("\n\n").unwrap();
    assert_says(
        array,
        &[
            "--array=0-7",
            "--partition=gpu",
            "--gres=gpu:2",
            "--time=5",
            "--account=lab",
        ],
    );
    assert_says(
        merge,
        &[
            "--dependency=afterany:",
            "--account=lab",
            " merge ",
            " report ",
        ],
    );
    assert!(!merge.contains("--gres") && !project.root.join("out").exists());

    project.succeed("run study.toml --shard 1/5 --out out/shards/1-of-5");
    assert_says(
        &project.succeed("submit study.toml --out out --dry-run"),
        &["--array=0,2-4"],
    );
    assert_says(
        &project.refuse("submit study.toml --out out --dry-run --shards 3"),
        &["begun in 5 shards"],
    );
    project.write(
        "study.toml",
        project
            .read("study.toml")
            .replace("repeats = 5", "repeats = 6"),
    );
    assert_says(
        &project.succeed("submit study.toml --out out --dry-run"),
        &["--array=0-4"],
    );
}

#[test]
fn mistakes_are_found_before_anything_is_queued() {
    let project = Project::new();
    study(&project);
    project.succeed("run study.toml --out taken");
    let sound = project.read("study.toml");
    project.write("study.toml", sound.replace("annealing", "anealing"));
    assert_says(
        &project.refuse("submit study.toml --dry-run"),
        &["study.toml:", "annealing"],
    );
    project.write("study.toml", sound.replace("seed = 4", "seed = 5"));
    assert_says(
        &project.refuse("submit study.toml --out taken --dry-run"),
        &["the seed has changed"],
    );
    project.write("study.toml", sound.replace("repeats = 5", "repeats = 6"));
    assert_says(
        &project.refuse("submit study.toml --out taken --dry-run"),
        &["holds other results"],
    );
}

#[test]
fn the_shards_get_the_flags_of_run_as_they_were_given() {
    let project = Project::new();
    live_problem(&project, "");
    project.write(
        "study.toml",
        "[[problem]]\nfile = 'live.toml'\n[[strategy]]\nuse = 'exhaustive'",
    );
    let plan = project
        .succeed("submit study.toml --launches 3 --set 'x=[1, 2]' --cpus 2 --restart --dry-run");
    let script = plan.lines().find(|line| line.contains("--shard ")).unwrap();
    let words = shlex::split(script).unwrap();
    for word in ["--launches=3", "--set=x=[1, 2]", "--jobs=2", "--restart"] {
        assert!(
            words.contains(&word.to_owned()),
            "{word} is not in {script}"
        );
    }
    assert_says(
        &project.refuse("submit study.toml --shard 0/2 --dry-run"),
        &["cannot pass --shard "],
    );
    assert_says(
        &project.refuse("submit study.toml --redo nobody --dry-run"),
        &["unknown label `nobody`"],
    );
}

#[test]
fn no_spelling_of_an_array_reaches_the_merge_and_none_of_a_name_is_taken() {
    let project = Project::new();
    study(&project);
    let submit = |words: &str| {
        let extras = words
            .split(' ')
            .map(|word| format!("--sbatch={word}"))
            .join(" ");
        format!("submit study.toml {extras} --sbatch=-Aa --dry-run")
    };
    let plan = project.succeed(&submit("-H"));
    let (_, plain_merge) = plan.split_once("\n\n").unwrap();
    for array in [
        "-H --array=0-7:2",
        "-H --array 0-7:2",
        "-H --ar=0-7:2",
        "-H -a0-7:2",
        "-H -a 0-7:2",
        "-Ha0-7:2",
    ] {
        let plan = project.succeed(&submit(array));
        let (shards, merge) = plan.split_once("\n\n").unwrap();
        assert_says(shards, &["0-7:2"]);
        assert_eq!(merge, plain_merge, "{array}");
    }
    for name in ["--job-name=mine", "--job mine", "-Jmine", "-vJ mine"] {
        assert_says(&project.refuse(&submit(name)), &["would rename the jobs"]);
    }
}

#[test]
fn queued_jobs_are_found_wherever_they_wait_and_the_merge_is_one_job() {
    let Some(mut cluster) = Cluster::start() else {
        return;
    };
    study(&cluster.project);
    cluster
        .project
        .variables
        .push(("SBATCH_ARRAY_INX", "0-3".into()));
    cluster
        .project
        .variables
        .push(("SQUEUE_STATES", "RUNNING".into()));
    // Slurm hides no partition from its own administrator, so this shows what others would be told.
    cluster.project.write(
        "bin/squeue",
        "#!/bin/sh\ncase \" $* \" in *' --all '*) PATH=${PATH#*:} exec squeue \"$@\";; esac",
    );
    let folder = cluster.project.root.join("bin");
    fs::set_permissions(folder.join("squeue"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    cluster.project.variables.push(("PATH", path.into()));

    let project = &cluster.project;
    let answer =
        project.succeed("submit study.toml --shards 2 --partition unseen --sbatch=-Ha0-1%1");
    let [shards, merge] = [0, 1].map(|job| {
        cluster.ask(&format!(
            "scontrol --all show job {}",
            job_ids(&answer)[job]
        ))
    });
    assert_says(&shards, &["ArrayTaskThrottle=1"]);
    assert!(
        merge.contains("merge.sh") && !merge.contains("ArrayTaskId"),
        "{merge}"
    );
    let (status, _, refusal) = project.call("submit study.toml");
    assert!(
        status == 1 && refusal.contains("still in the queue"),
        "{refusal}"
    );
}

#[test]
fn slurm_gives_the_rows_of_one_machine() {
    let Some(cluster) = Cluster::start() else {
        return;
    };
    let project = &cluster.project;
    study(project);
    let (status, _, refusal) = project.call("submit study.toml --out out --partition nowhere");
    assert!(
        status == 1 && refusal.contains("invalid partition"),
        "{refusal}"
    );

    let answer = project.succeed(
        "submit study.toml --out out --shards 3 --partition other --gpus 1 --time 7 --account lab",
    );
    let job = cluster.ask(&format!("scontrol show job {}", job_ids(&answer)[0]));
    assert_says(
        &job,
        &[
            "Partition=other",
            "gpu:1",
            "TimeLimit=00:07:00",
            "Account=lab",
        ],
    );
    cluster.wait_for_jobs();
    assert!(
        project.root.join("out/figures/heat-map.pdf").is_file(),
        "{}",
        logs(project)
    );
    project.succeed("run study.toml --out whole");
    assert_eq!(
        project.succeed("export out"),
        project.succeed("export whole")
    );
    assert_says(
        &project.succeed("submit study.toml --out out"),
        &["nothing to submit"],
    );

    project.record("b.csv", 3);
    assert_says(
        &project.refuse("submit study.toml --out out"),
        &["the recording", "--restart"],
    );
    project.succeed("submit study.toml --out out --restart");
    cluster.wait_for_jobs();
    project.succeed("run study.toml --out whole --restart");
    assert_eq!(
        project.succeed("export out"),
        project.succeed("export whole")
    );
}

#[test]
fn a_job_killed_at_its_time_limit_loses_nothing() {
    let Some(cluster) = Cluster::start() else {
        return;
    };
    let project = &cluster.project;
    project.record("a.csv", 1);
    live_problem(
        project,
        "if [ $2 = 4 ] && [ ! -e stuck ]; then touch stuck; sleep 500; fi; echo $2 >> launches",
    );
    let problems = "[[problem]]\nreplay = 'a.csv'\n[[problem]]\nfile = 'live.toml'\n";
    project.write(
        "study.toml",
        format!("in_flight = 1\n{problems}[[strategy]]\nuse = 'exhaustive'"),
    );
    let answer = project.succeed("submit study.toml --out out --shards 2 --time 10");
    cluster.wait_until(|| project.root.join("stuck").exists());
    let (status, _, refusal) = project.call("submit study.toml --out out");
    assert!(
        status == 1 && refusal.contains("still in the queue"),
        "{refusal}"
    );

    let before = project.read("launches");
    cluster.ask(&format!(
        "scontrol update JobId={}_1 EndTime=now+1",
        job_ids(&answer)[0]
    ));
    cluster.wait_for_jobs();
    assert_says(
        &logs(project),
        &["DUE TO TIME LIMIT", "unfinished: shard 1/2"],
    );

    assert_says(
        &project.succeed("submit study.toml --out out"),
        &["runs 1 of 2 shards"],
    );
    cluster.wait_for_jobs();
    let rows = lines(&project.succeed("export out"))
        .into_iter()
        .filter(|row| row["problem"] == "live")
        .collect_vec();
    assert_eq!(
        column(&rows, "objective").into_iter().sorted().join(" "),
        "1.0 2.0 3.0 4.0 5.0"
    );
    // Only the finalists are launched again, once the last variant has been.
    let after = project.read("launches");
    let mut searched = after[before.len()..].lines().take_while(|x| *x != "5");
    assert!(
        !before.is_empty() && searched.all(|x| !before.contains(x)),
        "{after}"
    );
}

#[test]
fn a_signal_that_reaches_the_children_first_fails_no_variant() {
    for death in ["kill $$", "exit 143", "kill $PPID; sleep 500"] {
        let project = Project::new();
        live_problem(
            &project,
            &format!("if [ ! -e dying ]; then touch dying; {death}; fi"),
        );
        project.write(
            "study.toml",
            "in_flight = 1\n[[problem]]\nfile = 'live.toml'\n[[strategy]]\nuse = 'exhaustive'",
        );
        let mut command = project.command(env!("CARGO_BIN_EXE_tunelab"));
        let mut run = command
            .args(["run", "study.toml", "--out", "out"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while !project.root.join("dying").exists() {
            assert!(run.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(100));
        }
        project
            .command("sh")
            .args(["-c", &format!("kill {}", run.id())])
            .status()
            .unwrap();
        run.wait().unwrap();

        project.succeed("run study.toml --out out");
        let rows = lines(&project.succeed("export out"));
        assert_eq!(
            column(&rows, "objective").join(" "),
            "1.0 2.0 3.0 4.0 5.0",
            "{death}"
        );
    }
}

#[test]
fn a_merge_that_a_partition_refuses_gets_a_gpu_or_goes_elsewhere() {
    let mut project = Project::new();
    study(&project);
    project.write(
        "bin/sbatch",
        "#!/bin/sh\necho \"$@\" | tr '\\n' ' ' >> calls; echo >> calls
         echo \"$@\" | grep -q -e --gres=gpu -e --partition=cpu && echo 7",
    );
    project.write("bin/squeue", "#!/bin/sh");
    for program in ["bin/sbatch", "bin/squeue"] {
        let runnable = fs::Permissions::from_mode(0o755);
        fs::set_permissions(project.root.join(program), runnable).unwrap();
    }
    let path = format!("{}/bin:/usr/bin:/bin", project.root.display());
    project.variables.push(("PATH", path.into()));
    for (more, expected) in [
        ("--out one", "--gres=gpu:1"),
        ("--out other --merge-partition cpu", "--partition=cpu"),
    ] {
        project.succeed(&format!(
            "submit study.toml --partition gpu --gpus 2 {more}"
        ));
        let calls = project.read("calls");
        assert_says(calls.lines().last().unwrap(), &["--dependency", expected]);
    }
}
