//! Requests for more launches, another size or a compile alone: live, replayed, and through the protocol.

use itertools::Itertools;

use crate::live::{scripted, shipped};
use crate::project::{Project, assert_says, column};

/// Asks every kind of request of one configuration, and recommends it in place of a better one.
const ASKER: &str = "from tunelab_strategy import Run
run = Run(recommends=True)
first, second = ({name: values[place] for name, values in run.parameters.items()} for place in (-1, 0))
compiled = run.evaluate(first, compile_only=True)
assert compiled.compile_only and compiled.loss is None and compiled.status == 'ok'
cheap = run.evaluate(first, size=run.sizes[0], launches=2)
assert cheap.size == run.sizes[0] and len(cheap.samples) == 2
run.recommend(first)
one, more = run.evaluate(first, launches=3), run.evaluate(first, launches=5)
assert (len(one.samples), len(more.samples), more.total_launches) == (3, 5, 8)
assert abs(more.mean_loss - (3 * one.loss + 5 * more.loss) / 8) < 1e-9 * abs(more.mean_loss)
assert run.evaluate(first).is_repeat and run.evaluate(first, compile_only=True).is_repeat
run.evaluate(second, launches=1)
run.finish()
";

fn ask_everything(project: &Project, problem: &str) {
    project.write("asker.py", ASKER);
    project.write(
        "e.toml",
        format!("[[problem]]\n{problem}\n[[strategy]]\ncommand = ['python3', 'asker.py']"),
    );
    project.succeed("run e.toml --out out --restart");
    let rows = project.rows("out");
    assert_eq!(column(&rows, "launches"), ["0", "2", "3", "5", "1"]);
    assert_eq!(column(&rows, "evaluation"), ["1", "1", "1", "1", "2"]);
    assert_eq!(
        column(&rows, "compile_only"),
        ["true", "false", "false", "false", "false"]
    );
    assert_eq!(
        column(&rows, "at_size")
            .iter()
            .positions(|size| !size.is_empty())
            .collect_vec(),
        [1]
    );
    assert_eq!(rows[4]["recommended"], rows[0]["configuration"]);
    assert_eq!(rows[4]["quality"], rows[3]["quality"]);
}

/// The requests in which something was compiled.
fn compiles(project: &Project) -> Vec<usize> {
    let results = tunelab::records::journal::Results::read(&project.root.join("out")).unwrap();
    let problem = results.problems().next().unwrap();
    let trials = problem.trials(results.runs(problem).next().unwrap().2);
    trials
        .iter()
        .positions(|trial| trial.cost.compile > 0.0)
        .collect()
}

#[test]
fn a_command_is_built_again_only_for_a_size_that_its_build_reads() {
    let project = Project::without_opencl();
    let script = r#"echo "{\"time\": $(( (1 + $0) * $(cat built) * TUNELAB_VALUE_N ))}""#;
    for (source, built, cheap_time) in [
        ("1", vec![0, 4], "8.0"),
        ("{N}", vec![0, 1, 4], "16.0"),
        ("$TUNELAB_VALUE_N", vec![0, 1, 4], "16.0"),
    ] {
        let more = format!(
            "reports = ['time']\nbuild = ['sh', '-c', 'echo {source} > built']\n[constants]\nN = 100"
        );
        project.write("problem.toml", scripted(4, script, &more));
        ask_everything(&project, "file = 'problem.toml'\ncheaper = [{ N = 2 }]");
        assert_eq!(compiles(&project), built, "{source}");
        let rows = project.rows("out");
        assert_eq!(rows[1]["time"], cheap_time);
        // The cheaper size is faster than any real result, and must not win or set the scale.
        assert_eq!(rows[4]["quality"], "0.25");
        project.write("rows.csv", project.succeed("export out"));
        assert_eq!(
            project.json("tune rows.csv --restart")["best"]["objective"].to_string(),
            rows[4]["time"]
        );
    }
}

#[test]
fn a_kernel_is_compiled_once_for_all_sizes_and_checked_at_each() {
    let project = Project::live();
    project.write(
        "kernel.cl",
        "kernel void run(int n, global float* y) { int i = get_global_id(0); y[i] += n + (CASE == 1 && n == 64); }
         kernel void right(int n, global float* y) { y[get_global_id(0)] += n; }",
    );
    project.write(
        "problem.toml",
        "[constants]\nN = 4096\n[space.parameters]\nCASE = [0, 1, 2]\n[kernel]\nsource = 'kernel.cl'\nentry = 'run'\nglobal = ['N']\n\
         [[kernel.argument]]\nname = 'n'\ntype = 'i32'\nvalue = 'N'\n\
         [[kernel.argument]]\nname = 'y'\ntype = 'f32'\nlength = 'N'\nfill = 'random'\noutput = true\n\
         [reference]\nentry = 'right'\nglobal = ['N']",
    );
    ask_everything(&project, "file = 'problem.toml'\ncheaper = [{ N = 64 }]");
    assert_eq!(compiles(&project), [0, 4]);

    project.succeed(
        "tune problem.toml --strategy hyperband --option brackets=1 --cheaper N=64 --out cheap",
    );
    let rows = project.rows("cheap");
    let wrong = rows.iter().filter(|row| row["status"] == "incorrect");
    assert_eq!(
        wrong
            .map(|row| (&*row["configuration"], &*row["at_size"]))
            .collect_vec(),
        [(r#"{"CASE":1}"#, r#"{"N":64}"#)]
    );
}

#[test]
fn a_size_that_the_source_never_names_needs_no_compile_and_a_recording_keeps_what_compiles_showed()
{
    let project = Project::new();
    project.write(
        "kernel.cl",
        "#if CASE == 1\n#error\n#endif\nkernel void run(global float *y) { y[get_global_id(0)] = 1; }",
    );
    project.write(
        "problem.toml",
        "[constants]\nN = 4096\n[space.parameters]\nCASE = [0, 1, 2]\n[kernel]\nsource = 'kernel.cl'\nentry = 'run'\n\
         global = ['N']\n[[kernel.argument]]\nname = 'y'\ntype = 'f32'\nlength = 'N'\noutput = true",
    );
    project.write(
        "asker.py",
        "from tunelab_strategy import Run\nrun = Run()\n\
         for case in range(3): run.evaluate({'CASE': case}, compile_only=True)\n\
         run.evaluate({'CASE': 0}, size=run.sizes[0])\nrun.evaluate({'CASE': 0})\nrun.finish()",
    );
    project.write(
        "e.toml",
        "[[problem]]\nfile = 'problem.toml'\ncheaper = [{ N = 64 }]\n[[strategy]]\ncommand = ['python3', 'asker.py']",
    );
    project.succeed("run e.toml --out out");
    assert_eq!(compiles(&project), [0, 1, 2]);

    project.succeed("export out --format recording --output r.json");
    project.succeed("tune r.json --strategy exhaustive --out again");
    let rows = project.rows("again");
    assert_eq!(column(&rows, "status"), ["ok", "compile"]);
    let results = tunelab::records::journal::Results::read(&project.root.join("again")).unwrap();
    let recorded = &results.problems().next().unwrap().rows;
    assert!(
        recorded
            .iter()
            .all(|row| row.measurement.cost.compile > 0.0)
    );
}

#[test]
fn a_replay_serves_them_from_the_slices_of_its_table() {
    let project = Project::without_opencl();
    let rows =
        itertools::iproduct!([2, 100], 0..4).map(|(n, x)| format!("{n},{x},{},500\n", n * (1 + x)));
    project.write(
        "t.csv",
        format!("N,x,time,compile_time\n{}", rows.collect::<String>()),
    );
    for noise in ["", "noise = 0.1", "machine = { compilers = 2 }"] {
        ask_everything(
            &project,
            &format!("replay = 't.csv'\nset = {{ N = 100 }}\ncheaper = [{{ N = 2 }}]\n{noise}"),
        );
        assert_eq!(compiles(&project), [0, 4]);
        let rows = project.rows("out");
        assert!((5.0..12.0).contains(&rows[1]["observed"].parse::<f64>().unwrap()));
        assert_eq!(rows[4]["quality"], "0.25");
    }
}

#[test]
fn a_request_that_is_not_served_says_what_is() {
    let project = Project::without_opencl();
    project.write(
        "problem.toml",
        "objective = { minimise = 'size' }\n".to_owned()
            + &scripted(
                2,
                "echo '{\"size\": 1}'",
                "reports = ['size']\ndeterministic = true",
            )
            .replace("launches = 1", ""),
    );
    let requests = [
        ("launches=2", "`launches`"),
        ("compile_only=True", "`compile_only`"),
        ("size={'N': 1}", "the size (N=1)"),
    ];
    for (request, asked) in requests {
        project.write("s.py", format!("from tunelab_strategy import Run\nrun = Run()\nrun.evaluate(run.sample(), {request})"));
        project.write(
            "e.toml",
            "[[problem]]\nfile = 'problem.toml'\n[[strategy]]\ncommand = ['python3', 's.py']",
        );
        let (status, _, complaint) = project.call("run e.toml --restart");
        assert_eq!(status, 1, "{complaint}");
        assert_says(
            &complaint,
            &[&format!(
                "it asked for {asked}, but this problem offers only plain evaluations. It has no other size"
            )],
        );
    }
}

#[test]
fn a_script_is_told_of_the_problem_and_of_its_priors_also_from_a_recording() {
    let project = Project::live();
    let saxpy = shipped("experiments/problems/saxpy.toml");
    for (size, name) in [(4096, "small"), (8192, "large")] {
        project.succeed(&format!(
            "tune {saxpy} --set N={size} --strategy exhaustive --launches 2 --out {name}"
        ));
        project.succeed(&format!(
            "export {name} --format recording --output {name}.json"
        ));
    }
    project.write(
        "s.py",
        "from tunelab_strategy import Run
run = Run()
assert run.name == 'large' and run.constants == {'N': 8192} and run.default == {'BS': 64, 'WPT': 1}
assert run.constraints == ['N % (BS * WPT) == 0'] and 'kernel void saxpy' in run.source
assert run.device['type'] == 'CPU' and run.limits['work_group_size'] >= 256
[prior] = run.priors
assert (prior.name, prior.size, prior.device, len(prior.losses)) == ('small', [4096], run.device, 15)
run.evaluate(min(prior.losses, key=lambda pair: pair[1])[0])
run.finish()",
    );
    project.write("e.toml", "[[problem]]\nreplay = 'large.json'\nprior = 'small.json'\n[[strategy]]\ncommand = ['python3', 's.py']");
    project.succeed("run e.toml --out out");
    assert_eq!(project.rows("out").len(), 1);
}

#[test]
fn the_shipped_comparison_reports_what_each_strategy_spent() {
    let project = Project::without_opencl();
    let text = std::fs::read_to_string(crate::live::repository().join("experiments/requests.toml"))
        .unwrap();
    std::os::unix::fs::symlink(
        crate::live::repository().join("experiments/recordings"),
        project.root.join("recordings"),
    )
    .unwrap();
    project.write(
        "e.toml",
        text.replace("repeats = 30", "repeats = 2")
            .replace("seconds = 10", "seconds = 3"),
    );
    for shard in ["0/2", "1/2"] {
        project.succeed(&format!(
            "run e.toml --shard {shard} --out part-{}",
            &shard[..1]
        ));
    }
    project.succeed("merge part-0 part-1 --out merged");
    project.succeed("run e.toml --out out");
    assert_eq!(project.rows("merged"), project.rows("out"));
    project.succeed("report out --tables-only");
    for row in project.table("out", "requests") {
        let asks = |kind: &str| row[kind].parse::<f64>().unwrap() > 0.0;
        assert_eq!(
            asks("For more launches"),
            ["racing", "auto"].contains(&&*row["Strategy"])
        );
        assert_eq!(asks("For another size"), row["Strategy"] == "hyperband");
        assert!(asks("Launches") && asks("Configurations compiled"));
    }
    assert!(
        project
            .table("out", "time")
            .iter()
            .all(|row| row.contains_key("Compile") && row.contains_key("Measure"))
    );
    project.succeed("report out --evaluations 20 --tables-only");
}
